// Package forgery finds a Complete or CompletenessRead that no read made.
//
// Their fields are not exported, so the only value that other code can make is
// the zero value. That is harmless as a placeholder, beside an error or until a
// read is assigned over it, and a forgery anywhere else.
package forgery

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/auditapi/auditapi/tools/lint/internal/clientapi"
	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// Analyzer has the findings as its result.
var Analyzer = &analysis.Analyzer{
	Name:       "completenessforgery",
	Doc:        "find zero values that pass for a read",
	Requires:   []*analysis.Analyzer{flow.Analyzer},
	ResultType: reflect.TypeFor[[]analysis.Diagnostic](),
	Run:        run,
}

type checker struct {
	*flow.Package
	findings []analysis.Diagnostic
}

func run(pass *analysis.Pass) (any, error) {
	c := &checker{Package: flow.Of(pass)}
	if clientapi.IsWalker(pass.Pkg) {
		return c.findings, nil
	}
	for cur := range c.Root.Preorder((*ast.CompositeLit)(nil), (*ast.CallExpr)(nil), (*ast.Ident)(nil)) {
		switch n := cur.Node().(type) {
		case *ast.Ident:
			if v, ok := c.Defs[n].(*types.Var); ok && (v.Kind() == types.LocalVar || v.Kind() == types.ResultVar) {
				c.checkVariable(cur, v)
			}
		case ast.Expr:
			if isProof(c.TypeOf(n)) && c.isZero(n) && (c.isUse(cur) || c.usedAfter(cur)) {
				c.report(n, c.TypeOf(n), "this")
			}
		}
	}
	return c.findings, nil
}

// isProof reports whether t is, or points to, a type that only the client may make.
func isProof(t types.Type) bool { return clientapi.IsComplete(t) || clientapi.IsRead(t) }

func (c *checker) report(at ast.Node, t types.Type, subject string) {
	message := "%s is a zero Complete, which claims a whole read that never ran: take it from CompletenessRead.All, or return an error beside it"
	if clientapi.IsRead(t) {
		message = "%s is a zero CompletenessRead, which can read nothing: take it from Client.Events or client.NewRead"
	}
	c.findings = append(c.findings, analysis.Diagnostic{Pos: at.Pos(), End: at.End(), Category: "forged-values", Message: fmt.Sprintf(message, subject)})
}

// isZero reports whether e is new(T) or a literal that sets no field of such a
// type, perhaps under & or *.
func (c *checker) isZero(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.CompositeLit:
		return !slices.ContainsFunc(e.Elts, func(elt ast.Expr) bool {
			if kv, ok := elt.(*ast.KeyValueExpr); ok {
				elt = kv.Value
			}
			return holdsProof(c.TypeOf(elt))
		})
	case *ast.CallExpr:
		return c.Types[e.Fun].IsBuiltin() && len(e.Args) == 1 && c.Types[e.Args[0]].IsType()
	case *ast.UnaryExpr:
		return e.Op == token.AND && c.isZero(e.X)
	case *ast.StarExpr:
		return c.isZero(e.X)
	}
	return false
}

// checkVariable reports the first use of v, or of a field of v, that no
// assignment of a real value need come before.
func (c *checker) checkVariable(decl inspector.Cursor, v *types.Var) {
	fn := c.Enclosing(decl)
	if fn == nil || !holdsProof(v.Type()) || !c.startsZero(decl, v) {
		return
	}
	uses, fills := c.mentions(fn, flow.Place{Root: v})
	for _, use := range uses {
		if e := use.Node().(ast.Expr); !c.anyBefore(fn, fills, use) {
			c.report(e, c.TypeOf(e), types.ExprString(e))
			return
		} else if c.skipsFills(fn, decl, fills, use) {
			c.report(e, c.TypeOf(e), "on a path that does not assign it, "+types.ExprString(e))
			return
		}
	}
	if v.Kind() != types.ResultVar || !isProof(v.Type()) {
		return
	}
	// A bare return gives the zero value beside nil, unless a result has been set.
	for cur := range fn.Preorder((*ast.Ident)(nil)) {
		if other, ok := c.Uses[cur.Node().(*ast.Ident)].(*types.Var); ok && other != v && other.Kind() == types.ResultVar {
			fills = append(fills, cur)
		}
	}
	for cur := range fn.Own((*ast.ReturnStmt)(nil)) {
		if ret := cur.Node().(*ast.ReturnStmt); len(ret.Results) == 0 && flow.Fails(fn.Signature) && !c.anyBefore(fn, fills, cur) {
			c.report(ret, v.Type(), v.Name())
		}
	}
}

// usedAfter reports whether the zero value at cur is assigned to a place that
// the function goes on to use, and does not fill again.
func (c *checker) usedAfter(cur inspector.Cursor) bool {
	cur, fn := outermost(cur), c.Enclosing(cur)
	stmt, ok := cur.Parent().Node().(*ast.AssignStmt)
	if !ok || stmt.Tok != token.ASSIGN {
		return false
	}
	place, ok := c.Place(stmt.Lhs[cur.ParentEdgeIndex()])
	if !ok {
		return false
	}
	uses, fills := c.mentions(fn, place)
	after := func(at inspector.Cursor) bool { return c.anyBefore(fn, []inspector.Cursor{cur}, at) }
	return slices.ContainsFunc(uses, after) && !slices.ContainsFunc(fills, after)
}

// mentions returns where fn takes place, or a field of it, for a real value,
// and where it may store one there.
func (c *checker) mentions(fn *flow.Func, place flow.Place) (uses, fills []inspector.Cursor) {
	for cur := range fn.Preorder((*ast.Ident)(nil)) {
		if c.Uses[cur.Node().(*ast.Ident)] != place.Root {
			continue
		}
		for !isProof(c.TypeOf(cur.Node().(ast.Expr))) && c.selectsField(cur) {
			cur = cur.Parent()
		}
		e := cur.Node().(ast.Expr)
		switch p, _ := c.Place(e); {
		case !holdsProof(c.TypeOf(e)), !p.Holds(place) && !place.Holds(p):
		case c.isFill(cur):
			fills = append(fills, cur)
		case isProof(c.TypeOf(e)) && c.isUse(cur):
			uses = append(uses, cur)
		}
	}
	return uses, fills
}

// holdsProof reports whether t is such a type, or a struct with one in a field.
// It follows no pointer to a struct, which may lead back to t.
func holdsProof(t types.Type) bool {
	if isProof(t) {
		return true
	}
	if s, ok := t.Underlying().(*types.Struct); ok {
		for field := range s.Fields() {
			if holdsProof(field.Type()) {
				return true
			}
		}
	}
	return false
}

func (c *checker) startsZero(decl inspector.Cursor, v *types.Var) bool {
	left, right := flow.Assignment(decl.Parent().Node())
	if v.Kind() == types.ResultVar || len(left) > 0 && len(right) == 0 {
		_, isPointer := v.Type().Underlying().(*types.Pointer)
		return !isPointer // nil is not a forgery
	}
	return len(left) > 0 && len(left) == len(right) && c.isZero(right[decl.ParentEdgeIndex()])
}
