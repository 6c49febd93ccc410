package tripwire

import (
	"go/ast"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"

	"github.com/auditapi/auditapi/tools/lint/internal/clientapi"
	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// Analyzer has the findings as its result.
var Analyzer = &analysis.Analyzer{
	Name:       "completenesstripwire",
	Doc:        "find reads whose error is not heeded",
	Requires:   []*analysis.Analyzer{flow.Analyzer},
	FactTypes:  []analysis.Fact{new(wire), new(handling), new(action)},
	ResultType: reflect.TypeFor[[]analysis.Diagnostic](),
	Run:        run,
}

// A wire is the fact that a function's error may be that of a read.
type wire struct {
	Read string // the read at the bottom, as in "CompletenessRead.All"
	Void uint64 // bit i is set if result i means nothing beside that error
}

func (*wire) AFact() {}

const (
	allResults = ^uint64(0)
	anyRead    = "a read" // for a function that is known only to return a Complete
)

type checker struct {
	*flow.Package
	pass      *analysis.Pass
	helpers   map[*flow.Func]*wire
	current   *flow.Func                  // the function being checked
	askers    map[*flow.Func][]*flow.Func // those that took a function for no helper
	handlings map[handler]handling
	actions   map[*flow.Func]bool
	usedTypes func() []types.Type
}

func run(pass *analysis.Pass) (any, error) {
	c := &checker{
		Package:   flow.Of(pass),
		pass:      pass,
		helpers:   map[*flow.Func]*wire{},
		askers:    map[*flow.Func][]*flow.Func{},
		handlings: map[handler]handling{},
		actions:   map[*flow.Func]bool{},
	}
	c.usedTypes = sync.OnceValue(c.listTypes)
	if clientapi.IsWalker(pass.Pkg) {
		return []analysis.Diagnostic(nil), nil
	}

	// A helper that is found makes tripwires of its calls, so the functions
	// that had asked about it are checked again.
	findings := map[*flow.Func][]analysis.Diagnostic{}
	for queue := slices.Clone(c.Funcs); len(queue) > 0; queue = queue[1:] {
		c.current = queue[0]
		findings[c.current] = c.check(c.current)
		if c.helpers[c.current] != nil {
			queue = append(queue, c.askers[c.current]...)
			delete(c.askers, c.current)
		}
	}
	c.export()
	return slices.Concat(slices.Collect(maps.Values(findings))...), nil
}

// export tells other packages what they cannot see of this one's functions.
func (c *checker) export() {
	for _, fn := range c.Funcs {
		if fn.Object == nil || !fn.Object.Exported() {
			continue
		}
		if w := c.helpers[fn]; w != nil {
			c.pass.ExportObjectFact(fn.Object, w)
		}
		if h := c.summarize(fn); h != (handling{}) {
			c.pass.ExportObjectFact(fn.Object, &h)
		}
		if flow.Fails(fn.Signature) && fn.Signature.Results().Len() == 1 && c.isAction(fn) {
			c.pass.ExportObjectFact(fn.Object, new(action))
		}
	}
	if len(c.helpers) == 0 {
		return
	}
	for _, obj := range c.Defs {
		if method, ok := obj.(*types.Func); ok && method.Exported() {
			if w := c.interfaceWire(method); w != nil {
				c.pass.ExportObjectFact(method, w)
			}
		}
	}
}

// helper returns nil unless fn, which may be nil, is known to pass on the error
// of a read.
func (c *checker) helper(fn *flow.Func) *wire {
	if askers := c.askers[fn]; fn != nil && c.helpers[fn] == nil && (askers == nil || askers[len(askers)-1] != c.current) {
		c.askers[fn] = append(askers, c.current)
	}
	return c.helpers[fn]
}

// check returns the faults of fn, and records it as a helper if it is one.
func (c *checker) check(fn *flow.Func) (findings []analysis.Diagnostic) {
	for cur := range fn.Own((*ast.CallExpr)(nil), (*ast.UnaryExpr)(nil), (*ast.RangeStmt)(nil)) {
		var r *read
		switch n := cur.Node().(type) {
		case *ast.CallExpr:
			if d, ok := c.unawaited(fn, n); ok {
				findings = append(findings, d)
			}
			r = c.read(n)
		case *ast.RangeStmt:
			cur = cur.Child(n.X)
			r = c.received(cur)
		default:
			r = c.received(cur)
		}
		if r == nil {
			continue
		}
		r.Cursor = cur
		if d, ok := c.dropped(fn, r); ok {
			if !c.awaitedElsewhere(r.expr) {
				findings = append(findings, d)
			}
			continue
		}
		w := c.walkFailure(fn, r, nil)
		if d, ok := c.judge(w); ok {
			findings = append(findings, d)
		}
		if void, ok := w.passesOn(); ok {
			if c.helpers[fn] == nil {
				c.helpers[fn] = &wire{Read: r.Read, Void: allResults}
			}
			c.helpers[fn].Void &= void
		}
	}
	return findings
}
