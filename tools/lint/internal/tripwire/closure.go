package tripwire

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// errorVar returns the variable that the read's error is assigned to, or nil.
func (w *walk) errorVar() *types.Var {
	if w.read == nil {
		return nil
	}
	p, _ := w.Place(errorTarget(w.read.Cursor))
	return p.Root
}

// deferredBy returns the function literals that fn defers.
func (w *walk) deferredBy(fn *flow.Func) (lits []*ast.FuncLit) {
	for cur, call := range fn.Calls() {
		if lit, ok := call.Fun.(*ast.FuncLit); ok && dropping(cur) == lostInDefer {
			lits = append(lits, lit)
		}
	}
	return lits
}

// seenByClosure reports whether a deferred function takes charge of the error. A
// named result does not count, since a return statement sets it first.
func (w *walk) seenByClosure() bool {
	v := w.errorVar()
	if v == nil || v.Kind() == types.ResultVar {
		return false
	}
	return slices.ContainsFunc(w.deferredBy(w.fn), func(lit *ast.FuncLit) bool { return w.Mentioned(v, lit) && w.keeps(lit, v) })
}

// outerClaimsSuccess reports whether the function is a literal without results
// that the function around it defers or waits for, before it returns an error
// of its own or uses what the literal left. A goroutine that nothing waits for
// has no one to tell.
func (w *walk) outerClaimsSuccess() bool {
	outer := w.fn.Outer
	if outer == nil || w.fn.Signature.Results().Len() > 0 || w.inService() {
		return false
	}
	if slices.Contains(w.deferredBy(outer), w.fn.Node().(*ast.FuncLit)) {
		return flow.Fails(outer.Signature)
	}
	return w.isAwaited() && (flow.Fails(outer.Signature) || w.leavesResult())
}

// isAwaited reports whether the function is a goroutine that the one around it
// waits for, by a WaitGroup or by a channel that they share.
func (w *walk) isAwaited() bool {
	starter, _ := w.fn.Parent().Node().(*ast.CallExpr)
	if starter == nil || dropping(w.fn.Parent()) != lostInGo && !flow.IsFunc(w.Object(starter.Fun), "sync", "Go") {
		return false
	}
	for n := range w.fn.Outer.After(starter.Pos(), nil) {
		stmt, ok := n.(*ast.ExprStmt)
		if !ok {
			continue
		}
		switch e := stmt.X.(type) {
		case *ast.CallExpr:
			if flow.IsFunc(w.Object(e.Fun), "sync", "Wait") {
				return true
			}
		case *ast.UnaryExpr:
			if ch, ok := w.Object(e.X).(*types.Var); ok && w.Mentioned(ch, starter) {
				return true
			}
		}
	}
	return false
}

// leavesResult reports whether a literal assigns something for the code around
// it, and no flag that could say whether it is whole.
func (w *walk) leavesResult() bool {
	left := slices.DeleteFunc(slices.Collect(flow.Targets(w.fn.Node())), func(e ast.Expr) bool {
		p, ok := w.Place(e)
		return !ok || w.fn.Declares(p.Root) || !w.readOutside(p.Root)
	})
	return len(left) > 0 && !slices.ContainsFunc(left, func(e ast.Expr) bool { return isBool(w.TypeOf(e)) })
}

// deferredOverwrite returns the position of an assignment like the one in
//
//	defer func() { err = f.Close() }()
//
// which replaces the function's error without a look at it, or clears it.
func (w *walk) deferredOverwrite() token.Pos {
	if _, ok := w.passesOn(); !ok {
		return token.NoPos
	}
	results := w.fn.Signature.Results()
	err := results.At(results.Len() - 1)
	for _, lit := range w.deferredBy(w.fn) {
		deferred := w.walkFailure(w.Body(lit), nil, err)
		if deferred.clobber.IsValid() {
			return deferred.clobber
		}
		for _, e := range deferred.exits {
			if !e.handed && deferred.get(&e.state, flow.Place{Root: err}) == zero {
				return e.overwritten
			}
		}
	}
	return token.NoPos
}
