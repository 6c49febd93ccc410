// Package required finds the ways in which code that is marked
// //completeness:required reaches a page read, or SQL that reads one page.
//
// A function reaches whatever it names, whether it calls it or passes it on,
// and whatever its function literals reach. The inside of a page read is not
// searched, since whoever calls it is reported. That is also what exempts the
// fetch function of client.NewRead: only the walker calls it.
package required

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/auditapi/auditapi/tools/lint/internal/clientapi"
	"github.com/auditapi/auditapi/tools/lint/internal/directive"
	"github.com/auditapi/auditapi/tools/lint/internal/flow"
	"github.com/auditapi/auditapi/tools/lint/internal/pageread"
	"github.com/auditapi/auditapi/tools/lint/internal/sqlpage"
)

// Analyzer has the findings as its result.
var Analyzer = &analysis.Analyzer{
	Name:       "completenessrequired",
	Doc:        "find required code that reaches a page read",
	Requires:   []*analysis.Analyzer{flow.Analyzer, directive.Analyzer, pageread.Analyzer, sqlpage.Analyzer},
	FactTypes:  []analysis.Fact{new(reach)},
	ResultType: reflect.TypeFor[[]analysis.Diagnostic](),
	Run:        run,
}

// A reach is the fact that a function leads to a page.
type reach struct {
	Chain []string // what is called, in order, down to the page read or query
	SQL   string   // what is wrong with the query; empty for a page read
}

func (*reach) AFact() {}

// A use is a place where a declaration names something that may lead to a page.
type use struct {
	at     ast.Node
	owner  types.Object
	target types.Object // nil if direct is set
	direct *reach
}

type checker struct {
	*flow.Package
	pass       *analysis.Pass
	directives *directive.Set
	pages      *pageread.Reads
	queries    sqlpage.Faults
	uses       []use
}

func run(pass *analysis.Pass) (any, error) {
	var findings []analysis.Diagnostic
	if clientapi.IsWalker(pass.Pkg) {
		return findings, nil
	}
	c := &checker{Package: flow.Of(pass), pass: pass, directives: directive.Of(pass), pages: pageread.Of(pass), queries: sqlpage.Of(pass)}
	c.collectAll()
	reaches := c.propagate()
	for obj, r := range reaches {
		pass.ExportObjectFact(obj, r)
	}
	for _, u := range c.uses {
		if r := u.leadsTo(reaches); r != nil && u.target != u.owner && c.directives.Required(u.at.Pos()) {
			findings = append(findings, finding(u, r))
		}
	}
	return findings, nil
}

// collectAll collects the uses of every declaration. A page read that the
// package itself never names has no caller here to answer for it.
func (c *checker) collectAll() {
	c.Root.Inspect([]ast.Node{(*ast.FuncDecl)(nil), (*ast.ValueSpec)(nil)}, func(cur inspector.Cursor) bool {
		switch decl := cur.Node().(type) {
		case *ast.FuncDecl:
			if fn := c.Enclosing(cur); fn != nil && (!c.pages.Is(fn) || !c.isUsed(fn.Object)) {
				c.collect(fn.Object, cur)
			}
		case *ast.ValueSpec:
			for i, value := range decl.Values {
				c.collect(c.Defs[decl.Names[i]], cur.Child(value))
			}
		}
		return false
	})
}

func (c *checker) isUsed(fn *types.Func) bool {
	for cur := range c.Root.Preorder((*ast.Ident)(nil)) {
		if id := cur.Node().(*ast.Ident); id.Name == fn.Name() && c.Object(id) == fn {
			return true
		}
	}
	return false
}

// collect adds the uses in the code of owner.
func (c *checker) collect(owner types.Object, code inspector.Cursor) {
	code.Inspect([]ast.Node{(*ast.FuncLit)(nil), (*ast.CallExpr)(nil), (*ast.Ident)(nil)}, func(cur inspector.Cursor) bool {
		switch n := cur.Node().(type) {
		case *ast.FuncLit:
			return !c.pages.Is(c.Enclosing(cur))
		case *ast.CallExpr:
			if fault := c.queries[n]; fault != "" || clientapi.Returns(c.SignatureOf(n), clientapi.IsPage) {
				c.uses = append(c.uses, use{at: n, owner: owner, direct: &reach{[]string{c.CalleeName(n)}, fault}})
			}
		case *ast.Ident:
			if u, ok := c.named(n); ok {
				u.owner = owner
				c.uses = append(c.uses, u)
			}
		}
		return true
	})
}

// named returns the use that id makes of a function, if it may lead to a page.
// One that returns a Page is left out: its calls are known by their type.
func (c *checker) named(id *ast.Ident) (use, bool) {
	obj := c.Uses[id]
	if obj == nil || obj.Type() == nil {
		return use{}, false
	}
	sig, ok := obj.Type().Underlying().(*types.Signature)
	if obj = c.Object(id); !ok || obj == nil || clientapi.Returns(sig, clientapi.IsPage) {
		return use{}, false
	}
	if c.pages.Marked(obj) {
		return use{at: id, direct: &reach{Chain: []string{flow.Name(obj)}}}, true
	}
	if obj.Pkg() == c.pass.Pkg {
		return use{at: id, target: obj}, true
	}
	if r := new(reach); c.pass.ImportObjectFact(obj, r) {
		return use{at: id, direct: r.through(obj)}, true
	}
	return use{}, false
}

func (r *reach) through(fn types.Object) *reach {
	return &reach{append([]string{flow.Name(fn)}, r.Chain...), r.SQL}
}

func (u use) leadsTo(reaches map[types.Object]*reach) *reach {
	if r := reaches[u.target]; r != nil {
		return r.through(u.target)
	}
	return u.direct
}

// propagate returns the reach of each declaration that has one, by as few of
// the package's functions as possible. A use that required code has excused
// leads nowhere, so that its callers need no excuse of their own.
func (c *checker) propagate() map[types.Object]*reach {
	var queue []use
	users := map[types.Object][]use{}
	for _, u := range c.uses {
		if u.direct != nil {
			queue = append(queue, u)
		} else {
			users[u.target] = append(users[u.target], u)
		}
	}
	reaches := map[types.Object]*reach{}
	for ; len(queue) > 0; queue = queue[1:] {
		u := queue[0]
		excused := c.directives.Required(u.at.Pos()) && c.directives.Ignored(u.at.Pos())
		if reaches[u.owner] == nil && !excused {
			reaches[u.owner] = u.leadsTo(reaches)
			queue = append(queue, users[u.owner]...)
		}
	}
	return reaches
}

func finding(u use, r *reach) analysis.Diagnostic {
	chain := strings.Join(r.through(u.owner).Chain, " -> ")
	d := analysis.Diagnostic{Pos: u.at.Pos(), End: u.at.End()}
	if r.SQL != "" {
		d.Category = "sql-paging"
		d.Message = fmt.Sprintf("required code runs SQL that %s (%s): page by key, as in WHERE id > $1 ORDER BY id LIMIT n, "+
			"or claim rows with FOR UPDATE SKIP LOCKED", r.SQL, chain)
		return d
	}
	d.Category = "page-reads"
	d.Message = fmt.Sprintf("required code reaches a page read (%s), so all that lies beyond the page is left out: "+
		"use All, Each or Batches of a CompletenessRead, which client.NewRead makes of any paged service", chain)
	return d
}
