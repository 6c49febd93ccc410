// Package walk finds hand-written walks: a page's cursor that is fed back to
// fetch the next page, in a loop or by recursion.
//
// A walk is a cycle in the flow of data. From each place that reads a cursor,
// the analysis follows what is made from it through the control-flow graph; it
// is a walk if the same place is reached again with a page that was made from
// it. To show a cursor, to store it, or to read two pages is no cycle.
package walk

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/cfg"

	"github.com/auditapi/auditapi/tools/lint/internal/clientapi"
	"github.com/auditapi/auditapi/tools/lint/internal/flow"
	"github.com/auditapi/auditapi/tools/lint/internal/pageread"
)

// Analyzer has the findings as its result.
var Analyzer = &analysis.Analyzer{
	Name:       "completenesswalk",
	Doc:        "find cursors that are fed back by hand",
	Requires:   []*analysis.Analyzer{flow.Analyzer, pageread.Analyzer},
	FactTypes:  []analysis.Fact{new(pager)},
	ResultType: reflect.TypeFor[[]analysis.Diagnostic](),
	Run:        run,
}

// A pager is the fact that a function does a part of a walk.
type pager struct {
	Cursors uint64 // bit i is set if result i is a page's cursor
	Steps   bool   // it keeps the cursor, and its next call goes on from there
}

func (*pager) AFact() {}

type checker struct {
	*flow.Package
	pass   *analysis.Pass
	pages  *pageread.Reads
	pagers map[*flow.Func]pager
}

func run(pass *analysis.Pass) (any, error) {
	var findings []analysis.Diagnostic
	if clientapi.IsWalker(pass.Pkg) {
		return findings, nil
	}
	c := &checker{flow.Of(pass), pass, pageread.Of(pass), map[*flow.Func]pager{}}
	for grew := true; grew; {
		grew, findings = false, nil
		for _, fn := range c.Funcs {
			walks, p := c.check(fn)
			findings = append(findings, walks...)
			if p != c.pagers[fn] {
				c.pagers[fn], grew = p, true
			}
		}
	}
	for fn, p := range c.pagers {
		if fn.Object != nil {
			pass.ExportObjectFact(fn.Object, &p)
		}
	}
	return findings, nil
}

// check returns the walks in fn, one for each loop, and the part that fn can
// play in the walks of its callers.
func (c *checker) check(fn *flow.Func) (findings []analysis.Diagnostic, p pager) {
	p = c.pagers[fn]
	reported := map[ast.Stmt]bool{}
	report := func(at inspector.Cursor, what string) {
		if loop := fn.Loop(at); !reported[loop] {
			reported[loop] = true
			findings = append(findings, analysis.Diagnostic{
				Pos: at.Node().Pos(), End: at.Node().End(), Category: "hand-written-walks",
				Message: fmt.Sprintf("hand-written walk: %s, and nothing proves that the pages add up to the whole set: "+
					"use All, Each or Batches of a CompletenessRead, which client.NewRead makes of any paged service", what),
			})
		}
	}
	fn.Inspect([]ast.Node{(*ast.FuncLit)(nil), (*ast.SelectorExpr)(nil), (*ast.CallExpr)(nil)}, func(cur inspector.Cursor) bool {
		src := source{expr: cur.Node().(ast.Expr), results: 1}
		switch n := src.expr.(type) {
		case *ast.FuncLit:
			if cur != fn.Cursor && cur.ParentEdgeKind() == edge.CallExpr_Args && c.pagers[c.Body(n)].Steps && c.repeats(fn, cur, n) {
				report(cur, "this function goes on from its last cursor each time round the loop")
			}
			return cur == fn.Cursor
		case *ast.SelectorExpr:
			if !c.isCursor(n) {
				return true
			}
		case *ast.CallExpr:
			callee := c.pagerOf(n)
			if callee.Steps && c.repeats(fn, cur, c.holder(n)) {
				report(cur, c.CalleeName(n)+" goes on from its last cursor each time round the loop")
			} else if place, ok := c.Place(c.Receiver(n)); ok && callee.Steps && place.Root.Kind() == types.RecvVar {
				p.Steps = true
			}
			if src.results = callee.Cursors; src.results == 0 {
				return true
			}
		}
		src.loop = fn.Loop(cur)
		t := c.trace(fn, src, false)
		p.Cursors |= t.returned
		if t.cycle {
			report(cur, "this cursor is fed back to fetch the next page")
		} else if c.trace(fn, src, true).cycle {
			p.Steps = true
		}
		return true
	})
	return findings, p
}

// isCursor reports whether sel is the NextCursor of a Page, or could be the
// cursor in the answer of a marked function.
func (c *checker) isCursor(sel *ast.SelectorExpr) bool {
	s := c.Selections[sel]
	if s == nil {
		return false
	}
	if !c.pages.IsAnswer(s.Recv()) {
		return clientapi.IsNextCursor(s.Obj())
	}
	getter, _ := s.Type().(*types.Signature)
	return clientapi.IsNextCursor(s.Obj()) || canBeCursor(s.Type()) || clientapi.Returns(getter, canBeCursor)
}

func canBeCursor(t types.Type) bool {
	if ptr, ok := t.Underlying().(*types.Pointer); ok {
		t = ptr.Elem()
	}
	return flow.IsBasic(t, types.IsString|types.IsInteger)
}

func (c *checker) pagerOf(call *ast.CallExpr) (p pager) {
	sig := c.SignatureOf(call)
	if sig == nil {
		return p
	}
	if fn, ok := c.Object(call.Fun).(*types.Func); ok && fn.Pkg() != c.pass.Pkg {
		c.pass.ImportObjectFact(fn, &p)
	} else if len(c.pagers) > 0 {
		p = c.pagers[c.Body(call.Fun)]
	}
	if c.pages.CallsMarked(call) {
		for i := range sig.Results().Len() {
			if canBeCursor(sig.Results().At(i).Type()) {
				p.Cursors |= 1 << i
			}
		}
	}
	return p
}

// holder returns the part of call that keeps the callee's cursor: the receiver
// or closure or, for a plain function, the arguments.
func (c *checker) holder(call *ast.CallExpr) ast.Node {
	if fn := c.Body(call.Fun); c.Receiver(call) == nil && fn != nil && fn.Object != nil {
		return call
	}
	return call.Fun
}

// repeats reports whether the code at cur runs again and again in a loop, with
// a holder of the cursor that is the same each time.
func (c *checker) repeats(fn *flow.Func, cur inspector.Cursor, holder ast.Node) bool {
	pos, loop := cur.Node().Pos(), fn.Loop(cur)
	if loop == nil || !fn.Reaches(pos, pos, func(b *cfg.Block) bool { return flow.Leaves(b, loop) }) {
		return false
	}
	return !slices.ContainsFunc(slices.Collect(c.Mentions(holder)), func(v *types.Var) bool {
		forStmt, _ := loop.(*ast.ForStmt)
		once := forStmt != nil && forStmt.Init != nil && flow.Within(v.Pos(), forStmt.Init) && !flow.IsBasic(v.Type(), types.IsInteger)
		return flow.Within(v.Pos(), loop) && !flow.Within(v.Pos(), holder) && !once
	})
}
