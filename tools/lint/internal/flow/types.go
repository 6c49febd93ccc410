package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

var errorType = types.Universe.Lookup("error").Type()

// IsError reports whether t is the type error.
func IsError(t types.Type) bool { return t != nil && types.Identical(t, errorType) }

// ImplementsError reports whether a value of type t is an error.
func ImplementsError(t types.Type) bool {
	return t != nil && types.Implements(t, errorType.Underlying().(*types.Interface))
}

// Fails reports whether the last result of sig, which may be nil, is an error.
func Fails(sig *types.Signature) bool {
	return sig != nil && sig.Results().Len() > 0 && IsError(sig.Results().At(sig.Results().Len()-1).Type())
}

// IsAny reports whether t is an interface without methods.
func IsAny(t types.Type) bool {
	iface, ok := t.Underlying().(*types.Interface)
	return ok && iface.Empty()
}

// IsBasic reports whether the underlying type of t has one of the properties.
func IsBasic(t types.Type, info types.BasicInfo) bool {
	if t == nil {
		return false
	}
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

// TypeName returns the declaration of t or of what t points to, or nil if that
// is not a defined type of some package.
func TypeName(t types.Type) *types.TypeName {
	if ptr, ok := types.Unalias(t).(*types.Pointer); ok {
		t = ptr.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		return named.Obj()
	}
	return nil
}

// IsNamed reports whether t is, or points to, one of the types of a package.
func IsNamed(t types.Type, pkg string, names ...string) bool {
	name := TypeName(t)
	return name != nil && name.Pkg().Path() == pkg && slices.Contains(names, name.Name())
}

// IsFunc reports whether obj is one of the functions or methods of a package.
// With no names, any of them will do.
func IsFunc(obj types.Object, pkg string, names ...string) bool {
	fn, ok := obj.(*types.Func)
	return ok && fn.Pkg() != nil && fn.Pkg().Path() == pkg && (len(names) == 0 || slices.Contains(names, fn.Name()))
}

// ParamType returns the type of the parameter that takes argument i.
func ParamType(sig *types.Signature, i int) types.Type {
	last := sig.Params().Len() - 1
	t := sig.Params().At(min(i, last)).Type()
	if slice, ok := t.(*types.Slice); ok && sig.Variadic() && i >= last {
		return slice.Elem()
	}
	return t
}

// Name returns a short name for obj, as in pkg.Func or Type.Method.
func Name(obj types.Object) string {
	if fn, ok := obj.(*types.Func); ok && fn.Signature().Recv() != nil {
		if recv := TypeName(fn.Signature().Recv().Type()); recv != nil {
			return recv.Name() + "." + fn.Name()
		}
	}
	if obj.Pkg() != nil && obj.Parent() == obj.Pkg().Scope() {
		return obj.Pkg().Name() + "." + obj.Name()
	}
	return obj.Name()
}

// CalleeName returns a short name for what call calls.
func (p *Package) CalleeName(call *ast.CallExpr) string {
	if obj := p.Object(call.Fun); obj != nil {
		return Name(obj)
	}
	return "a function value"
}

// InTestFile reports whether pos is in a _test.go file.
func InTestFile(fset *token.FileSet, pos token.Pos) bool {
	return strings.HasSuffix(fset.File(pos).Name(), "_test.go")
}

// IsTest reports whether f is test code: it is in a test file, or it or a
// function around it takes a testing.TB.
func (f *Func) IsTest(fset *token.FileSet) bool {
	for v := range f.Signature.Params().Variables() {
		if IsNamed(v.Type(), "testing", "T", "B", "F", "TB") {
			return true
		}
	}
	return InTestFile(fset, f.Node().Pos()) || f.Outer != nil && f.Outer.IsTest(fset)
}
