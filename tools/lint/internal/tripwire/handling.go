package tripwire

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// A handling is the fact of what a function does when its error parameter is
// not nil. The zero value, which is assumed of a function that cannot be seen,
// is that it takes charge of the error and returns.
type handling struct {
	Stops   bool  // it does not return
	Drops   bool  // it at most logs, tests or wraps the error
	Loses   bool  // its results do not depend on the error
	Excuses bool  // it returns a nil error for some errors
	Returns value // its last result, if that is always zero or always nonzero
}

func (*handling) AFact() {}

// summarize returns the handling of the first error parameter of fn, or of its
// only parameter if that is an any.
func (c *checker) summarize(fn *flow.Func) handling {
	for v := range fn.Signature.Params().Variables() {
		if flow.IsError(v.Type()) || fn.Signature.Params().Len() == 1 && flow.IsAny(v.Type()) {
			return c.handles(fn, v)
		}
	}
	return handling{}
}

type handler struct {
	fn  *flow.Func
	err *types.Var
}

// handles returns what fn does when err, which it takes or captures, is not nil.
func (c *checker) handles(fn *flow.Func, err *types.Var) handling {
	key := handler{fn, err}
	if h, ok := c.handlings[key]; ok {
		return h
	}
	c.handlings[key] = handling{Drops: true} // a recursive call adds nothing
	w := c.walkFailure(fn, nil, err)
	h := handling{Stops: len(w.exits) == 0, Drops: !w.handed}
	h.Loses = !slices.ContainsFunc(w.exits, func(e exit) bool {
		return slices.Contains(e.results, failure) || len(e.results) > 0 && e.handling
	})
	if last := fn.Signature.Results().Len() - 1; last >= 0 && !h.Stops {
		h.Returns = w.exits[0].results[last]
		if h.Returns > nonzero || slices.ContainsFunc(w.exits, func(e exit) bool { return e.results[last] != h.Returns }) {
			h.Returns = unknown
		}
		h.Excuses = flow.Fails(fn.Signature) && slices.ContainsFunc(w.exits, func(e exit) bool { return e.results[last] == zero && !e.handed })
	}
	c.handlings[key] = h
	return h
}

// keeps reports whether a function literal does more than log the error that
// it captures in v.
func (c *checker) keeps(lit *ast.FuncLit, v *types.Var) bool {
	h := c.handles(c.Body(lit), v)
	return h.Stops || !h.Drops || !h.Loses
}

// handlingOf returns what a call does with the failure, which is among args or
// is its receiver.
func (c *checker) handlingOf(call *ast.CallExpr, sig *types.Signature, args []value) (h handling) {
	obj := c.Object(call.Fun)
	if flow.IsFunc(obj, "errors") || flow.IsFunc(obj, "fmt") || flow.IsFunc(obj, "log/slog") {
		return handling{Drops: true}
	}
	if fn := c.Body(call.Fun); fn != nil {
		h = c.summarize(fn)
	} else if fn, ok := obj.(*types.Func); ok {
		c.pass.ImportObjectFact(fn, &h)
	}
	if c.isDynamic(call) && logsOrFormats(sig) || c.buildsOnTemporary(call) {
		return handling{Drops: true}
	}
	for i, v := range args {
		if v == failure && flow.IsError(flow.ParamType(sig, i)) {
			return h
		}
	}
	// The failure goes as text or as an any. A call that can fail is taken to
	// store or send it, and any other to log or format it.
	return handling{Stops: h.Stops && len(args) == 1, Drops: !flow.Fails(sig) || !slices.Contains(args, failure)}
}

// isDynamic reports whether call is of an interface method or a function value
// whose body is not known.
func (c *checker) isDynamic(call *ast.CallExpr) bool {
	return c.Body(call.Fun) == nil && typeutil.StaticCallee(c.Info, call) == nil
}

// buildsOnTemporary reports whether call is a link in a chain such as
// log.Error().Err(err).Send(), where all that it can keep is in its result.
func (c *checker) buildsOnTemporary(call *ast.CallExpr) bool {
	recv, ok := c.Receiver(call).(*ast.CallExpr)
	return ok && types.Identical(c.TypeOf(recv), c.TypeOf(call))
}

// logsOrFormats reports whether sig is like that of a logger's
// Error(err, msg, keysAndValues...), or of a hook that turns an error into a
// value to log.
func logsOrFormats(sig *types.Signature) bool {
	if sig.Results().Len() == 0 {
		return sig.Variadic() && flow.IsAny(flow.ParamType(sig, sig.Params().Len()))
	}
	return sig.Results().Len() == 1 && flow.IsAny(sig.Results().At(0).Type())
}
