package tripwire

import (
	"go/ast"
	"slices"

	"golang.org/x/tools/go/cfg"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// A read can fail while its context lives, so ctx.Err() stands for the failure
// only on a path that has seen the context end.

func (c *checker) isContext(e ast.Expr) bool { return flow.IsNamed(c.TypeOf(e), "context", "Context") }

// callsContext reports whether n is a call of one of these functions or
// methods of package context.
func (c *checker) callsContext(n ast.Node, names ...string) bool {
	call, ok := n.(*ast.CallExpr)
	return ok && flow.IsFunc(c.Object(call.Fun), "context", names...)
}

// isContextError reports whether e is context.Canceled or context.DeadlineExceeded.
func (c *checker) isContextError(e ast.Expr) bool {
	obj := c.Object(e)
	return obj != nil && obj.Pkg() != nil && obj.Pkg().Path() == "context"
}

// awaitsDone reports whether stmt, which may be nil, is <-ctx.Done().
func (c *checker) awaitsDone(stmt ast.Stmt) bool {
	if stmt, ok := stmt.(*ast.ExprStmt); ok {
		receive, ok := stmt.X.(*ast.UnaryExpr)
		return ok && c.callsContext(c.Resolve(receive.X), "Done")
	}
	return false
}

// selectCase notes in s whether b is the case of a select for a context's end.
func (w *walk) selectCase(s *state, b *cfg.Block) {
	if clause, ok := b.Stmt.(*ast.CommClause); ok {
		s.cancelled = s.started && b.Kind == cfg.KindSelectCaseBody && w.awaitsDone(clause.Comm)
	}
}

// watchesContext reports whether call ends a context, or is like sleep(ctx, d):
// it takes one and answers with a bool.
func (w *walk) watchesContext(call *ast.CallExpr) bool {
	return flow.IsNamed(w.TypeOf(call.Fun), "context", "CancelFunc", "CancelCauseFunc") ||
		isBool(w.TypeOf(call)) && slices.ContainsFunc(call.Args, w.isContext)
}

func cancel(states []state) {
	for i := range states {
		states[i].cancelled = states[i].started
	}
}
