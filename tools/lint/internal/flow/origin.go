package flow

import (
	"go/ast"
	"go/types"
	"iter"
	"slices"
)

// A Definition is one of the values that a package gives a variable or field.
type Definition struct {
	Value ast.Expr       // the right side, which may yield several values; or what Loop ranges over
	Loop  *ast.RangeStmt // set for a range variable
}

// Definitions returns every value that the package gives v, in source order.
func (p *Package) Definitions(v *types.Var) []Definition { return p.definitions()[v] }

func (p *Package) indexDefinitions() map[*types.Var][]Definition {
	defs := map[*types.Var][]Definition{}
	define := func(target ast.Expr, def Definition) {
		if sel, ok := target.(*ast.SelectorExpr); ok {
			target = sel.Sel
		}
		if id, ok := target.(*ast.Ident); ok {
			if v, ok := p.ObjectOf(id).(*types.Var); ok {
				defs[v.Origin()] = append(defs[v.Origin()], def)
			}
		}
	}
	for cur := range p.Root.Preorder((*ast.AssignStmt)(nil), (*ast.ValueSpec)(nil), (*ast.RangeStmt)(nil), (*ast.KeyValueExpr)(nil)) {
		switch n := cur.Node().(type) {
		case *ast.RangeStmt:
			define(n.Key, Definition{n.X, n})
			define(n.Value, Definition{n.X, n})
		case *ast.KeyValueExpr:
			if v, ok := p.Object(n.Key).(*types.Var); ok && v.IsField() {
				define(n.Key, Definition{Value: n.Value})
			}
		default:
			if left, right := Assignment(n); len(right) > 0 {
				for i, target := range left {
					define(target, Definition{Value: right[min(i, len(right)-1)]})
				}
			}
		}
	}
	return defs
}

// Sources yields the variables that e may be computed from: those that it
// mentions and, through local variables, those that their definitions mention.
func (p *Package) Sources(e ast.Expr) iter.Seq[*types.Var] {
	return func(yield func(*types.Var) bool) {
		seen := map[*types.Var]bool{}
		for queue := []ast.Expr{e}; len(queue) > 0; queue = queue[1:] {
			for v := range p.Mentions(queue[0]) {
				if seen[v] {
					continue
				}
				seen[v] = true
				if !yield(v) {
					return
				}
				if v.Kind() == types.LocalVar {
					for _, def := range p.Definitions(v) {
						queue = append(queue, def.Value)
					}
				}
			}
		}
	}
}

// Sentinels returns the error variables from outside fn that it returns.
func (p *Package) Sentinels(fn *Func) (sentinels []*types.Var) {
	for cur := range fn.Preorder((*ast.ReturnStmt)(nil)) {
		for _, e := range cur.Node().(*ast.ReturnStmt).Results {
			if v, ok := p.Object(e).(*types.Var); ok && ImplementsError(v.Type()) && !v.IsField() && !fn.Declares(v) && len(p.Definitions(v)) <= 1 {
				sentinels = append(sentinels, v)
			}
		}
	}
	return sentinels
}

// A Sink is a kind of argument that a rule looks for, such as a query's SQL.
type Sink struct {
	// Args returns the indexes of the arguments of call that are known to be of
	// this kind, whether from the callee's type or from a fact.
	Args func(call *ast.CallExpr) []int
	// Forwards reports whether arg hands on the parameter.
	Forwards func(call *ast.CallExpr, arg ast.Expr, param *types.Var) bool
}

// Forwarders returns, for each function that hands parameters on to the sink
// directly or through other functions of the package, their indexes. The
// second result is sink.Args extended with calls of those functions.
func (p *Package) Forwarders(sink Sink) (map[*Func][]int, func(*ast.CallExpr) []ast.Expr) {
	params := map[*Func][]int{}
	sunk := func(call *ast.CallExpr) (args []ast.Expr) {
		indexes := sink.Args(call)
		if indexes == nil && len(params) > 0 {
			indexes = params[p.Body(call.Fun)]
		}
		for _, i := range indexes {
			if i < len(call.Args) {
				args = append(args, call.Args[i])
			}
		}
		return args
	}
	for grew := true; grew; {
		grew = false
		for cur := range p.Root.Preorder((*ast.CallExpr)(nil)) {
			call := cur.Node().(*ast.CallExpr)
			for _, arg := range sunk(call) {
				for fn := p.Enclosing(cur); fn != nil; fn = fn.Outer {
					for i := range fn.Signature.Params().Len() {
						if !slices.Contains(params[fn], i) && sink.Forwards(call, arg, fn.Signature.Params().At(i)) {
							params[fn], grew = append(params[fn], i), true
						}
					}
				}
			}
		}
	}
	return params, sunk
}
