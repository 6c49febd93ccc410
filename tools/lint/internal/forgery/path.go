package forgery

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/cfg"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// anyBefore reports whether any of list can run before at. Code in a function
// literal can run at any time.
func (c *checker) anyBefore(fn *flow.Func, list []inspector.Cursor, at inspector.Cursor) bool {
	return slices.ContainsFunc(list, func(cur inspector.Cursor) bool {
		return c.Enclosing(cur) != fn || c.Enclosing(at) != fn || fn.Reaches(cur.Node().Pos(), at.Node().Pos(), nil)
	})
}

// skipsFills reports whether the variable of decl is filled in an if or a
// switch through which one way leads to use with no fill. It follows that way no
// further than the next choice, which may be the one that rules it out.
func (c *checker) skipsFills(fn *flow.Func, decl inspector.Cursor, fills []inspector.Cursor, use inspector.Cursor) bool {
	if slices.ContainsFunc(fills, func(fill inspector.Cursor) bool { return c.Enclosing(fill) != fn }) {
		return false
	}
	choice := fills[0]
	for !choice.Parent().Contains(decl) {
		choice = choice.Parent()
	}
	if !c.isOpenChoice(choice.Node()) {
		return false
	}
	isFill := func(n ast.Node) bool {
		return slices.ContainsFunc(fills, func(fill inspector.Cursor) bool { return flow.Within(fill.Node().Pos(), n) })
	}
	stop := func(b *cfg.Block) bool {
		if slices.ContainsFunc(b.Nodes, isFill) {
			return true
		} else if b.Stmt == nil || b.Stmt.Pos() <= choice.Node().Pos() {
			return false
		}
		at, _ := fn.FindNode(b.Stmt)
		if _, isClause := b.Stmt.(*ast.CaseClause); isClause {
			at = at.Parent().Parent()
		}
		return !choice.Contains(at) || !c.isOpenChoice(at.Node())
	}
	for n := range fn.After(decl.Node().Pos(), stop) {
		if isFill(n) || flow.Within(use.Node().Pos(), n) {
			return !isFill(n)
		}
	}
	return false
}

// isOpenChoice reports whether n is an if, or a switch on a plain string or
// int. The cases of another switch may name every value that there is.
func (c *checker) isOpenChoice(n ast.Node) bool {
	if n, ok := n.(*ast.SwitchStmt); ok {
		t := c.TypeOf(n.Tag)
		return t == types.Typ[types.String] || t == types.Typ[types.Int]
	}
	_, ok := n.(*ast.IfStmt)
	return ok
}

// returnsCheckedError reports whether the last result of ret is an error that
// is nil, since the last statement to mention it was "if err != nil { return }".
func (c *checker) returnsCheckedError(ret inspector.Cursor) bool {
	results := ret.Node().(*ast.ReturnStmt).Results
	err, ok := c.Object(results[len(results)-1]).(*types.Var)
	if !ok || !flow.IsError(err.Type()) {
		return false
	}
	for at := ret; at != c.Enclosing(ret).Cursor; at = at.Parent() {
		for before, ok := at.PrevSibling(); ok; before, ok = before.PrevSibling() {
			if c.Mentioned(err, before.Node()) {
				return c.returnsIfSet(before.Node(), err)
			}
		}
	}
	return false
}

func (c *checker) returnsIfSet(n ast.Node, err *types.Var) bool {
	check, ok := n.(*ast.IfStmt)
	if !ok || check.Else != nil || len(check.Body.List) == 0 {
		return false
	}
	cond, ok := check.Cond.(*ast.BinaryExpr)
	_, returns := check.Body.List[len(check.Body.List)-1].(*ast.ReturnStmt)
	return ok && returns && cond.Op == token.NEQ && c.Object(cond.X) == err && c.Types[cond.Y].IsNil()
}
