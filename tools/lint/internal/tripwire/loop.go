package tripwire

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/cfg"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// A loop around a read is one of three kinds. It retries, if a success ends
// it. It is a service, if it goes on until it is told to stop. Otherwise it
// reads one item after another, and must answer for each.

func (w *walk) retries() bool { return !w.success.repeats }

// goRound records in s what entering b means for the loop. It returns false if
// a failure has led back to the same round, which is a retry.
func (w *walk) goRound(s *state, b *cfg.Block) bool {
	if w.loop == nil {
		return true
	}
	s.left = s.left || s.started && flow.Leaves(b, w.loop)
	if b.Stmt == w.loop && b.Kind == cfg.KindForLoop {
		if s.examined && !s.advanced && w.canStand() {
			return false
		}
		s.advanced = false
	}
	return true
}

// neverRunsOut reports whether b is the head of a loop of retries that a
// failure does not leave by its condition.
func (w *walk) neverRunsOut(s state, b *cfg.Block) bool {
	return len(b.Succs) == 2 && b.Succs[1].Stmt == w.loop && s.started && !s.left && w.success != nil && w.retries() && w.handlesLastTry()
}

// nextElement returns the states in which a range statement goes on and ends.
// One over a collection that holds the failure comes to it before it ends.
func (w *walk) nextElement(s state, loop *ast.RangeStmt) (more, done []state) {
	element, done := unknown, []state{s}
	if p, ok := w.Place(loop.X); ok && w.get(&s, p) == failure && s.ranged != loop {
		element, done, s.ranged = failure, nil, loop
	}
	variable := loop.Value
	if w.isRead(loop.X) {
		variable = loop.Key
	}
	if p, ok := w.Place(variable); ok {
		w.set(&s, p, element)
	}
	return []state{s}, done
}

// canStand reports whether the loop's condition stays as it is until the
// function assigns one of its variables, as that of "for len(queue) > 0" does.
func (w *walk) canStand() bool {
	return !contains(w.loop.(*ast.ForStmt).Cond, func(n ast.Node) bool {
		call, isCall := n.(*ast.CallExpr)
		id, _ := n.(*ast.Ident)
		v, isVar := w.Uses[id].(*types.Var)
		return isCall && w.SignatureOf(call) != nil || isVar && (!w.stable(flow.Place{Root: v}) || flow.IsError(v.Type())) || w.waits(n)
	})
}

// handlesLastTry reports whether the loop's body branches on the loop's own
// counter to leave or go round, as in "if try == max { return err }". The walk
// does no arithmetic, so it takes such a test to catch the last try.
func (w *walk) handlesLastTry() bool {
	var header ast.Node
	var body *ast.BlockStmt
	switch loop := w.loop.(type) {
	case *ast.ForStmt:
		header, body = loop.Cond, loop.Body
	case *ast.RangeStmt:
		header, body = loop.Key, loop.Body
	}
	if header == nil {
		return false
	}
	onCounter := func(cond ast.Expr) bool {
		return contains(header, func(n ast.Node) bool {
			id, _ := n.(*ast.Ident)
			v, ok := w.ObjectOf(id).(*types.Var)
			return ok && flow.IsBasic(v.Type(), types.IsInteger) && w.Mentioned(v, cond)
		})
	}
	jumps := func(n ast.Node) bool {
		branch, _ := n.(*ast.BranchStmt)
		return branch != nil && branch.Tok == token.CONTINUE || slices.ContainsFunc(w.fn.CFG.Blocks, func(b *cfg.Block) bool {
			return len(b.Succs) == 0 && len(b.Nodes) > 0 && b.Nodes[len(b.Nodes)-1] == n
		})
	}
	return contains(body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.IfStmt:
			return onCounter(n.Cond) && contains(n, jumps)
		case *ast.CaseClause:
			return len(n.List) > 0 && onCounter(n.List[0]) && contains(n, jumps)
		}
		return false
	})
}

// inService reports whether the read is one round of a loop that waits on a
// channel or runs until its context ends. That such a loop stops without an
// error does not claim that every round succeeded.
func (w *walk) inService() bool {
	for cur := range w.read.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		if !w.fn.Contains(cur) || cur.Node() == w.loop && w.retries() {
			continue
		}
		switch loop := cur.Node().(type) {
		case *ast.RangeStmt:
			if _, ok := w.TypeOf(loop.X).Underlying().(*types.Chan); ok && !w.isRead(loop.X) {
				return true
			}
		case *ast.ForStmt:
			if loop.Post == nil && contains(loop, w.waits) {
				return true
			}
		}
	}
	return false
}

func (w *walk) waits(n ast.Node) bool {
	receive, ok := n.(*ast.UnaryExpr)
	return ok && receive.Op == token.ARROW || w.callsContext(n, "Err")
}

func contains(root ast.Node, match func(ast.Node) bool) bool {
	for n := range ast.Preorder(root) {
		if match(n) {
			return true
		}
	}
	return false
}
