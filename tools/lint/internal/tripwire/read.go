package tripwire

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/auditapi/auditapi/tools/lint/internal/clientapi"
	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// A read is a call of a tripwire, or a receive of its error.
type read struct {
	wire
	inspector.Cursor
	expr      ast.Expr
	name      string       // for a message
	results   []types.Type // the error is last
	callbacks []*flow.Func // the functions that it runs, which may collect items
}

// beside returns the value of result i when the read has failed.
func (r *read) beside(i int) value {
	switch t := r.results[i]; {
	case i == len(r.results)-1:
		return failure
	case clientapi.IsPosition(t): // is for use after a failure
		return unknown
	case clientapi.IsComplete(t), r.Void&(1<<i) != 0:
		return void
	}
	return partial
}

// read returns nil unless call is a tripwire.
func (c *checker) read(call *ast.CallExpr) *read {
	if !flow.Fails(c.SignatureOf(call)) {
		return nil
	}
	tasks := call.Args
	if group, ok := c.group(call, "Wait"); ok {
		tasks = c.tasks(group)
	}
	w := c.wire(call.Fun, nil)
	var callbacks []*flow.Func
	for _, task := range tasks {
		if _, ok := c.TypeOf(task).Underlying().(*types.Signature); !ok {
			continue
		}
		if fn := c.Body(task); fn != nil {
			callbacks = append(callbacks, fn)
		}
		// A function that takes a tripwire and returns an error, as one that
		// retries or opens a transaction does, is taken to pass it on.
		if inner := c.wire(task, nil); w == nil && inner != nil {
			w = &wire{Read: inner.Read}
		}
	}
	if w == nil {
		return nil
	}
	r := &read{wire: *w, expr: call, name: c.CalleeName(call), callbacks: callbacks}
	for v := range c.SignatureOf(call).Results().Variables() {
		r.results = append(r.results, v.Type())
	}
	return r
}

// wire returns nil unless the function value e is a tripwire. It does not look
// again into the variables that are being followed.
func (c *checker) wire(e ast.Expr, following []*types.Var) *wire {
	obj := c.Object(e)
	if w := c.declaredWire(obj); w != nil {
		return w
	}
	if _, isVar := obj.(*types.Var); !isVar {
		if w := c.helper(c.Body(e)); w != nil {
			return w
		}
	}
	sig, _ := c.TypeOf(e).Underlying().(*types.Signature)
	if !flow.Fails(sig) {
		return nil
	}
	if clientapi.Returns(sig, clientapi.IsComplete) {
		return &wire{Read: anyRead, Void: allResults}
	}
	if maker, ok := ast.Unparen(e).(*ast.CallExpr); ok { // as sync.OnceValues wraps a function
		for _, arg := range maker.Args {
			if w := c.wire(arg, following); w != nil {
				return &wire{Read: w.Read}
			}
		}
	}
	switch obj := obj.(type) {
	case *types.Var:
		if slices.Contains(following, obj) {
			return nil
		}
		for _, def := range c.Definitions(obj) {
			if w := c.wire(def.Value, append(following, obj)); w != nil {
				return w
			}
		}
	case *types.Func:
		return c.interfaceWire(obj)
	}
	return nil
}

// declaredWire returns what is known of a function of another package.
func (c *checker) declaredWire(obj types.Object) *wire {
	if clientapi.IsFinisher(obj) {
		return &wire{Read: flow.Name(obj), Void: allResults}
	}
	if fn, ok := obj.(*types.Func); ok {
		if w := new(wire); c.pass.ImportObjectFact(fn, w) {
			return w
		}
	}
	return nil
}

// interfaceWire returns non-nil if method belongs to an interface of this
// module, and a type that the package uses implements it with a tripwire.
// Interfaces from elsewhere, such as io.Closer, have too many implementations.
func (c *checker) interfaceWire(method *types.Func) *wire {
	recv := method.Signature().Recv()
	if recv == nil || !types.IsInterface(recv.Type()) || !c.inModule(method.Pkg()) {
		return nil
	}
	for _, t := range c.usedTypes() {
		found, _, _ := types.LookupFieldOrMethod(t, true, method.Pkg(), method.Name())
		impl, ok := found.(*types.Func)
		if !ok || !types.Identical(impl.Type(), method.Type()) {
			continue
		}
		w := c.declaredWire(impl.Origin())
		if w == nil {
			w = c.helper(c.Declaration(impl))
		}
		if w != nil && types.Implements(types.NewPointer(t), recv.Type().Underlying().(*types.Interface)) {
			return w
		}
	}
	return nil
}

func (c *checker) inModule(pkg *types.Package) bool {
	return pkg == c.pass.Pkg || pkg != nil && c.pass.Module != nil && strings.HasPrefix(pkg.Path()+"/", c.pass.Module.Path+"/")
}

// listTypes returns the concrete types with methods that the package has values
// of, in order of first use.
func (c *checker) listTypes() (list []types.Type) {
	seen := map[types.Type]bool{}
	for cur := range c.Root.Preorder((*ast.Ident)(nil), (*ast.CallExpr)(nil)) {
		t := types.Unalias(c.TypeOf(cur.Node().(ast.Expr)))
		if ptr, ok := t.(*types.Pointer); ok {
			t = types.Unalias(ptr.Elem())
		}
		if named, ok := t.(*types.Named); ok && named.NumMethods() > 0 && !seen[t] {
			seen[t], list = true, append(list, t)
		}
	}
	return list
}
