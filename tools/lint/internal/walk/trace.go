package walk

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/cfg"

	"github.com/auditapi/auditapi/tools/lint/internal/clientapi"
	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// A source is an expression that gives a cursor.
type source struct {
	expr    ast.Expr // a selector, or a call
	loop    ast.Stmt // the innermost loop around it, or nil
	results uint64   // bit i is set if its value i is the cursor
}

// A trace follows the cursor of one source through one function.
type trace struct {
	*checker
	fn  *flow.Func
	src source

	cycle    bool   // the source was reached again by way of its own cursor
	returned uint64 // bit i is set if result i can be the cursor
}

// carriers are the places that may hold something made from the cursor.
type carriers map[flow.Place]bool

// trace follows src to a fixed point. If again is set, the function is taken to
// be called once more after it returns, with all that outlives a call.
func (c *checker) trace(fn *flow.Func, src source, again bool) *trace {
	t := &trace{checker: c, fn: fn, src: src}
	entry := fn.CFG.Blocks[0]
	before := map[*cfg.Block]carriers{entry: {}}
	for queue := []*cfg.Block{entry}; len(queue) > 0; queue = queue[1:] {
		b := queue[0]
		held := maps.Clone(before[b])
		if loop, ok := b.Stmt.(*ast.RangeStmt); ok && b.Kind == cfg.KindRangeBody {
			_, isChan := t.TypeOf(loop.X).Underlying().(*types.Chan)
			t.store(held, loop.Key, isChan && t.carries(held, loop.X))
			t.store(held, loop.Value, false)
		}
		for _, n := range b.Nodes {
			t.exec(held, n)
		}
		next := b.Succs
		if again && b.Return() != nil {
			maps.DeleteFunc(held, func(p flow.Place, _ bool) bool { return !t.outlives(p) })
			next = []*cfg.Block{entry}
		}
		for _, succ := range next {
			known, visited := before[succ]
			merged := carriers{}
			maps.Copy(merged, known)
			maps.Copy(merged, held)
			if !visited || len(merged) > len(known) {
				before[succ], queue = merged, append(queue, succ)
			}
		}
	}
	return t
}

func (t *trace) outlives(p flow.Place) bool {
	_, isPointer := p.Root.Type().Underlying().(*types.Pointer)
	return !t.fn.Declares(p.Root) || isPointer && p.Path != "" && p.Root.Kind() != types.LocalVar
}

func (t *trace) exec(held carriers, n ast.Node) {
	for n := range ast.Preorder(n) {
		call, _ := n.(*ast.CallExpr)
		if sel, ok := n.(*ast.SelectorExpr); ok && sel == t.src.expr && t.carries(held, sel.X) {
			t.cycle = true
		}
		if call == nil || !t.isGiven(held, call) {
			continue
		}
		t.cycle = t.cycle || call == t.src.expr || t.Body(call.Fun) == t.fn
		// The call may store what it is given: through a pointer, as Decode
		// does, or in a map, as url.Values.Set does.
		for _, e := range t.Operands(call) {
			addr, _ := e.(*ast.UnaryExpr)
			if _, isMap := t.TypeOf(e).Underlying().(*types.Map); isMap || addr != nil && addr.Op == token.AND {
				t.store(held, e, true)
			}
			if lit, ok := e.(*ast.FuncLit); ok { // or it runs a literal, as a helper that retries does
				for n := range ast.Preorder(lit) {
					t.assign(held, n)
				}
			}
		}
	}

	t.assign(held, n)
	if send, ok := n.(*ast.SendStmt); ok && t.carries(held, send.Value) {
		t.store(held, send.Chan, true)
	}
	if ret, ok := n.(*ast.ReturnStmt); ok {
		results := t.fn.Signature.Results()
		for i, carried := range t.values(held, ret.Results, results.Len()) {
			result := results.At(i)
			carried = carried || len(ret.Results) == 0 && held[flow.Place{Root: result}]
			_, isStruct := result.Type().Underlying().(*types.Struct)
			if carried && (canBeCursor(result.Type()) || isStruct && !clientapi.IsPage(result.Type())) {
				t.returned |= 1 << i
			}
		}
	}
}

func (t *trace) assign(held carriers, n ast.Node) {
	left, right := flow.Assignment(n)
	for i, carried := range t.values(held, right, len(left)) {
		t.store(held, left[i], carried)
	}
}

// values says which of the n values of list are made from the cursor.
func (t *trace) values(held carriers, list []ast.Expr, n int) []bool {
	carried := make([]bool, n)
	for i := range min(n, len(list)*n) {
		e := ast.Unparen(list[min(i, len(list)-1)])
		if e == t.src.expr && len(list) < n {
			carried[i] = t.src.results&(1<<i) != 0
		} else {
			carried[i] = t.carries(held, e)
		}
	}
	return carried
}

func (t *trace) store(held carriers, target ast.Expr, carried bool) {
	p, ok := t.Place(target)
	if !ok || p.Element() && !t.sameEachRound(target) {
		return // cursors kept by different keys are those of different lists
	}
	if !carried {
		maps.DeleteFunc(held, func(q flow.Place, _ bool) bool { return p.Holds(q) })
	} else if typ := t.TypeOf(target); !flow.IsError(typ) && !flow.IsBasic(typ, types.IsBoolean) {
		held[p] = true
	}
}

// sameEachRound reports whether e names one thing in every round of a loop
// around the source.
func (t *trace) sameEachRound(e ast.Expr) bool {
	if t.src.loop == nil {
		return false
	}
	for v := range t.Mentions(e) {
		if flow.Within(v.Pos(), t.src.loop) {
			return false
		}
		for target := range flow.Targets(t.src.loop) {
			if id, ok := target.(*ast.Ident); ok && t.Uses[id] == v {
				return false
			}
		}
	}
	return true
}

// carries reports whether e may be made from the cursor.
func (t *trace) carries(held carriers, e ast.Expr) (found bool) {
	ast.Inspect(e, func(n ast.Node) bool {
		e, ok := n.(ast.Expr)
		if found || !ok || flow.IsBasic(t.TypeOf(e), types.IsBoolean) && e != t.src.expr {
			return !found && !ok
		}
		if e == t.src.expr {
			found = true
		} else if call, ok := e.(*ast.CallExpr); ok {
			found = t.isGiven(held, call) || call.Fun == t.src.expr
		} else if p, ok := t.Place(e); ok && (e.Pos() > t.src.expr.Pos() || e.End() < t.src.expr.End()) {
			for q := range held {
				found = found || p.Holds(q) || q.Holds(p)
			}
		} else {
			return true
		}
		return false
	})
	return found
}

// isGiven reports whether call can see something made from the cursor.
func (t *trace) isGiven(held carriers, call *ast.CallExpr) bool {
	if slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return t.carries(held, arg) }) {
		return true
	}
	callee, recv := t.Body(call.Fun), t.Receiver(call)
	if callee == nil {
		return recv != nil && t.carries(held, recv)
	}
	// A function of this package sees only the variables and fields that it names.
	owner, _ := t.Place(recv)
	for p := range held {
		if p.Holds(owner) {
			return true
		}
		for v := range t.Mentions(callee.Node()) {
			if v == p.Root && !callee.Declares(v) || v.IsField() && (flow.Place{Root: owner.Root, Path: owner.Path + "." + v.Name()}).Holds(p) {
				return true
			}
		}
	}
	return false
}
