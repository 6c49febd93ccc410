// Package flow is the view of a package that the rules share: its functions
// with their control-flow graphs, the places that they assign, and where a
// value may have come from.
//
// The rules work on syntax and go/cfg rather than on SSA. They use facts, so
// they run on every dependency, where building SSA would cost more than all of
// go vet; and in syntax a captured variable, a named result and a field are
// assigned just as a local is.
package flow

import (
	"go/ast"
	"go/types"
	"reflect"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/ctrlflow"
	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

// Analyzer computes the *Package.
var Analyzer = &analysis.Analyzer{
	Name:       "completenessflow",
	Doc:        "index the functions and assignments of a package",
	Requires:   []*analysis.Analyzer{inspect.Analyzer, ctrlflow.Analyzer},
	ResultType: reflect.TypeFor[*Package](),
	Run:        run,
}

// A Package is safe for use by several analyzers at once.
type Package struct {
	*types.Info
	Root  inspector.Cursor
	Funcs []*Func // declarations that have a body, and literals, in source order

	byNode      map[ast.Node]*Func
	byObject    map[types.Object]*Func
	definitions func() map[*types.Var][]Definition
}

// Of returns the package under analysis. The analyzer must require [Analyzer].
func Of(pass *analysis.Pass) *Package { return pass.ResultOf[Analyzer].(*Package) }

func run(pass *analysis.Pass) (any, error) {
	cfgs := pass.ResultOf[ctrlflow.Analyzer].(*ctrlflow.CFGs)
	p := &Package{
		Info:     pass.TypesInfo,
		Root:     pass.ResultOf[inspect.Analyzer].(*inspector.Inspector).Root(),
		byNode:   map[ast.Node]*Func{},
		byObject: map[types.Object]*Func{},
	}
	p.definitions = sync.OnceValue(p.indexDefinitions)
	for cur := range p.Root.Preorder((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		fn := &Func{Cursor: cur, Outer: p.Enclosing(cur.Parent())}
		switch n := cur.Node().(type) {
		case *ast.FuncDecl:
			fn.Object = p.Defs[n.Name].(*types.Func)
			fn.Signature, fn.Type, fn.CFG = fn.Object.Signature(), n.Type, cfgs.FuncDecl(n)
		case *ast.FuncLit:
			fn.Signature, fn.Type, fn.CFG = p.TypeOf(n).(*types.Signature), n.Type, cfgs.FuncLit(n)
		}
		if fn.CFG == nil {
			continue
		}
		p.Funcs = append(p.Funcs, fn)
		p.byNode[cur.Node()] = fn
		if fn.Object != nil {
			p.byObject[fn.Object] = fn
		}
	}
	return p, nil
}

// Enclosing returns the innermost function at or around cur, or nil.
func (p *Package) Enclosing(cur inspector.Cursor) *Func {
	for c := range cur.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		return p.byNode[c.Node()]
	}
	return nil
}

// Object returns the function, method or variable that e names, or nil. For an
// instance of a generic it returns the origin, which is where facts are kept.
func (p *Package) Object(e ast.Expr) types.Object {
	switch obj := typeutil.Callee(p.Info, &ast.CallExpr{Fun: e}).(type) {
	case *types.Func:
		return obj.Origin()
	case *types.Var:
		return obj.Origin()
	}
	return nil
}

// Resolve follows a variable that is only ever given one value to that value.
// It returns any other expression as it is, less parentheses.
func (p *Package) Resolve(e ast.Expr) ast.Expr {
	e = ast.Unparen(e)
	if v, ok := p.Object(e).(*types.Var); ok && (v.Kind() == types.LocalVar || v.Kind() == types.PackageVar) {
		if defs := p.Definitions(v); len(defs) == 1 && defs[0].Loop == nil {
			return ast.Unparen(defs[0].Value)
		}
	}
	return e
}

// Body returns the function of this package that e stands for, or nil.
func (p *Package) Body(e ast.Expr) *Func {
	e = p.Resolve(e)
	if lit, ok := e.(*ast.FuncLit); ok {
		return p.byNode[lit]
	}
	return p.byObject[p.Object(e)]
}

// Declaration returns the function of this package that declares fn, or nil.
func (p *Package) Declaration(fn *types.Func) *Func { return p.byObject[fn.Origin()] }

// SignatureOf returns the signature of the function that call calls, or nil if
// call is a conversion or calls a built-in.
func (p *Package) SignatureOf(call *ast.CallExpr) *types.Signature {
	if tv := p.Types[call.Fun]; tv.IsValue() && tv.Type != nil {
		sig, _ := tv.Type.Underlying().(*types.Signature)
		return sig
	}
	return nil
}

// Operands returns the receiver of call, if it has one, and then its arguments.
func (p *Package) Operands(call *ast.CallExpr) []ast.Expr {
	if recv := p.Receiver(call); recv != nil {
		return append([]ast.Expr{recv}, call.Args...)
	}
	return call.Args
}

// Receiver returns the x of a call x.f(...), or nil.
func (p *Package) Receiver(call *ast.CallExpr) ast.Expr {
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		if s := p.Selections[sel]; s != nil && s.Kind() != types.MethodExpr {
			return sel.X
		}
	}
	return nil
}
