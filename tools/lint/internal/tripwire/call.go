package tripwire

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/auditapi/auditapi/tools/lint/internal/clientapi"
	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// call returns the results of a call, and records in s what it does.
func (w *walk) call(s *state, call *ast.CallExpr) []value {
	sig := w.SignatureOf(call)
	if sig == nil {
		return w.builtin(s, call)
	}
	results := make([]value, sig.Results().Len())
	recv := unknown
	if x := w.Receiver(call); x != nil {
		recv = w.eval(s, x).taint()
		if recv == void && clientapi.IsComplete(w.TypeOf(x)) {
			w.use(s, recv, call) // it panics, whatever is done with the answer
		}
	} else if w.Object(call.Fun) == nil {
		recv = w.taintOf(s, call.Fun)
	}
	args := w.evalList(s, call.Args, w.countArgs(call))
	if w.isRead(call) {
		return w.start(s)
	}
	s.cancelled = s.cancelled || s.started && w.watchesContext(call)
	w.followOutput(s, call)

	taint := slices.Max(append(args, recv)).taint()
	handling, obj := w.handling(s), w.Object(call.Fun)
	switch {
	case handling && w.read != nil && w.checker.read(call) != nil:
		s.ended = true // another read takes this one's place, and is judged on its own
	case (handling || taint == failure) && w.isFatal(call):
		s.ended = true
	case (handling || taint == failure) && w.refuses(call, sig), handling && flow.IsFunc(obj, "sync/atomic"):
		s.handed = true
	case flow.IsFunc(obj, "os", "Exit") && args[0] == zero && s.started && !s.handed:
		w.quit = call.Pos()
	}
	if taint == failure {
		w.give(s, call, sig, args, results)
		return results
	}
	if handling && (flow.IsFunc(obj, "log") || flow.IsFunc(obj, "log/slog")) {
		taint = unknown // to log a result while handling its failure is not to use it
	}
	if len(results) == 0 || flow.Fails(sig) {
		w.use(s, taint, call) // a call for its effect
		taint = unknown
	}
	for i := range results {
		results[i] = taint
	}
	if flow.IsFunc(obj, "errors", "New") || flow.IsFunc(obj, "fmt", "Errorf") {
		results[0] = nonzero
	} else if flow.IsFunc(obj, "errors", "Join") && len(args) > 0 && !slices.Contains(args, unknown) {
		results[0] = min(slices.Max(args), nonzero)
	} else if flow.IsFunc(obj, "errors", "AsType") && args[0] == zero {
		results[0], results[1] = zero, zero
	}
	return results
}

func (w *walk) countArgs(call *ast.CallExpr) int {
	if len(call.Args) == 1 {
		if tuple, ok := w.TypeOf(call.Args[0]).(*types.Tuple); ok {
			return tuple.Len()
		}
	}
	return len(call.Args)
}

// builtin is call for a conversion or a built-in function.
func (w *walk) builtin(s *state, call *ast.CallExpr) []value {
	name := w.builtinName(call)
	w.followOutput(s, call)
	if name == "len" || w.Types[call.Fun].IsType() {
		return []value{w.eval(s, call.Args[0])}
	}
	taint := w.taintOf(s, call.Args...)
	s.examined = s.examined || taint == failure && name != "append"
	if name == "append" && !call.Ellipsis.IsValid() {
		taint = max(taint, nonzero)
	}
	return []value{taint}
}

// builtinName returns "" unless call is of a built-in function.
func (c *checker) builtinName(call *ast.CallExpr) string {
	if id, ok := ast.Unparen(call.Fun).(*ast.Ident); ok && c.Types[call.Fun].IsBuiltin() {
		return id.Name
	}
	return ""
}

// give executes a call that is given the failure, and fills in its results.
func (w *walk) give(s *state, call *ast.CallExpr, sig *types.Signature, args, results []value) {
	s.examined = true
	h := w.handlingOf(call, sig, args)
	s.ended = s.ended || h.Stops
	s.handed = s.handed || !h.Drops
	for i := range results {
		switch t := sig.Results().At(i).Type(); {
		case i == len(results)-1 && h.Excuses && !w.canStop():
			results[i], s.excused = zero, h.Returns != zero // the worse of its answers
		case i == len(results)-1 && h.Returns != unknown:
			results[i] = h.Returns
		case h.Loses:
			if slices.Contains(args, void) && !flow.IsError(t) {
				results[i] = void
			}
		case flow.IsError(t), len(results) == 1 && !isBool(t):
			results[i] = failure
		}
	}
}

// isFatal reports whether call follows the convention of loggers and tests for
// a call that does not return, as in l.Fatal(err) or l.Fatal().Send(). They
// are reached through interfaces and hooks, where no analysis can see it.
func (w *walk) isFatal(call *ast.CallExpr) bool {
	if obj := w.Object(call.Fun); obj != nil {
		if name := strings.ToLower(obj.Name()); strings.HasPrefix(name, "fatal") || strings.HasPrefix(name, "panic") || name == "failnow" {
			return w.Body(call.Fun) == nil
		}
	}
	return false
}
