package tripwire

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/auditapi/auditapi/tools/lint/internal/clientapi"
	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// Analyzer has the findings as its result.
var Analyzer = &analysis.Analyzer{
	Name:       "completenesstripwire",
	Doc:        "find reads whose error is not heeded",
	Requires:   []*analysis.Analyzer{flow.Analyzer},
	FactTypes:  []analysis.Fact{new(wire), new(handling)},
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
	handlings map[*flow.Func]handling
	usedTypes func() []types.Type
}

// A read is a call of a tripwire.
type read struct {
	wire
	inspector.Cursor
	call      *ast.CallExpr
	callbacks []*flow.Func // the functions that it runs, which may collect items
}

func run(pass *analysis.Pass) (any, error) {
	c := &checker{
		Package:   flow.Of(pass),
		pass:      pass,
		helpers:   map[*flow.Func]*wire{},
		handlings: map[*flow.Func]handling{},
	}
	c.usedTypes = sync.OnceValue(c.listTypes)
	if clientapi.IsWalker(pass.Pkg) {
		return []analysis.Diagnostic(nil), nil
	}
	c.exportHandlings()

	// Each helper that is found makes tripwires of its calls. The findings of
	// the round that finds no more are the ones that stand.
	var findings []analysis.Diagnostic
	for known := -1; known < len(c.helpers); {
		known, findings = len(c.helpers), nil
		for _, fn := range c.Funcs {
			findings = append(findings, c.check(fn)...)
		}
	}
	for fn, w := range c.helpers {
		if fn.Object != nil {
			pass.ExportObjectFact(fn.Object, w)
		}
	}
	return findings, nil
}

// check returns the faults of fn, and records it as a helper if it is one.
func (c *checker) check(fn *flow.Func) (findings []analysis.Diagnostic) {
	for cur, call := range fn.Calls() {
		if d, ok := c.unawaited(fn, call); ok {
			findings = append(findings, d)
		}
		r := c.read(call)
		if r == nil {
			continue
		}
		r.Cursor = cur
		if d, ok := c.dropped(fn, r); ok {
			if !c.awaitedElsewhere(call) {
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

// read returns nil unless call is a tripwire.
func (c *checker) read(call *ast.CallExpr) *read {
	if !flow.Fails(c.SignatureOf(call)) {
		return nil
	}
	tasks := call.Args
	if group, ok := c.group(call, "Wait"); ok {
		tasks = c.tasks(group)
	}
	w := c.wire(call.Fun, nil)
	var callbacks []*flow.Func
	for _, task := range tasks {
		if _, ok := c.TypeOf(task).Underlying().(*types.Signature); !ok {
			continue
		}
		if fn := c.Body(task); fn != nil {
			callbacks = append(callbacks, fn)
		}
		// A function that takes a tripwire and returns an error, as one that
		// retries or opens a transaction does, is taken to pass it on.
		if inner := c.wire(task, nil); w == nil && inner != nil {
			w = &wire{Read: inner.Read}
		}
	}
	if w == nil {
		return nil
	}
	return &read{wire: *w, call: call, callbacks: callbacks}
}

// wire returns nil unless the function value e is a tripwire. It does not look
// again into the variables that are being followed.
func (c *checker) wire(e ast.Expr, following []*types.Var) *wire {
	obj := c.Object(e)
	if w := c.declaredWire(obj); w != nil {
		return w
	}
	if _, isVar := obj.(*types.Var); !isVar {
		if w := c.helpers[c.Body(e)]; w != nil {
			return w
		}
	}
	sig, _ := c.TypeOf(e).Underlying().(*types.Signature)
	if !flow.Fails(sig) {
		return nil
	}
	if clientapi.Returns(sig, clientapi.IsComplete) {
		return &wire{Read: anyRead, Void: allResults}
	}
	switch obj := obj.(type) {
	case *types.Var:
		if slices.Contains(following, obj) {
			return nil
		}
		for _, def := range c.Definitions(obj) {
			if w := c.wire(def.Value, append(following, obj)); w != nil {
				return w
			}
		}
	case *types.Func:
		return c.interfaceWire(obj)
	}
	return nil
}

// declaredWire returns what is known of a function of another package.
func (c *checker) declaredWire(obj types.Object) *wire {
	if clientapi.IsFinisher(obj) {
		return &wire{Read: flow.Name(obj), Void: allResults}
	}
	if fn, ok := obj.(*types.Func); ok {
		if w := new(wire); c.pass.ImportObjectFact(fn, w) {
			return w
		}
	}
	return nil
}

// interfaceWire returns non-nil if method belongs to an interface of this
// package, and a type that the package uses implements it with a tripwire.
// Interfaces from elsewhere, such as io.Closer, have too many implementations.
func (c *checker) interfaceWire(method *types.Func) *wire {
	recv := method.Signature().Recv()
	if method.Pkg() != c.pass.Pkg || recv == nil || !types.IsInterface(recv.Type()) {
		return nil
	}
	for _, t := range c.usedTypes() {
		found, _, _ := types.LookupFieldOrMethod(t, true, method.Pkg(), method.Name())
		impl, ok := found.(*types.Func)
		if !ok || !types.Identical(impl.Type(), method.Type()) {
			continue
		}
		w := c.declaredWire(impl.Origin())
		if w == nil {
			w = c.helpers[c.Declaration(impl)]
		}
		if w != nil && types.Implements(types.NewPointer(t), recv.Type().Underlying().(*types.Interface)) {
			return w
		}
	}
	return nil
}

// listTypes returns the concrete types with methods that the package has values
// of, in order of first use.
func (c *checker) listTypes() (list []types.Type) {
	seen := map[types.Type]bool{}
	for cur := range c.Root.Preorder((*ast.Ident)(nil), (*ast.CallExpr)(nil)) {
		t := types.Unalias(c.TypeOf(cur.Node().(ast.Expr)))
		if ptr, ok := t.(*types.Pointer); ok {
			t = types.Unalias(ptr.Elem())
		}
		if named, ok := t.(*types.Named); ok && named.NumMethods() > 0 && !seen[t] {
			seen[t], list = true, append(list, t)
		}
	}
	return list
}
