package tripwire

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// A loop around a read is one of three kinds. It retries, if a success ends
// it. It is a service, if it goes on until it is told to stop. Otherwise it
// reads one item after another, and must answer for each.

func (w *walk) retries() bool { return !w.success.repeats }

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
		_, returns := n.(*ast.ReturnStmt)
		return returns || branch != nil && branch.Tok == token.CONTINUE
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
			if _, ok := w.TypeOf(loop.X).Underlying().(*types.Chan); ok {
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
	switch n := n.(type) {
	case *ast.UnaryExpr:
		return n.Op == token.ARROW
	case *ast.CallExpr:
		return flow.IsFunc(w.Object(n.Fun), "context", "Err")
	}
	return false
}

func contains(root ast.Node, match func(ast.Node) bool) bool {
	for n := range ast.Preorder(root) {
		if match(n) {
			return true
		}
	}
	return false
}
