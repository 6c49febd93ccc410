package tripwire

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// truth returns the value of a condition that is stored or passed, not tested.
func (w *walk) truth(s *state, cond ast.Expr) value {
	yes, no, taint := w.split(*s, cond)
	for _, after := range slices.Concat(yes, no) {
		s.started = s.started || after.started
		s.examined = s.examined || after.examined
		s.handed = s.handed || after.handed
		s.ended = s.ended || after.ended
	}
	if len(yes) == 0 || len(no) == 0 {
		return boolean(len(no) == 0)
	}
	return taint
}

// branch returns the states in which cond is true, and those in which it is
// false. A result is in use only if the choice can depend on it.
func (w *walk) branch(s state, cond ast.Expr) (yes, no []state) {
	yes, no, taint := w.split(s, cond)
	if len(yes) > 0 && len(no) > 0 {
		for _, states := range [][]state{yes, no} {
			for i := range states {
				w.use(&states[i], taint, w.node)
			}
		}
	}
	return yes, no
}

// split is branch, but returns the taint of the results that cond looks at.
func (w *walk) split(s state, cond ast.Expr) (yes, no []state, taint value) {
	switch e := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			no, yes, taint = w.split(s, e.X)
			return yes, no, taint
		}
	case *ast.BinaryExpr:
		if e.Op != token.LAND && e.Op != token.LOR {
			return w.compare(s, e)
		}
		yes, no, taint = w.split(s, e.X)
		var open []state // where e.Y decides
		if e.Op == token.LAND {
			open, yes = yes, nil
		} else {
			open, no = no, nil
		}
		for _, s := range open {
			y, n, t := w.split(s, e.Y)
			yes, no, taint = append(yes, y...), append(no, n...), max(taint, t)
		}
		return distinct(yes), distinct(no), taint
	case *ast.CallExpr:
		if flow.IsFunc(w.Object(e.Fun), "errors", "Is", "As") && len(e.Args) == 2 {
			// These are false of nil, and may go either way on any other error.
			v := w.eval(&s, e.Args[0])
			yes, no, taint = w.test(s, e.Args[0], v)
			no = append(no, yes...)
			return w.matches(yes, e.Args[1]), no, taint
		}
	}
	v := w.eval(&s, cond)
	return w.test(s, cond, v)
}

func distinct(states []state) (unique []state) {
	for _, s := range states {
		if !slices.Contains(unique, s) {
			unique = append(unique, s)
		}
	}
	return unique
}

func (w *walk) compare(s state, e *ast.BinaryExpr) (yes, no []state, taint value) {
	subject, x, y, op := e.X, w.eval(&s, e.X), w.eval(&s, e.Y), e.Op
	if c, _ := w.constant(e.X); c == zero && (op == token.EQL || op == token.NEQ) {
		subject, x, y = e.Y, y, x
	}
	if w.Types[e.Y].IsNil() { // to ask whether there is a result is not to use it
		switch x {
		case void:
			x = zero
		case partial:
			x = unknown
		}
	}
	switch {
	case y == zero && (op == token.NEQ || op == token.GTR):
		return w.test(s, subject, x)
	case y == zero && op == token.EQL:
		no, yes, taint = w.test(s, subject, x)
		return yes, no, taint
	case x == zero && y.isNonzero() && op == token.EQL:
		return nil, []state{s}, unknown
	case x == zero && y.isNonzero() && op == token.NEQ:
		return []state{s}, nil, unknown
	}
	if taint = max(x, y).taint(); taint == failure {
		s.examined, taint = true, unknown
	}
	switch yes, no = []state{s}, []state{s}; op {
	case token.EQL:
		yes = w.matches(yes, e.Y)
	case token.NEQ:
		no = w.matches(no, e.Y)
	}
	return yes, no, taint
}

// matches returns those of states that matter once an error has been found to
// be target.
func (w *walk) matches(states []state, target ast.Expr) []state {
	if w.isStop(target) {
		return nil
	}
	if w.isContextError(target) {
		cancel(states)
	}
	return states
}

// test splits s on whether e, whose value is v, is nonzero.
func (w *walk) test(s state, e ast.Expr, v value) (yes, no []state, taint value) {
	s.examined = s.examined || v == failure
	switch {
	case v == zero:
		return nil, []state{s}, unknown
	case v.isNonzero():
		return []state{s}, nil, unknown
	}
	yes, no = []state{s}, []state{s}
	if w.callsContext(w.Resolve(e), "Err", "Cause") {
		cancel(yes)
	}
	t := w.TypeOf(e)
	if p, ok := w.Place(e); ok && v == unknown && !p.Element() && (flow.IsError(t) || isBool(t)) {
		w.set(&yes[0], p, nonzero)
		w.set(&no[0], p, zero)
		// Where only the first error is kept, an earlier one stands for this.
		yes[0].handed = s.handed || s.examined && flow.IsError(t) && w.outlives(e)
	}
	return yes, no, v
}
