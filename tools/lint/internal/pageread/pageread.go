// Package pageread says which functions read one page: those that return the
// client's Page, and those that are marked //completeness:page.
package pageread

import (
	"go/ast"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/analysis"

	"github.com/auditapi/auditapi/tools/lint/internal/clientapi"
	"github.com/auditapi/auditapi/tools/lint/internal/directive"
	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// Analyzer computes the *Reads.
var Analyzer = &analysis.Analyzer{
	Name:       "completenesspageread",
	Doc:        "find the functions that read one page",
	Requires:   []*analysis.Analyzer{flow.Analyzer, directive.Analyzer},
	FactTypes:  []analysis.Fact{new(marked)},
	ResultType: reflect.TypeFor[*Reads](),
	Run:        run,
}

// marked is the fact that a function or field has the directive.
type marked struct{}

func (*marked) AFact() {}

// Reads knows the page reads that a package can see.
type Reads struct {
	pkg     *flow.Package
	marked  map[types.Object]bool
	answers map[*types.TypeName]bool // the defined types that marked functions return
}

// Of returns the package's page reads. The analyzer must require [Analyzer].
func Of(pass *analysis.Pass) *Reads { return pass.ResultOf[Analyzer].(*Reads) }

func run(pass *analysis.Pass) (any, error) {
	for _, obj := range directive.Of(pass).Pages {
		pass.ExportObjectFact(obj, new(marked))
	}
	r := &Reads{flow.Of(pass), map[types.Object]bool{}, map[*types.TypeName]bool{}}
	for _, fact := range pass.AllObjectFacts() {
		r.marked[fact.Object] = true
		for v := range fact.Object.Type().Underlying().(*types.Signature).Results().Variables() {
			if name := flow.TypeName(v.Type()); name != nil {
				r.answers[name] = true
			}
		}
	}
	return r, nil
}

// Marked reports whether obj is marked as a page read.
func (r *Reads) Marked(obj types.Object) bool { return r.marked[obj] }

// CallsMarked reports whether call is of a function that is marked.
func (r *Reads) CallsMarked(call *ast.CallExpr) bool {
	return len(r.marked) > 0 && (r.marked[r.pkg.Object(call.Fun)] || r.marked[r.pkg.Object(r.pkg.Resolve(call.Fun))])
}

// IsAnswer reports whether t is, or points to, a type that a marked function returns.
func (r *Reads) IsAnswer(t types.Type) bool { return r.answers[flow.TypeName(t)] }

// Is reports whether fn is a page read.
func (r *Reads) Is(fn *flow.Func) bool {
	return fn.Object != nil && r.marked[fn.Object] || clientapi.Returns(fn.Signature, clientapi.IsPage)
}
