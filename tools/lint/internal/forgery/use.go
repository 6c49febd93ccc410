package forgery

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// outermost returns the expression that cur is under parentheses, & and *.
func outermost(cur inspector.Cursor) inspector.Cursor {
	for {
		switch cur.ParentEdgeKind() {
		case edge.ParenExpr_X, edge.UnaryExpr_X, edge.StarExpr_X:
			cur = cur.Parent()
		default:
			return cur
		}
	}
}

// isFill reports whether a real value may be stored in the variable or field at cur.
func (c *checker) isFill(cur inspector.Cursor) bool {
	whole := !isProof(c.TypeOf(cur.Node().(ast.Expr)))
	cur = outermost(cur)
	switch cur.ParentEdgeKind() {
	case edge.AssignStmt_Lhs:
		left, right := flow.Assignment(cur.Parent().Node())
		return len(left) != len(right) || !c.isZero(right[cur.ParentEdgeIndex()])
	case edge.RangeStmt_Key, edge.RangeStmt_Value:
		return true
	case edge.SelectorExpr_X:
		return whole // a method of the struct around it
	}
	// Code that gets a typed pointer can assign through it. A decoder cannot,
	// since the fields are not exported.
	_, isPointer := c.TypeOf(cur.Node().(ast.Expr)).Underlying().(*types.Pointer)
	return isPointer && !c.isAnyArg(cur) && cur.ParentEdgeKind() != edge.ReturnStmt_Results
}

func (c *checker) isAnyArg(cur inspector.Cursor) bool {
	if cur.ParentEdgeKind() != edge.CallExpr_Args {
		return false
	}
	sig := c.SignatureOf(cur.Parent().Node().(*ast.CallExpr))
	return sig != nil && flow.IsAny(flow.ParamType(sig, cur.ParentEdgeIndex()))
}

// isUse reports whether the value at cur is taken for a real one.
func (c *checker) isUse(cur inspector.Cursor) bool {
	cur = outermost(cur)
	switch parent := cur.Parent().Node().(type) {
	case *ast.SelectorExpr, *ast.SendStmt:
		return true
	case *ast.ReturnStmt:
		notOK := c.Types[parent.Results[len(parent.Results)-1]].Value == constant.MakeBool(false)
		return !notOK && !c.besideError(parent.Results) || c.returnsCheckedError(cur.Parent())
	case *ast.CallExpr:
		if c.Types[parent.Fun].IsType() {
			return c.isUse(cur.Parent())
		}
		return !c.isAnyArg(cur) && !c.besideError(parent.Args)
	case *ast.CompositeLit:
		return !c.besideError(parent.Elts)
	case *ast.KeyValueExpr:
		return !c.besideError(cur.Parent().Parent().Node().(*ast.CompositeLit).Elts)
	}
	return false // an assignment is judged by the variable's uses, and a comparison is none
}

// besideError reports whether list has an error that is not the constant nil.
func (c *checker) besideError(list []ast.Expr) bool {
	return slices.ContainsFunc(list, func(e ast.Expr) bool {
		if kv, ok := e.(*ast.KeyValueExpr); ok {
			e = kv.Value
		}
		tv := c.Types[e]
		return !tv.IsNil() && flow.ImplementsError(tv.Type)
	})
}

func (c *checker) selectsField(cur inspector.Cursor) bool {
	sel, ok := cur.Parent().Node().(*ast.SelectorExpr)
	return ok && c.Selections[sel] != nil && c.Selections[sel].Kind() == types.FieldVal
}
