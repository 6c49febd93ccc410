package tripwire

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/cfg"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// maxSteps bounds a walk, since the number of paths is exponential in the
// number of flags. The paths that are beyond it are not checked.
const maxSteps = 20_000

// A walk follows the paths through a function under one supposition: that a
// read succeeded, or that it failed.
type walk struct {
	*checker
	fn      *flow.Func
	read    *read    // nil when the error is a parameter
	loop    ast.Stmt // the innermost loop around the read, or nil
	success *walk    // the walk that supposed success, or nil if this is it

	places   []flow.Place
	unstable map[*types.Var]bool
	node     ast.Node // the node being executed

	reached  map[ast.Node]bool   // the nodes that ran after the read
	refused  map[*cfg.Block]bool // the blocks whose condition was false at some time after it
	repeats  bool                // the read ran again within its loop
	examined bool                // on some path
	handed   bool                // on some path
	exits    []exit
	misuse   token.Pos // the first use of a void result
	quit     token.Pos // an os.Exit(0)
	clobber  token.Pos // the first assignment that replaced the failure unseen
}

// An exit is the end of a path that returns.
type exit struct {
	state
	stmt     *ast.ReturnStmt
	results  []value
	handling bool // only a failure leads here
}

// walkFailure walks fn supposing that r failed or, if r is nil, that param is
// not nil.
func (c *checker) walkFailure(fn *flow.Func, r *read, param *types.Var) *walk {
	var w *walk
	for _, outcome := range []value{zero, failure} {
		w = &walk{checker: c, fn: fn, read: r, success: w, reached: map[ast.Node]bool{}, refused: map[*cfg.Block]bool{}}
		s := state{started: r == nil}
		for v := range fn.Signature.Results().Variables() {
			w.set(&s, flow.Place{Root: v}, zero)
		}
		if r == nil {
			w.set(&s, flow.Place{Root: param}, outcome)
		} else {
			w.loop = fn.Loop(r.Cursor)
		}
		w.run(s)
	}
	return w
}

type step struct {
	block *cfg.Block
	state state
}

func (w *walk) run(entry state) {
	seen := map[step]bool{}
	for stack := []step{{w.fn.CFG.Blocks[0], entry}}; len(stack) > 0 && len(seen) < maxSteps; {
		at := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if len(at.block.Nodes) > 0 {
			w.forget(&at.state, at.block.Nodes[0].Pos())
		}
		if !seen[at] {
			seen[at] = true
			stack = append(stack, w.cross(at.block, at.state)...)
		}
	}
}

// cross executes a block and returns the steps that can follow it.
func (w *walk) cross(b *cfg.Block, s state) (next []step) {
	if !w.goRound(&s, b) {
		return nil
	}
	w.selectCase(&s, b)
	nodes, cond := w.fn.Condition(b)
	for _, n := range w.inOwnCase(b, nodes) {
		w.node = n
		w.exec(&s, n)
		if !w.note(s) {
			return nil
		}
	}
	yes, no := []state{s}, []state{s}
	switch {
	case cond != nil:
		if len(nodes) < len(b.Nodes) {
			w.node = b.Nodes[len(nodes)]
		}
		yes, no = w.branch(s, cond)
		w.refused[b] = w.refused[b] || s.started && len(no) > 0
		for i := range yes {
			w.guard(&yes[i], b, cond)
		}
	case b.Kind == cfg.KindRangeLoop:
		yes, no = w.nextElement(s, b.Stmt.(*ast.RangeStmt))
	}
	if w.neverRunsOut(s, b) {
		no = nil
	}
	for i, succ := range b.Succs {
		for _, s := range [][]state{yes, no}[i] {
			if cond == nil || w.note(s) {
				next = append(next, step{succ, s})
			}
		}
	}
	return next
}

// guard notes in s that the branch it takes from b is one for an error, as in
// "if err != nil || n == 0" or "if transient(err)". A branch that success
// always takes is not.
func (w *walk) guard(s *state, b *cfg.Block, cond ast.Expr) {
	if w.success == nil || w.success.reached[w.node] && !w.success.refused[b] {
		return
	}
	for v := range w.Mentions(cond) {
		if flow.ImplementsError(v.Type()) && w.get(s, flow.Place{Root: v}).isNonzero() {
			switch stmt := b.Succs[0].Stmt.(type) {
			case *ast.IfStmt:
				s.guarded = stmt.Body
			case *ast.CaseClause:
				s.guarded = stmt
			}
		}
	}
}

// note records what the path has done as far as the node being executed, and
// reports whether it goes on.
func (w *walk) note(s state) bool {
	if s.started {
		w.reached[w.node] = true
	}
	w.examined = w.examined || s.examined
	w.handed = w.handed || s.handed
	return !s.ended
}

// handling reports whether only a failure leads to the node being executed.
func (w *walk) handling(s *state) bool {
	return s.started && w.success != nil && !w.success.reached[w.node]
}

func (w *walk) isRead(e ast.Expr) bool { return w.read != nil && e == w.read.expr }

// start executes the read, and returns its results.
func (w *walk) start(s *state) []value {
	results := make([]value, len(w.read.results))
	if s.started {
		w.repeats = w.repeats || w.loop != nil && !s.left
		if w.success != nil {
			// A retry is judged as a read of its own. A read of the next item
			// does not make up for this one.
			s.ended = s.examined && !s.left && w.retries()
			return results
		}
	}
	s.started, s.left = true, false
	if w.success == nil {
		results[len(results)-1] = zero
		return results
	}
	for i := range results {
		results[i] = w.read.beside(i)
	}
	for _, callback := range w.read.callbacks {
		w.collect(s, callback)
	}
	return results
}
