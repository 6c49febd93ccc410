package tripwire

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// Code that handles a failure may return another error in its place, if that
// one cannot be nil.

// An action is the fact that a function does something that may well succeed,
// as os.Remove does, and is not there to make an error, as errors.New is.
type action struct{}

func (*action) AFact() {}

// makesError reports whether the error e, whose value is v, can be relied on
// to stand for the failure.
func (w *walk) makesError(s *state, e ast.Expr, v value) bool {
	if v != unknown {
		return v.isNonzero()
	}
	if t := w.TypeOf(e); flow.ImplementsError(t) && !types.IsInterface(t) {
		return true // an interface that holds even a nil pointer is not nil
	}
	handling := w.handling(s) || s.guarded != nil && flow.Within(e.Pos(), s.guarded)
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok {
		return handling
	}
	if w.callsContext(call, "Err", "Cause") {
		return s.cancelled
	}
	wrapsNil := slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		p, ok := w.Place(arg)
		return ok && flow.IsError(w.TypeOf(arg)) && w.get(s, p) == zero
	})
	return handling && !wrapsNil && !w.isCleanup(call) && !w.callsAction(call)
}

// isCleanup reports whether call is like tx.Rollback(ctx): a method of a
// variable, with nothing to make an error of. It may be that of an interface.
func (c *checker) isCleanup(call *ast.CallExpr) bool {
	obj := c.Object(call.Fun)
	_, onVariable := c.Place(c.Receiver(call))
	return onVariable && obj != nil && obj.Name() != "Err" && !slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		return !c.isContext(arg)
	})
}

func (c *checker) callsAction(call *ast.CallExpr) bool {
	if sig := c.SignatureOf(call); !flow.Fails(sig) || sig.Results().Len() > 1 {
		return flow.Fails(sig)
	}
	if fn := c.Body(call.Fun); fn != nil {
		return c.isAction(fn)
	}
	fn, ok := c.Object(call.Fun).(*types.Func)
	return ok && c.pass.ImportObjectFact(fn, new(action))
}

// isAction reports whether fn, whose only result is an error, returns that of
// an action, or returns nil at its end or after trying something. An early nil
// alone is not enough: a maker of errors may have one for the code "OK".
func (c *checker) isAction(fn *flow.Func) bool {
	if is, ok := c.actions[fn]; ok {
		return is
	}
	c.actions[fn] = false // a recursive call adds nothing
	tries := contains(fn.Node(), func(n ast.Node) bool {
		id, _ := n.(*ast.Ident)
		v, ok := c.Defs[id].(*types.Var)
		return ok && v.Kind() == types.LocalVar && flow.IsError(v.Type())
	})
	for cur := range fn.Own((*ast.ReturnStmt)(nil)) {
		ret := cur.Node().(*ast.ReturnStmt)
		if len(ret.Results) == 0 {
			continue
		}
		atEnd := cur.Parent().Parent() == fn.Cursor
		err := ret.Results[0]
		if atEnd {
			err = c.Resolve(err)
		}
		if call, ok := err.(*ast.CallExpr); ok && c.callsAction(call) || c.Types[err].IsNil() && (atEnd || tries) {
			c.actions[fn] = true
			break
		}
	}
	return c.actions[fn]
}
