package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"strings"
)

// A Place is a variable, or a part of one such as job.result.err. A pointer
// and what it points to are one place, and so are all elements of a collection.
type Place struct {
	Root *types.Var
	Path string // as in ".jobs[].err"
}

// Holds reports whether q is p or a part of it.
func (p Place) Holds(q Place) bool {
	rest, ok := strings.CutPrefix(q.Path, p.Path)
	return p.Root == q.Root && ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Element reports whether p lies in an element of a collection, so that an
// assignment to it need not replace what an earlier one stored.
func (p Place) Element() bool { return strings.Contains(p.Path, "[") }

// Place returns the place that e names or points to.
func (p *Package) Place(e ast.Expr) (Place, bool) {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v, ok := p.ObjectOf(e).(*types.Var)
		return Place{Root: v}, ok && e.Name != "_" && !v.IsField()
	case *ast.SelectorExpr:
		sel := p.Selections[e]
		if sel == nil {
			return p.Place(e.Sel)
		}
		place, ok := p.Place(e.X)
		place.Path += "." + e.Sel.Name
		return place, ok && sel.Kind() == types.FieldVal
	case *ast.IndexExpr:
		place, ok := p.Place(e.X)
		place.Path += "[]"
		return place, ok
	case *ast.StarExpr:
		return p.Place(e.X)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return p.Place(e.X)
		}
	}
	return Place{}, false
}

// Mentions yields the variables and fields that n uses.
func (p *Package) Mentions(n ast.Node) iter.Seq[*types.Var] {
	return func(yield func(*types.Var) bool) {
		for n := range ast.Preorder(n) {
			if id, ok := n.(*ast.Ident); ok {
				if v, ok := p.Uses[id].(*types.Var); ok && !yield(v) {
					return
				}
			}
		}
	}
}

// Mentioned reports whether n uses v.
func (p *Package) Mentioned(v *types.Var, n ast.Node) bool {
	for used := range p.Mentions(n) {
		if used == v {
			return true
		}
	}
	return false
}

// Assignment returns the two sides of an assignment or variable declaration,
// and nothing for another node. A declaration may have no right side.
func Assignment(n ast.Node) (left, right []ast.Expr) {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return n.Lhs, n.Rhs
	case *ast.ValueSpec:
		for _, name := range n.Names {
			left = append(left, name)
		}
		return left, n.Values
	}
	return nil, nil
}

// Targets yields what is assigned, incremented or decremented anywhere in n.
func Targets(n ast.Node) iter.Seq[ast.Expr] {
	return func(yield func(ast.Expr) bool) {
		for n := range ast.Preorder(n) {
			var targets []ast.Expr
			switch n := n.(type) {
			case *ast.AssignStmt:
				targets = n.Lhs
			case *ast.IncDecStmt:
				targets = []ast.Expr{n.X}
			}
			for _, e := range targets {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// IsBlank reports whether e is the blank identifier.
func IsBlank(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return ok && id.Name == "_"
}
