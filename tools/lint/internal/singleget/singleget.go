// Package singleget finds a get of one event whose id comes from a loop or a
// read over many, where one BatchGet would do.
package singleget

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/cfg"

	"github.com/auditapi/auditapi/tools/lint/internal/clientapi"
	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// Analyzer has the findings as its result.
var Analyzer = &analysis.Analyzer{
	Name:       "completenesssingleget",
	Doc:        "find single gets that could be one batch",
	Requires:   []*analysis.Analyzer{flow.Analyzer},
	FactTypes:  []analysis.Fact{new(gets)},
	ResultType: reflect.TypeFor[[]analysis.Diagnostic](),
	Run:        run,
}

// gets is the fact that a function gets one event by these of its parameters.
type gets struct{ Params []int }

func (*gets) AFact() {}

type checker struct {
	*flow.Package
	pass *analysis.Pass
}

func run(pass *analysis.Pass) (any, error) {
	c := &checker{flow.Of(pass), pass}
	getters, ids := c.Forwarders(flow.Sink{Args: c.idParams, Forwards: c.forwards})
	for fn, params := range getters {
		if fn.Object != nil {
			pass.ExportObjectFact(fn.Object, &gets{params})
		}
	}

	var findings []analysis.Diagnostic
	report := func(cur inspector.Cursor, format string) {
		// In a test's table of cases, each is about the get itself.
		if fn, call := c.Enclosing(cur), cur.Node().(*ast.CallExpr); fn != nil && !fn.IsTest(pass.Fset) {
			findings = append(findings, analysis.Diagnostic{
				Pos: call.Pos(), End: call.End(), Category: "single-gets", Message: fmt.Sprintf(format, c.CalleeName(call)),
			})
		}
	}
	for cur := range c.Root.Preorder((*ast.CallExpr)(nil)) {
		call := cur.Node().(*ast.CallExpr)
		switch {
		case slices.ContainsFunc(ids(call), func(id ast.Expr) bool { return c.batchable(cur, id) }):
			report(cur, "%s gets one event each time round the loop, "+harm+": collect the ids and call Client.BatchGet once")
		case c.getsEachItem(call, getters):
			report(cur, "the callback of %s gets one event for each item, "+harm+": "+
				"ask for the fields with WithFields, or use Batches and call Client.BatchGet for each batch")
		}
	}
	return findings, nil
}

const harm = "which is a request for each id, at a different moment each"

// getsEachItem reports whether call is a read's Each or EachParallel, whose
// callback gets an event by its item. One that can end the read with an error
// of its own may be a search, which gets only what it has found.
func (c *checker) getsEachItem(call *ast.CallExpr, getters map[*flow.Func][]int) bool {
	if !clientapi.IsFinisher(c.Object(call.Fun)) {
		return false
	}
	callback := call.Args[len(call.Args)-1]
	if sig, ok := c.TypeOf(callback).Underlying().(*types.Signature); !ok || sig.Params().Len() != 1 {
		return false
	}
	if fn := c.Body(callback); fn != nil {
		return getters[fn] != nil && c.Sentinels(fn) == nil
	}
	return c.imported(callback) != nil
}

// idParams returns the indexes of the arguments by which call gets one event.
func (c *checker) idParams(call *ast.CallExpr) []int {
	if clientapi.IsSingleGet(c.SignatureOf(call)) {
		return []int{clientapi.GetID}
	}
	return c.imported(call.Fun)
}

// imported returns the parameters by which a function of another package gets
// one event.
func (c *checker) imported(e ast.Expr) []int {
	var fact gets
	if fn, ok := c.Object(e).(*types.Func); ok {
		c.pass.ImportObjectFact(fn, &fact)
	}
	return fact.Params
}

// forwards reports whether a parameter chooses the id of a get. A context
// chooses nothing.
func (c *checker) forwards(get *ast.CallExpr, id ast.Expr, param *types.Var) bool {
	return !flow.IsNamed(param.Type(), "context", "Context") && c.choose([]*types.Var{param}, get, id)
}

// choose reports whether vars choose the id of a get but not whom it asks:
// events of different tenants or servers cannot share a batch.
func (c *checker) choose(vars []*types.Var, get *ast.CallExpr, id ast.Expr) bool {
	chosen := func(e ast.Expr) bool {
		return slices.ContainsFunc(slices.Collect(c.Sources(e)), func(v *types.Var) bool { return slices.Contains(vars, v) })
	}
	return chosen(id) && !slices.ContainsFunc(c.Operands(get), func(e ast.Expr) bool {
		return (e == c.Receiver(get) || clientapi.IsClient(c.TypeOf(e))) && chosen(e)
	})
}

// batchable reports whether a loop around the get at cur chooses its id, and
// can go on to another.
func (c *checker) batchable(cur inspector.Cursor, id ast.Expr) bool {
	get := cur.Node().(*ast.CallExpr)
	for at := range cur.Enclosing((*ast.RangeStmt)(nil), (*ast.ForStmt)(nil), (*ast.FuncLit)(nil)) {
		switch n := at.Node().(type) {
		case *ast.FuncLit:
			if n.Type.Params.NumFields() > 0 && at.ParentEdgeKind() != edge.CallExpr_Fun {
				return false // a handler, which runs when it is asked to and not once a round
			}
		case ast.Stmt:
			leaves := func(b *cfg.Block) bool { return flow.Leaves(b, n) }
			if c.choose(c.variables(n), get, id) && c.Enclosing(at).Reaches(get.Pos(), get.Pos(), leaves) {
				return true
			}
		}
	}
	return false
}

// variables returns the variables by which loop goes through a collection. A
// channel is none: its ids are not all there to be collected.
func (c *checker) variables(loop ast.Stmt) (vars []*types.Var) {
	var names []ast.Expr
	switch loop := loop.(type) {
	case *ast.RangeStmt:
		if _, ok := c.TypeOf(loop.X).Underlying().(*types.Chan); !ok {
			names = []ast.Expr{loop.Key, loop.Value}
		}
	case *ast.ForStmt:
		if post, ok := loop.Post.(*ast.IncDecStmt); ok {
			names = []ast.Expr{post.X}
		}
	}
	for _, name := range names {
		if p, ok := c.Place(name); ok {
			vars = append(vars, p.Root)
		}
	}
	return vars
}
