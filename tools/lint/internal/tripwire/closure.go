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
	left, right := flow.Assignment(w.read.UnparenEnclosing().Parent().Node())
	if len(right) != 1 {
		return nil
	}
	p, _ := w.Place(left[len(left)-1])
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
// of its own. A goroutine that nothing waits for has no one to tell.
func (w *walk) outerClaimsSuccess() bool {
	outer := w.fn.Outer
	if outer == nil || !flow.Fails(outer.Signature) || w.fn.Signature.Results().Len() > 0 || w.inService() {
		return false
	}
	if slices.Contains(w.deferredBy(outer), w.fn.Node().(*ast.FuncLit)) {
		return true
	}
	starter, _ := w.fn.Parent().Node().(*ast.CallExpr)
	if starter == nil || dropping(w.fn.Parent()) != lostInGo && !flow.IsFunc(w.Object(starter.Fun), "sync", "Go") {
		return false
	}
	for _, call := range outer.Calls() {
		if flow.IsFunc(w.Object(call.Fun), "sync", "Wait") && call.Pos() > starter.Pos() {
			return true
		}
	}
	return false
}

// deferredOverwrite returns the position of an assignment like the one in
//
//	defer func() { err = f.Close() }()
//
// which replaces the function's error without a look at it.
func (w *walk) deferredOverwrite() token.Pos {
	if _, ok := w.passesOn(); !ok {
		return token.NoPos
	}
	results := w.fn.Signature.Results()
	err := results.At(results.Len() - 1)
	mentions := func(n ast.Node) bool { return w.Mentioned(err, n) }
	for _, lit := range w.deferredBy(w.fn) {
		body := lit.Body
		if i := slices.IndexFunc(body.List, func(stmt ast.Stmt) bool { return mentions(stmt) }); i >= 0 {
			left, right := flow.Assignment(body.List[i])
			if len(right) == 1 && w.Object(left[len(left)-1]) == err && !mentions(right[0]) {
				return body.List[i].Pos()
			}
		}
	}
	return token.NoPos
}
