package tripwire

import (
	"go/ast"
	"go/token"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// exec executes one node of the control-flow graph.
func (w *walk) exec(s *state, n ast.Node) {
	switch n := n.(type) {
	case *ast.AssignStmt, *ast.ValueSpec:
		w.assign(s, n)
	case *ast.IncDecStmt:
		v := w.eval(s, n.X).taint()
		if n.Tok == token.INC {
			v = max(v, nonzero)
		}
		w.store(s, n.X, v)
	case *ast.SendStmt:
		if v := w.eval(s, n.Value); v == failure || w.handling(s) {
			s.handed = true
		} else {
			w.use(s, v, n)
		}
	case *ast.ExprStmt:
		w.use(s, w.eval(s, n.X), n)
		s.cancelled = s.cancelled || s.started && w.awaitsDone(n)
	case *ast.GoStmt:
		w.postpone(s, n.Call)
	case *ast.DeferStmt:
		w.postpone(s, n.Call)
	case *ast.ReturnStmt:
		w.exit(s, n)
	case ast.Expr: // a switch tag, what is ranged over, or a variable that a range or select assigns
		if id, ok := n.(*ast.Ident); ok && w.Defs[id] != nil {
			w.store(s, id, unknown)
		} else if ok && w.isRead(id) { // a channel that holds the error
			w.store(s, id, w.start(s)[0])
		} else {
			w.use(s, w.eval(s, n), n)
		}
	}
}

// postpone executes a go or defer statement, which cannot end the path.
func (w *walk) postpone(s *state, call *ast.CallExpr) {
	w.use(s, w.eval(s, call), call)
	if s.ended {
		s.ended, s.handed = false, true
	}
}

// use records that n consumes v.
func (w *walk) use(s *state, v value, n ast.Node) {
	switch {
	case s.ended:
	case v == void && !w.misuse.IsValid():
		w.misuse = n.Pos()
	case v == partial:
		w.spread(s, n)
	}
}

func (w *walk) spread(s *state, n ast.Node) {
	if s.examined && !s.spread.IsValid() && !w.handling(s) {
		s.spread = n.Pos()
	}
}

func (w *walk) assign(s *state, n ast.Node) {
	left, right := flow.Assignment(n)
	values := w.evalList(s, right, len(left))
	if stmt, ok := n.(*ast.AssignStmt); ok && stmt.Tok != token.ASSIGN && stmt.Tok != token.DEFINE {
		if values[0] = max(values[0], w.eval(s, left[0])); stmt.Tok != token.ADD_ASSIGN {
			values[0] = values[0].taint()
		}
	}
	held := s.holdsFailure()
	for i, target := range left {
		v := values[i]
		if len(right) == len(left) {
			if call, ok := ast.Unparen(right[i]).(*ast.CallExpr); ok && w.SignatureOf(call) != nil && !w.isRead(call) {
				w.use(s, v, call)
			}
			if w.eval(new(*s), target) == failure && w.makesError(s, right[i], v) {
				v = failure
			}
		}
		if id, ok := target.(*ast.Ident); ok && w.Defs[id] != nil && w.isConstant(right, i) {
			if p, ok := w.Place(id); ok && !w.stable(p) {
				v = unknown // it is there for other code to set
			}
		}
		w.store(s, target, v)
	}
	if held && !s.holdsFailure() && !s.handed && !s.ended {
		s.overwritten = n.Pos()
		if !s.examined && !w.clobber.IsValid() && !w.seenByClosure() {
			w.clobber = n.Pos()
		}
	}
}

// isConstant reports whether value i of the right side of a declaration is a
// constant or is left out.
func (w *walk) isConstant(right []ast.Expr, i int) bool {
	if len(right) == 0 {
		return true
	}
	_, ok := w.constant(right[min(i, len(right)-1)])
	return ok
}

func (w *walk) store(s *state, target ast.Expr, v value) {
	if s.started && w.success != nil && w.outlives(target) {
		switch {
		case v == failure, v == nonzero && w.handling(s):
			s.handed = true
		case v == void && !s.spread.IsValid() && !w.handling(s):
			s.spread = target.Pos()
		case v == partial:
			w.spread(s, target)
		}
	}
	if p, ok := w.Place(target); ok {
		w.set(s, p, v)
		if loop, ok := w.loop.(*ast.ForStmt); ok && loop.Cond != nil && w.Mentioned(p.Root, loop.Cond) {
			s.advanced = true
		}
	}
}

func (w *walk) exit(s *state, stmt *ast.ReturnStmt) {
	vars := w.fn.Signature.Results()
	results := w.evalList(s, stmt.Results, vars.Len())
	for i := range results {
		switch {
		case len(stmt.Results) == 0:
			results[i] = w.get(s, flow.Place{Root: vars.At(i)})
		case len(stmt.Results) == len(results) && isEmptyLiteral(stmt.Results[i]) && !flow.ImplementsError(w.TypeOf(stmt.Results[i])):
			results[i] = zero
		case results[i] == unknown && flow.IsError(vars.At(i).Type()) && w.makesError(s, stmt.Results[min(i, len(stmt.Results)-1)], unknown):
			results[i] = nonzero
		}
	}
	if s.started && !s.ended {
		w.exits = append(w.exits, exit{*s, stmt, results, w.handling(s)})
	}
}

func isEmptyLiteral(e ast.Expr) bool {
	if addr, ok := ast.Unparen(e).(*ast.UnaryExpr); ok {
		e = addr.X
	}
	lit, ok := ast.Unparen(e).(*ast.CompositeLit)
	return ok && len(lit.Elts) == 0
}
