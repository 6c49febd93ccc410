package tripwire

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/auditapi/auditapi/tools/lint/internal/clientapi"
	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// ioWriter is the type of io.Writer, which a package need not import to have one.
var ioWriter = func() *types.Interface {
	tv, _ := types.Eval(token.NewFileSet(), nil, token.NoPos, "interface{ Write([]byte) (int, error) }")
	return tv.Type.(*types.Interface)
}()

func isWriter(t types.Type) bool {
	return types.Implements(t, ioWriter) || flow.IsNamed(t, "encoding/csv", "Writer") || flow.IsNamed(t, "encoding/json", "Encoder")
}

// collect marks in s what a callback of the failed read has left outside itself:
// the variables that it assigns, and the writers that it uses.
func (w *walk) collect(s *state, callback *flow.Func) {
	mark := func(target ast.Expr, v value) {
		t := w.TypeOf(target)
		if p, ok := w.Place(target); ok && !callback.Declares(p.Root) && !clientapi.IsPosition(t) && !flow.IsError(t) {
			w.set(s, p, v)
		}
	}
	for target := range flow.Targets(callback.Node()) {
		mark(target, partial)
	}
	for cur, call := range callback.Calls() {
		for _, e := range w.Operands(call) {
			if p, ok := w.Place(e); ok && p.Root.Kind() != types.PackageVar && isWriter(w.TypeOf(e)) {
				mark(e, partial)
			}
		}
		// A task or a try leaves the results of its own read.
		left, right := flow.Assignment(cur.Parent().Node())
		if r := w.checker.read(call); r != nil && len(right) == 1 {
			for i, target := range left {
				if _, whole := target.(*ast.Ident); whole {
					mark(target, r.beside(i))
				}
			}
		}
	}
}

// isStop reports whether e names an error of this package that a callback of
// the read returns. With that one the caller ended the read itself, as a search
// does when it has found its item.
func (w *walk) isStop(e ast.Expr) bool {
	v, ok := w.Object(e).(*types.Var)
	return ok && v.Pkg() == w.pass.Pkg && w.inCallback(func(fn *flow.Func) bool { return slices.Contains(w.Sentinels(fn), v) })
}

// canStop reports whether a callback of the read has such an error.
func (w *walk) canStop() bool {
	return w.inCallback(func(fn *flow.Func) bool { return w.Sentinels(fn) != nil })
}

func (w *walk) inCallback(match func(*flow.Func) bool) bool {
	return w.read != nil && slices.ContainsFunc(w.read.callbacks, match)
}

// followOutput records in s what call does to the output of a callback. To close
// a channel or a pipe tells its reader that all has come. A writer that the
// handling of the failure has seen to, as by removing its file, is no longer partial.
func (w *walk) followOutput(s *state, call *ast.CallExpr) {
	stream := w.Receiver(call)
	if p, ok := w.Place(stream); ok && w.handling(s) && isWriter(w.TypeOf(stream)) && w.get(s, p) == partial {
		w.set(s, p, unknown)
	}
	if w.builtinName(call) == "close" {
		stream = call.Args[0]
	} else if !flow.IsFunc(w.Object(call.Fun), "io", "Close") || !flow.IsNamed(w.TypeOf(stream), "io", "PipeWriter") {
		return
	}
	if v, ok := w.Object(stream).(*types.Var); ok && w.inCallback(func(fn *flow.Func) bool { return w.Mentioned(v, fn.Node()) }) {
		s.closed = true
	}
}
