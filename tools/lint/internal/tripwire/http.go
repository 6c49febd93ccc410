package tripwire

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// An HTTP handler answers to its client, for which silence is 200 OK.

func isResponse(t types.Type) bool { return flow.IsNamed(t, "net/http", "ResponseWriter") }

func (w *walk) isHandler() bool {
	return slices.ContainsFunc(slices.Collect(w.fn.Signature.Params().Variables()), func(v *types.Var) bool { return isResponse(v.Type()) })
}

// refuses reports whether call can tell an HTTP client of a failure: it has the
// ResponseWriter and no status of success or, as in a framework that hides the
// ResponseWriter, a status of failure.
func (w *walk) refuses(call *ast.CallExpr, sig *types.Signature) bool {
	for i, arg := range call.Args {
		if c := w.Types[arg].Value; c != nil && flow.ParamType(sig, i) == types.Typ[types.Int] {
			switch status, _ := constant.Int64Val(constant.ToInt(c)); status / 100 {
			case 2:
				return false
			case 4, 5:
				return true
			}
		}
	}
	return slices.ContainsFunc(w.Operands(call), func(e ast.Expr) bool { return isResponse(w.TypeOf(e)) })
}
