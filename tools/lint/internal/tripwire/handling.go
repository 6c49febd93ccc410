package tripwire

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// A handling is the fact of what a function does when its error parameter is
// not nil. The zero value, which is assumed of a function that cannot be seen,
// is that it takes charge of the error and returns.
type handling struct {
	Stops   bool  // it does not return
	Drops   bool  // it at most logs, tests or wraps the error
	Returns value // its last result, if that is always zero or always nonzero
}

func (*handling) AFact() {}

func (c *checker) exportHandlings() {
	for _, fn := range c.Funcs {
		if fn.Object != nil && fn.Object.Exported() {
			if h := c.summarize(fn); h != (handling{}) {
				c.pass.ExportObjectFact(fn.Object, &h)
			}
		}
	}
}

func (c *checker) summarize(fn *flow.Func) handling {
	h, ok := c.handlings[fn]
	if ok {
		return h
	}
	params := slices.Collect(fn.Signature.Params().Variables())
	i := slices.IndexFunc(params, func(v *types.Var) bool { return flow.IsError(v.Type()) })
	if i < 0 {
		return h
	}
	c.handlings[fn] = handling{Drops: true} // a recursive call adds nothing
	w := c.walkFailure(fn, nil, params[i])
	h = handling{Stops: len(w.exits) == 0, Drops: !w.handed}
	if last := fn.Signature.Results().Len() - 1; last >= 0 && !h.Stops {
		h.Returns = w.exits[0].results[last]
		if h.Returns > nonzero || slices.ContainsFunc(w.exits, func(e exit) bool { return e.results[last] != h.Returns }) {
			h.Returns = unknown
		}
	}
	c.handlings[fn] = h
	return h
}

// handlingOf returns what a call does with the failure, which is among args or
// is its receiver.
func (c *checker) handlingOf(call *ast.CallExpr, sig *types.Signature, args []value) (h handling) {
	obj := c.Object(call.Fun)
	if flow.IsFunc(obj, "errors") || flow.IsFunc(obj, "fmt") || flow.IsFunc(obj, "log/slog") {
		return handling{Drops: true}
	}
	asError := false
	for i, v := range args {
		asError = asError || v == failure && flow.IsError(flow.ParamType(sig, i))
	}
	if !asError {
		// The failure goes as text or as an any. A call that can fail is taken
		// to store or send it, and any other to log or format it.
		return handling{Drops: !flow.Fails(sig) || !slices.Contains(args, failure)}
	}
	if fn := c.Body(call.Fun); fn != nil {
		return c.summarize(fn)
	}
	if fn, ok := obj.(*types.Func); ok {
		c.pass.ImportObjectFact(fn, &h)
	}
	return h
}
