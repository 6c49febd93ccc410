// Package directive reads the //completeness: comments of a package.
package directive

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// Analyzer computes the *Set.
var Analyzer = &analysis.Analyzer{
	Name:       "completenessdirective",
	Doc:        "read //completeness: directives",
	Requires:   []*analysis.Analyzer{flow.Analyzer},
	ResultType: reflect.TypeFor[*Set](),
	Run:        run,
}

const (
	prefix   = "//completeness:"
	required = prefix + "required"
	page     = prefix + "page"
	ignore   = prefix + "ignore"
)

// A Set holds the directives of a package.
type Set struct {
	Pages []types.Object // the functions, methods and fields that are marked as page reads

	fset       *token.FileSet
	everything bool // the package is required
	required   []ast.Node
	ignores    map[line]*ast.Comment // by the line that each covers
	faults     []analysis.Diagnostic
}

type line struct {
	file   *token.File
	number int
}

// Of returns the package's directives. The analyzer must require [Analyzer].
func Of(pass *analysis.Pass) *Set { return pass.ResultOf[Analyzer].(*Set) }

func run(pass *analysis.Pass) (any, error) {
	s := &Set{fset: pass.Fset, ignores: map[line]*ast.Comment{}}
	for _, file := range pass.Files {
		for _, group := range file.Comments {
			for _, c := range group.List {
				if word, _ := split(c.Text); word == required || word == page || word == ignore {
					s.add(pass, file, group, c)
				} else if fault, ok := misspelling(c); ok {
					s.faults = append(s.faults, fault)
				}
			}
		}
	}
	return s, nil
}

func (s *Set) add(pass *analysis.Pass, file *ast.File, group *ast.CommentGroup, c *ast.Comment) {
	word, reason := split(c.Text)
	owner := documented(file, group)
	decl, isFunc := owner.(*ast.FuncDecl)
	field, isField := owner.(*ast.Field)
	switch {
	case word == ignore && reason == "":
		s.faults = append(s.faults, fault(c, "%s needs a reason: say why a partial read does no harm here", ignore))
	case word == ignore:
		covered := s.covered(file, group, c)
		if s.ignores[covered] != nil {
			s.faults = append(s.faults, fault(c, "this line already has a %s: split it, so that each finding has its own", ignore))
			return
		}
		s.ignores[covered] = c
	case word == required && isFunc:
		s.required = append(s.required, decl)
	case word == required && group.End() < file.Package && flow.InTestFile(s.fset, c.Pos()):
		s.required = append(s.required, file)
	case word == required && group.End() < file.Package:
		s.everything = true
	case word == required:
		s.faults = append(s.faults, fault(c, "%s has no effect here: put it in the doc comment of a function, or above the package clause", required))
	case isFunc:
		s.Pages = append(s.Pages, pass.TypesInfo.Defs[decl.Name])
	case isField && len(field.Names) == 1 && isSignature(pass.TypesInfo.Defs[field.Names[0]]):
		s.Pages = append(s.Pages, pass.TypesInfo.Defs[field.Names[0]])
	default:
		s.faults = append(s.faults, fault(c, "%s has no effect here: put it in the doc comment of a function, an interface method or a field of function type", page))
	}
}

func isSignature(obj types.Object) bool {
	_, ok := obj.Type().Underlying().(*types.Signature)
	return ok
}

// documented returns the function or field that group belongs to, or nil.
func documented(file *ast.File, group *ast.CommentGroup) ast.Node {
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.FuncDecl:
			if n.Doc == group {
				return n
			}
		case *ast.Field:
			if n.Doc == group || n.Comment == group {
				return n
			}
		}
	}
	return nil
}

// covered returns the line that an ignore directive speaks of: its own if it
// follows code, and otherwise the one after its group of comments.
func (s *Set) covered(file *ast.File, group *ast.CommentGroup, c *ast.Comment) line {
	own := s.line(c.Pos())
	start := own.file.LineStart(own.number)
	for n := range ast.Preorder(file) {
		if start <= n.Pos() && n.Pos() < c.Pos() || start < n.End() && n.End() <= c.Pos() {
			return own
		}
	}
	return line{own.file, s.line(group.End()).number + 1}
}

func (s *Set) line(pos token.Pos) line {
	return line{s.fset.File(pos), s.fset.PositionFor(pos, false).Line}
}

// Required reports whether the code at pos must read whole sets. A package's
// mark does not extend to its tests.
func (s *Set) Required(pos token.Pos) bool {
	return s.everything && !flow.InTestFile(s.fset, pos) ||
		slices.ContainsFunc(s.required, func(n ast.Node) bool { return flow.Within(pos, n) })
}

// Ignored reports whether an ignore directive covers pos.
func (s *Set) Ignored(pos token.Pos) bool { return s.ignores[s.line(pos)] != nil }

// Apply removes from findings the first one that each ignore directive covers,
// and adds one for each directive that is faulty or idle. The result is in
// source order.
func (s *Set) Apply(findings []analysis.Diagnostic) []analysis.Diagnostic {
	byPosition := func(a, b analysis.Diagnostic) int { return cmp.Compare(a.Pos, b.Pos) }
	kept := slices.Clone(s.faults)
	spent := map[*ast.Comment]bool{}
	for _, d := range slices.SortedStableFunc(slices.Values(findings), byPosition) {
		if c := s.ignores[s.line(d.Pos)]; c != nil && !spent[c] {
			spent[c] = true
			continue
		}
		kept = append(kept, d)
	}
	for _, c := range s.ignores {
		if !spent[c] {
			kept = append(kept, replace(fault(c, "%s silences nothing: remove it", ignore), "Remove the directive", ""))
		}
	}
	slices.SortStableFunc(kept, byPosition)
	return kept
}

// split cuts text into its first word and the rest, less any further comment.
func split(text string) (word, rest string) {
	i := strings.IndexAny(text, " \t")
	if i < 0 {
		return text, ""
	}
	rest, _, _ = strings.Cut(text[i:], " // ")
	return text[:i], strings.TrimSpace(rest)
}

func fault(c *ast.Comment, format string, args ...any) analysis.Diagnostic {
	return analysis.Diagnostic{Pos: c.Pos(), End: c.End(), Category: "directives", Message: fmt.Sprintf(format, args...)}
}

// replace adds to d a fix that puts text in place of all that d points at.
func replace(d analysis.Diagnostic, message, text string) analysis.Diagnostic {
	d.SuggestedFixes = []analysis.SuggestedFix{{
		Message:   message,
		TextEdits: []analysis.TextEdit{{Pos: d.Pos, End: d.End, NewText: []byte(text)}},
	}}
	return d
}
