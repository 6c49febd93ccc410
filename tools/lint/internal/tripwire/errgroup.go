package tripwire

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// The Wait of an errgroup.Group is a tripwire if one of its tasks is.

// group returns the variable or field on which call calls one of the methods
// of errgroup.Group.
func (c *checker) group(call *ast.CallExpr, methods ...string) (*types.Var, bool) {
	if !flow.IsFunc(c.Object(call.Fun), "golang.org/x/sync/errgroup", methods...) || c.Receiver(call) == nil {
		return nil, false
	}
	v, ok := c.Object(c.Receiver(call)).(*types.Var)
	return v, ok
}

// tasks returns the functions that the package starts in group.
func (c *checker) tasks(group *types.Var) (tasks []ast.Expr) {
	for cur := range c.Root.Preorder((*ast.CallExpr)(nil)) {
		call := cur.Node().(*ast.CallExpr)
		if g, _ := c.group(call, "Go", "TryGo"); g == group {
			tasks = append(tasks, call.Args...)
		}
	}
	return tasks
}

// awaitedElsewhere reports whether e, whose error is dropped, is a Wait that
// only cleans up a group whose error another takes.
func (c *checker) awaitedElsewhere(e ast.Expr) bool {
	wait, ok := e.(*ast.CallExpr)
	if !ok {
		return false
	}
	group, ok := c.group(wait, "Wait")
	if !ok {
		return false
	}
	for cur := range c.Root.Preorder((*ast.CallExpr)(nil)) {
		if g, _ := c.group(cur.Node().(*ast.CallExpr), "Wait"); g == group && dropping(cur) == "" {
			return true
		}
	}
	return false
}

// unawaited reports a call that starts a tripwire in a local group which
// nothing can wait for.
func (c *checker) unawaited(fn *flow.Func, call *ast.CallExpr) (analysis.Diagnostic, bool) {
	group, ok := c.group(call, "Go", "TryGo")
	if !ok || group.Kind() != types.LocalVar {
		return analysis.Diagnostic{}, false
	}
	w := c.wire(call.Args[0], nil)
	borrowed := slices.ContainsFunc(c.Definitions(group), func(def flow.Definition) bool {
		_, isPlace := c.Place(def.Value)
		made, isCall := def.Value.(*ast.CallExpr)
		return isPlace || isCall && c.SignatureOf(made) != nil && !flow.IsFunc(c.Object(made.Fun), "golang.org/x/sync/errgroup")
	})
	if w == nil || borrowed {
		return analysis.Diagnostic{}, false
	}
	for cur := range fn.Outermost().Preorder((*ast.Ident)(nil)) {
		if c.Uses[cur.Node().(*ast.Ident)] != group {
			continue
		}
		if cur.ParentEdgeKind() != edge.SelectorExpr_X || cur.Parent().Node().(*ast.SelectorExpr).Sel.Name == "Wait" {
			return analysis.Diagnostic{}, false
		}
	}
	return finding(call, "the error of %s is lost in a group that nothing waits for, %s: return the error of %s.Wait()",
		w.Read, harm, group.Name()), true
}
