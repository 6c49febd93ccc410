package tripwire

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/cfg"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// A receive from a local channel of errors is a tripwire if the function that
// made the channel, or one of its goroutines, sends on it the error of a read.

// received returns nil unless the expression at cur is such a receive, or such a
// channel in a range statement. A receive that drops its error only drains the
// channel if another takes it.
func (c *checker) received(cur inspector.Cursor) *read {
	ch := c.receivedFrom(cur)
	if ch == nil || ch.Kind() != types.LocalVar {
		return nil
	}
	t, ok := ch.Type().Underlying().(*types.Chan)
	if !ok || !flow.IsError(t.Elem()) {
		return nil
	}
	var sent *read
	for at := range c.Enclosing(cur).Outermost().Preorder() {
		if send, ok := at.Node().(*ast.SendStmt); ok && sent == nil && c.Object(send.Chan) == ch {
			if call, ok := c.Resolve(send.Value).(*ast.CallExpr); ok {
				sent = c.read(call)
			}
		} else if c.receivedFrom(at) == ch && dropping(cur) != "" && dropping(at) == "" {
			return nil
		}
	}
	if sent == nil {
		return nil
	}
	return &read{wire: sent.wire, expr: cur.Node().(ast.Expr), name: "<-" + ch.Name(), results: []types.Type{t.Elem()}, callbacks: sent.callbacks}
}

// receivedFrom returns the x of "<-x" or, if cur is x itself, of "for v := range x".
func (c *checker) receivedFrom(cur inspector.Cursor) (x *types.Var) {
	if e, ok := cur.Node().(*ast.UnaryExpr); ok && e.Op == token.ARROW {
		x, _ = c.Object(e.X).(*types.Var)
	} else if cur.ParentEdgeKind() == edge.RangeStmt_X && cur.Parent().Node().(*ast.RangeStmt).Key != nil {
		x, _ = c.Object(cur.Node().(ast.Expr)).(*types.Var)
	}
	return x
}

// inOwnCase returns the nodes of b in the order in which they take effect. The
// graph has every case's receive before a select, but the read happens only if
// its case is chosen.
func (w *walk) inOwnCase(b *cfg.Block, nodes []ast.Node) []ast.Node {
	if w.read == nil || w.read.Parent().ParentEdgeKind() != edge.CommClause_Comm {
		return nodes
	}
	comm := w.read.Parent()
	if b.Kind == cfg.KindSelectCaseBody && b.Stmt == comm.Parent().Node() {
		return append([]ast.Node{comm.Node()}, nodes[1:]...) // in place of the variable alone
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(n ast.Node) bool { return n == comm.Node() })
}
