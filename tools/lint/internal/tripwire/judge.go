package tripwire

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

const harm = "so a partial read can pass for a whole one"

func finding(at ast.Node, format string, args ...any) analysis.Diagnostic {
	return analysis.Diagnostic{Pos: at.Pos(), End: at.End(), Category: "tripwire", Message: fmt.Sprintf(format, args...)}
}

// subject names the error of r for a message.
func (r *read) subject() string {
	if r.name == r.Read || r.Read == anyRead {
		return "the error of " + r.name
	}
	return fmt.Sprintf("the error of %s (from %s)", r.name, r.Read)
}

// judge returns the fault that a walk found, if any.
func (c *checker) judge(w *walk) (analysis.Diagnostic, bool) {
	fault := func(pos token.Pos, what, remedy string) (analysis.Diagnostic, bool) {
		what = fmt.Sprintf(what, c.pass.Fset.Position(pos).Line)
		return finding(w.read.expr, "%s %s, %s: %s", w.read.subject(), what, harm, remedy), true
	}
	const returnIt = "return the error, or stop, when it is not nil"

	if w.clobber.IsValid() {
		return fault(w.clobber, "is overwritten on line %d before it is checked", "check it first, or keep both with errors.Join")
	}
	if w.examined && w.fn.IsTest(c.pass.Fset) {
		return analysis.Diagnostic{}, false // a test may well expect the read to fail
	}
	if w.misuse.IsValid() {
		return fault(w.misuse, "may be non-nil where line %d uses the result", returnIt)
	}
	if pos := w.deferredOverwrite(); pos.IsValid() {
		return fault(pos, "is overwritten by the deferred function on line %d", "keep both with errors.Join")
	}
	const exitNonzero = "exit with another code when it is not nil, as log.Fatal does"
	if w.quit.IsValid() && !w.inService() {
		return fault(w.quit, "may be non-nil where line %d exits with 0", exitNonzero)
	}
	trusted := w.seenByClosure()
	for _, e := range w.exits {
		switch {
		case w.reports(e):
		case slices.Contains(e.results, void):
			return fault(e.stmt.Pos(), "may be non-nil where line %d returns the result without it", returnIt)
		case e.handed || trusted || !e.handling && e.examined && w.inService():
		case flow.Fails(w.fn.Signature) && e.overwritten.IsValid() && e.results[len(e.results)-1] == unknown:
			return fault(e.overwritten, "is overwritten on line %d", "return it first, or keep both with errors.Join")
		case flow.Fails(w.fn.Signature):
			return fault(e.stmt.Pos(), "may be non-nil where line %d can return nil", returnIt)
		case !w.examined && !w.handed:
			return fault(e.stmt.Pos(), "has not been checked when line %d returns", returnIt)
		case w.outerClaimsSuccess():
			return fault(w.fn.Node().Pos(), "is lost in the function on line %d, and the one around it goes on as after a success",
				"keep it in a variable of that function, or use an errgroup")
		case len(e.results) > 0 && !slices.ContainsFunc(e.results, func(v value) bool { return v != zero }):
			return fault(e.stmt.Pos(), "may be non-nil where line %d returns an empty result", "return the error too")
		case len(e.results) == 0 && w.isMain():
			return fault(e.stmt.Pos(), "may be non-nil where main ends on line %d, which exits with 0", exitNonzero)
		case len(e.results) == 0 && w.isHandler() && !e.cancelled:
			return fault(e.stmt.Pos(), "may be non-nil where the handler ends on line %d, which the client takes for a success",
				"answer with http.Error or, once the body has begun, panic(http.ErrAbortHandler)")
		case e.closed && !e.cancelled:
			return fault(e.stmt.Pos(), "may be non-nil where line %d ends the stream as after a success",
				"send the error to whoever reads the stream, as PipeWriter.CloseWithError does")
		case !e.handling && e.spread.IsValid():
			return fault(e.spread, "may be non-nil where line %d uses what was read", returnIt)
		case !e.handling && slices.Contains(e.results, partial):
			return fault(e.stmt.Pos(), "may be non-nil where line %d returns what was read", "return the error too")
		}
	}
	return analysis.Diagnostic{}, false
}

func (w *walk) isMain() bool {
	return w.fn.Object != nil && w.pass.Pkg.Name() == "main" && w.fn.Object == w.pass.Pkg.Scope().Lookup("main")
}

// reports reports whether the results of e tell the caller of the failure: as
// an error, within another result, or as a bool that success would not give.
func (w *walk) reports(e exit) bool {
	if slices.Contains(e.results, failure) {
		return true
	}
	for i, v := range e.results {
		t := w.fn.Signature.Results().At(i).Type()
		switch {
		case flow.ImplementsError(t) && (v == nonzero || v == unknown && e.handling && !flow.IsError(t)):
			return true
		case isBool(t) && !flow.Fails(w.fn.Signature) && (v == zero || v == nonzero):
			if !slices.ContainsFunc(w.success.exits, func(ok exit) bool { return ok.stmt == e.stmt && ok.results[i] == v }) {
				return true
			}
		}
	}
	return false
}

// passesOn reports whether the function's own error can stand for the failure,
// and which of its results then mean nothing.
func (w *walk) passesOn() (meaningless uint64, ok bool) {
	if !flow.Fails(w.fn.Signature) {
		return 0, false
	}
	meaningless = allResults
	for _, e := range w.exits {
		if err := e.results[len(e.results)-1]; err == failure || e.excused || err == nonzero && (e.handling || e.guarded != nil && flow.Within(e.stmt.Pos(), e.guarded)) {
			ok = true
			for i, v := range e.results {
				if v != zero && v != void {
					meaningless &^= 1 << i
				}
			}
		}
	}
	return meaningless, ok
}
