// Package sqlpage finds calls of pgx and database/sql whose SQL reads a page
// that no next page is sure to follow.
package sqlpage

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// Analyzer computes the Faults.
var Analyzer = &analysis.Analyzer{
	Name:       "completenesssqlpage",
	Doc:        "find SQL that pages without a key",
	Requires:   []*analysis.Analyzer{flow.Analyzer},
	FactTypes:  []analysis.Fact{new(runsSQL)},
	ResultType: reflect.TypeFor[Faults](),
	Run:        run,
}

// Faults says of each faulty call what its SQL does, as in "pages by OFFSET, ...".
type Faults map[*ast.CallExpr]string

// Of returns the package's faults. The analyzer must require [Analyzer].
func Of(pass *analysis.Pass) Faults { return pass.ResultOf[Analyzer].(Faults) }

// runsSQL is the fact that a function runs these of its parameters as SQL.
type runsSQL struct{ Params []int }

func (*runsSQL) AFact() {}

func run(pass *analysis.Pass) (any, error) {
	p := flow.Of(pass)
	forwarders, sqlArgs := p.Forwarders(flow.Sink{
		Args: func(call *ast.CallExpr) []int { return sqlParams(pass, p, call) },
		Forwards: func(_ *ast.CallExpr, arg ast.Expr, param *types.Var) bool {
			return p.Object(arg) == param
		},
	})
	for fn, params := range forwarders {
		if fn.Object != nil {
			pass.ExportObjectFact(fn.Object, &runsSQL{params})
		}
	}

	faults := Faults{}
	for _, fn := range p.Funcs {
		queries := map[*ast.CallExpr]query{}
		var all []query
		for _, call := range fn.Calls() {
			for _, arg := range sqlArgs(call) {
				if q := lex(text(p, arg, nil)); q.readsRows() {
					queries[call], all = q, append(all, q)
				}
			}
		}
		for call, q := range queries {
			if fault := q.fault(all); fault != "" {
				faults[call] = fault
			}
		}
	}
	return faults, nil
}

// sqlParams returns the indexes of the arguments of call that may be SQL: the
// strings of a function that belongs to a driver or has a driver's type in its
// signature, as the methods of an interface over a pool and a transaction do.
func sqlParams(pass *analysis.Pass, p *flow.Package, call *ast.CallExpr) (indexes []int) {
	sig := p.SignatureOf(call)
	if sig == nil {
		return nil
	}
	for i := range sig.Params().Len() {
		if flow.IsBasic(sig.Params().At(i).Type(), types.IsString) {
			indexes = append(indexes, i)
		}
	}
	if indexes == nil {
		return nil
	}
	obj := p.Object(call.Fun)
	if obj != nil && isDriver(obj.Pkg()) {
		return indexes
	}
	for _, tuple := range []*types.Tuple{sig.Params(), sig.Results()} {
		for v := range tuple.Variables() {
			if name := flow.TypeName(v.Type()); name != nil && isDriver(name.Pkg()) {
				return indexes
			}
		}
	}
	var fact runsSQL
	if obj != nil {
		pass.ImportObjectFact(obj, &fact)
	}
	return fact.Params
}

func isDriver(pkg *types.Package) bool {
	return pkg != nil && (pkg.Path() == "database/sql" || strings.HasPrefix(pkg.Path()+"/", "github.com/jackc/pgx/"))
}

var numberVerb = regexp.MustCompile(`\$?%(\[\d+\])?d`)

// text returns the SQL that e stands for, with a hole for each part that is not
// constant. A variable stands for all that it is ever given, run together. It
// does not look again into the variables that are being followed.
func text(p *flow.Package, e ast.Expr, following []*types.Var) string {
	if c := p.Types[e].Value; c != nil && c.Kind() == constant.String {
		return constant.StringVal(c)
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.BinaryExpr:
		if e.Op == token.ADD {
			return text(p, e.X, following) + text(p, e.Y, following)
		}
	case *ast.CallExpr:
		if flow.IsFunc(p.Object(e.Fun), "fmt", "Sprintf") {
			format := numberVerb.ReplaceAllLiteralString(text(p, e.Args[0], following), "?")
			return strings.ReplaceAll(format, "%", hole+" ")
		}
	}
	v, ok := p.Object(e).(*types.Var)
	if !ok || v.Kind() != types.LocalVar && v.Kind() != types.PackageVar || len(p.Definitions(v)) == 0 {
		return hole
	}
	if slices.Contains(following, v) {
		return ""
	}
	var parts []string
	for _, def := range p.Definitions(v) {
		parts = append(parts, text(p, def.Value, append(following, v)))
	}
	return strings.Join(parts, "\n")
}
