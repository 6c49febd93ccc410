package tripwire

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// evalList returns the n values of the right side of an assignment or return.
// An empty side gives zeros.
func (w *walk) evalList(s *state, list []ast.Expr, n int) []value {
	values := make([]value, n)
	switch len(list) {
	case 0:
		return slices.Repeat([]value{zero}, n)
	case n:
		for i, e := range list {
			values[i] = w.eval(s, e)
		}
	default:
		if call, ok := ast.Unparen(list[0]).(*ast.CallExpr); ok {
			return w.call(s, call)
		}
		if w.isRead(list[0]) { // err, ok := <-errs
			values[0] = w.eval(s, list[0])
			values[1] = min(values[0].taint(), nonzero)
			break
		}
		values[0] = w.eval(s, list[0]).taint() // v, ok := ...
	}
	return values
}

// eval returns the value of e, and records in s what evaluating it does.
func (w *walk) eval(s *state, e ast.Expr) value {
	e = ast.Unparen(e)
	if v, ok := w.constant(e); ok {
		return v
	}
	switch e := e.(type) {
	case *ast.CallExpr:
		return slices.Max(append(w.call(s, e), unknown))
	case *ast.FuncLit:
		return w.capture(s, e)
	case *ast.CompositeLit:
		if v := w.taintOf(s, e.Elts...); v != unknown || !flow.ImplementsError(w.TypeOf(e)) {
			return v
		}
		return nonzero
	case *ast.KeyValueExpr:
		return w.taintOf(s, e.Key, e.Value)
	case *ast.IndexExpr:
		return w.taintOf(s, e.X, e.Index)
	case *ast.SliceExpr:
		if high, _ := w.constant(e.High); high == zero {
			return zero
		}
		return w.taintOf(s, e.X, e.Low, e.High)
	case *ast.TypeAssertExpr:
		v := w.taintOf(s, e.X)
		s.examined = s.examined || v == failure
		return v
	case *ast.StarExpr:
		return w.eval(s, e.X)
	case *ast.UnaryExpr:
		switch e.Op {
		case token.NOT:
			return w.truth(s, e)
		case token.ARROW:
			if w.isRead(e) {
				return w.start(s)[0]
			}
		case token.AND:
			return max(w.taintOf(s, e.X), nonzero)
		}
		return w.taintOf(s, e.X)
	case *ast.BinaryExpr:
		if e.Op.Precedence() <= token.EQL.Precedence() {
			return w.truth(s, e)
		}
		return w.taintOf(s, e.X, e.Y)
	}
	if p, ok := w.Place(e); ok {
		v := w.get(s, p)
		if v == unknown && p.Root.Kind() == types.PackageVar && p.Path == "" && flow.ImplementsError(p.Root.Type()) {
			return nonzero // a sentinel
		}
		return v
	}
	if sel, ok := e.(*ast.SelectorExpr); ok {
		return w.taintOf(s, sel.X)
	}
	return unknown
}

func (w *walk) constant(e ast.Expr) (value, bool) {
	if id, ok := e.(*ast.Ident); ok && w.Uses[id] == types.Universe.Lookup("nil") {
		return zero, true
	}
	switch c := w.Types[e].Value; {
	case c == nil:
		return unknown, false
	case c.Kind() == constant.Bool:
		return boolean(constant.BoolVal(c)), true
	case c.Kind() == constant.String:
		return boolean(constant.StringVal(c) != ""), true
	default:
		return boolean(constant.Sign(c) != 0), true
	}
}

// taintOf evaluates those of list that are not nil, and returns the taint of
// something made from them.
func (w *walk) taintOf(s *state, list ...ast.Expr) (v value) {
	for _, e := range list {
		if e != nil {
			v = max(v, w.eval(s, e).taint())
		}
	}
	return v
}

// capture returns the taint of a function literal. One that captures the
// failure is trusted with the results.
func (w *walk) capture(s *state, lit *ast.FuncLit) (taint value) {
	for used := range w.Mentions(lit) {
		v := w.get(s, flow.Place{Root: used}).taint()
		if v == failure {
			s.examined, s.handed = true, s.handed || w.keeps(lit, used)
		}
		taint = max(taint, v)
	}
	if taint == failure {
		return unknown
	}
	return taint
}
