package tripwire

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// The ways in which a statement drops an error, each with its remedy.
const (
	discarded   = "is discarded, " + harm + ": check it, and return it when it is not nil"
	lostInGo    = "is lost in a go statement, " + harm + ": run the call in an errgroup and return the error of Wait"
	lostInDefer = "is lost in a defer statement, " + harm + ": defer a function that joins it to a named result"
)

// dropping returns how the statement around a call drops its last result, or "".
func dropping(call inspector.Cursor) string {
	call = call.UnparenEnclosing()
	switch call.Parent().Node().(type) {
	case *ast.ExprStmt:
		return discarded
	case *ast.GoStmt:
		return lostInGo
	case *ast.DeferStmt:
		return lostInDefer
	}
	if flow.IsBlank(errorTarget(call)) {
		return discarded
	}
	return ""
}

// errorTarget returns what the error of a call or a receive is assigned to, or nil.
func errorTarget(read inspector.Cursor) ast.Expr {
	read = read.UnparenEnclosing()
	left, right := flow.Assignment(read.Parent().Node())
	if len(right) == 0 {
		return nil
	}
	if _, isCall := ast.Unparen(right[0]).(*ast.CallExpr); isCall && len(right) == 1 {
		return left[len(left)-1]
	}
	return left[read.ParentEdgeIndex()]
}

// dropped reports a read whose error never reaches a variable.
func (c *checker) dropped(fn *flow.Func, r *read) (analysis.Diagnostic, bool) {
	how := dropping(r.Cursor)
	if how == "" {
		return analysis.Diagnostic{}, false
	}
	d := finding(r.expr, "%s %s", r.subject(), how)
	if edits := c.returnError(fn, r); edits != nil {
		d.SuggestedFixes = []analysis.SuggestedFix{{Message: "Return the error", TextEdits: edits}}
	}
	return d, true
}

// returnError returns the edits that make fn return the discarded error of r,
// or nil if that takes more than a mechanical change.
func (c *checker) returnError(fn *flow.Func, r *read) []analysis.TextEdit {
	stmt := r.Parent()
	switch stmt.ParentEdgeKind() {
	case edge.BlockStmt_List, edge.CaseClause_Body, edge.CommClause_Body:
	default:
		return nil
	}
	if _, isCall := r.expr.(*ast.CallExpr); !isCall || !flow.Fails(fn.Signature) {
		return nil
	}
	check := fmt.Sprintf("err != nil {\nreturn %serr\n}", c.zeroResults(fn))
	left, right := flow.Assignment(stmt.Node())
	keeps := false
	for _, e := range left {
		keeps = keeps || !flow.IsBlank(e)
	}
	if _, isCall := stmt.Node().(*ast.ExprStmt); isCall || len(right) == 1 && !keeps {
		blanks := strings.Repeat("_, ", len(r.results)-1)
		return []analysis.TextEdit{
			{Pos: stmt.Node().Pos(), End: r.expr.Pos(), NewText: []byte("if " + blanks + "err := ")},
			{Pos: r.expr.End(), End: r.expr.End(), NewText: []byte("; " + check)},
		}
	}

	// The other results are kept, so err must be new in this scope: to reuse
	// one might lose another error.
	if len(right) != 1 || stmt.Node().(*ast.AssignStmt).Tok != token.DEFINE {
		return nil
	}
	if _, obj := c.pass.Pkg.Scope().Innermost(r.expr.Pos()).LookupParent("err", token.NoPos); obj != nil {
		return nil
	}
	blank := left[len(left)-1]
	return []analysis.TextEdit{
		{Pos: blank.Pos(), End: blank.End(), NewText: []byte("err")},
		{Pos: r.expr.End(), End: r.expr.End(), NewText: []byte("\nif " + check)},
	}
}

// zeroResults returns a zero value and a comma for each result of fn but the last.
func (c *checker) zeroResults(fn *flow.Func) string {
	var zeros []string
	for _, field := range fn.Type.Results.List {
		for range max(len(field.Names), 1) {
			zeros = append(zeros, zeroOf(c.TypeOf(field.Type), types.ExprString(field.Type))+", ")
		}
	}
	return strings.Join(zeros[:len(zeros)-1], "")
}

func zeroOf(t types.Type, name string) string {
	if _, ok := t.(*types.TypeParam); ok {
		return "*new(" + name + ")"
	}
	switch t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return name + "{}"
	}
	switch {
	case isBool(t):
		return "false"
	case flow.IsBasic(t, types.IsNumeric):
		return "0"
	case flow.IsBasic(t, types.IsString):
		return `""`
	}
	return "nil"
}
