package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/cfg"
)

// A Func is a function declaration or literal.
type Func struct {
	inspector.Cursor
	Object    *types.Func // nil for a literal
	Outer     *Func       // the function around a literal, or nil
	Signature *types.Signature
	Type      *ast.FuncType
	CFG       *cfg.CFG
}

// Own yields the nodes of these types that are in f itself, and not in its literals.
func (f *Func) Own(kinds ...ast.Node) iter.Seq[inspector.Cursor] {
	return func(yield func(inspector.Cursor) bool) {
		more := true
		f.Inspect(append(kinds, (*ast.FuncLit)(nil)), func(cur inspector.Cursor) bool {
			if _, ok := cur.Node().(*ast.FuncLit); ok {
				return cur == f.Cursor
			}
			more = more && yield(cur)
			return more
		})
	}
}

// Calls yields the calls that f makes itself.
func (f *Func) Calls() iter.Seq2[inspector.Cursor, *ast.CallExpr] {
	return func(yield func(inspector.Cursor, *ast.CallExpr) bool) {
		for cur := range f.Own((*ast.CallExpr)(nil)) {
			if !yield(cur, cur.Node().(*ast.CallExpr)) {
				return
			}
		}
	}
}

// Declares reports whether v is declared within f.
func (f *Func) Declares(v *types.Var) bool { return Within(v.Pos(), f.Node()) }

// Outermost returns the function around f that has none around it, or f.
func (f *Func) Outermost() *Func {
	for f.Outer != nil {
		f = f.Outer
	}
	return f
}

// Loop returns the innermost loop of f that repeats cur, or nil.
func (f *Func) Loop(cur inspector.Cursor) ast.Stmt {
	pos := cur.Node().Pos()
	for c := range cur.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		if !f.Contains(c) {
			break
		}
		switch loop := c.Node().(type) {
		case *ast.ForStmt:
			if loop.Init == nil || !Within(pos, loop.Init) {
				return loop
			}
		case *ast.RangeStmt:
			if Within(pos, loop.Body) {
				return loop
			}
		}
	}
	return nil
}

// Condition returns the expression that is true when b goes to its first
// successor and false when it goes to its second, and the nodes of b before
// it. The expression is nil for a jump, a range, a select and a type case
// other than nil. For a case of a switch on a value it is a comparison that is
// not part of the syntax tree.
func (f *Func) Condition(b *cfg.Block) (nodes []ast.Node, cond ast.Expr) {
	if len(b.Succs) != 2 || b.Succs[0].Kind == cfg.KindRangeBody || b.Succs[0].Kind == cfg.KindSelectCaseBody {
		return b.Nodes, nil
	}
	var tag ast.Expr
	if clause, ok := b.Succs[0].Stmt.(*ast.CaseClause); ok {
		cur, _ := f.FindNode(clause)
		switch stmt := cur.Parent().Parent().Node().(type) {
		case *ast.SwitchStmt:
			tag = stmt.Tag
		case *ast.TypeSwitchStmt:
			return b.Nodes, nilCase(stmt, clause)
		}
	}
	last := len(b.Nodes) - 1
	cond = b.Nodes[last].(ast.Expr)
	if tag != nil {
		cond = &ast.BinaryExpr{X: tag, Op: token.EQL, Y: cond}
	}
	return b.Nodes[:last], cond
}

func nilCase(stmt *ast.TypeSwitchStmt, clause *ast.CaseClause) ast.Expr {
	if id, ok := clause.List[0].(*ast.Ident); ok && id.Name == "nil" && len(clause.List) == 1 {
		for n := range ast.Preorder(stmt.Assign) {
			if assert, ok := n.(*ast.TypeAssertExpr); ok {
				return &ast.BinaryExpr{X: assert.X, Op: token.EQL, Y: id}
			}
		}
	}
	return nil
}

// After yields each node of f that can run after the one that contains pos,
// without going through a block for which stop, if it is not nil, is true.
func (f *Func) After(pos token.Pos, stop func(*cfg.Block) bool) iter.Seq[ast.Node] {
	return func(yield func(ast.Node) bool) {
		seen := make([]bool, len(f.CFG.Blocks))
		var visit func(b *cfg.Block, from int) bool
		visit = func(b *cfg.Block, from int) bool {
			for _, n := range b.Nodes[from:] {
				if !yield(n) {
					return false
				}
			}
			for _, next := range b.Succs {
				if !seen[next.Index] && (stop == nil || !stop(next)) {
					seen[next.Index] = true
					if !visit(next, 0) {
						return false
					}
				}
			}
			return true
		}
		for _, b := range f.CFG.Blocks {
			if i := slices.IndexFunc(b.Nodes, func(n ast.Node) bool { return Within(pos, n) }); i >= 0 {
				visit(b, i+1)
				return
			}
		}
	}
}

// Reaches reports whether the code at to can run after the code at from,
// under the terms of [Func.After].
func (f *Func) Reaches(from, to token.Pos, stop func(*cfg.Block) bool) bool {
	for n := range f.After(from, stop) {
		if Within(to, n) {
			return true
		}
	}
	return false
}

// Leaves reports whether control has left loop once it is in b.
func Leaves(b *cfg.Block, loop ast.Stmt) bool {
	if b.Stmt == loop {
		return b.Kind == cfg.KindForDone || b.Kind == cfg.KindRangeDone
	}
	return b.Stmt != nil && !Within(b.Stmt.Pos(), loop)
}

// Within reports whether pos lies in n.
func Within(pos token.Pos, n ast.Node) bool { return n.Pos() <= pos && pos < n.End() }
