package tripwire

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/auditapi/auditapi/tools/lint/internal/flow"
)

// A value is what is known of a variable or expression on one path. From
// partial upwards they are taints: what is made from several values has the
// greatest taint among them.
type value byte

const (
	unknown value = iota
	zero          // nil, false, 0 or empty
	nonzero       // none of those
	partial       // what had been collected when the read failed
	void          // a result of the failed read, which means nothing
	failure       // the read's error, or something made from it; never zero
)

func (v value) taint() value {
	if v < partial {
		return unknown
	}
	return v
}

func (v value) isNonzero() bool { return v == nonzero || v == failure }

func boolean(b bool) value {
	if b {
		return nonzero
	}
	return zero
}

// A state is all that is known at a point on one path. It is comparable, so
// that a walk can tell when it has been here before.
type state struct {
	values      string    // one value for each of walk.places, less trailing unknowns
	started     bool      // the read has returned
	left        bool      // control has since left the innermost loop around the read
	examined    bool      // the failure has been tested or passed to a function
	handed      bool      // the failure is known to something that outlives the function
	excused     bool      // a helper that passes on other failures has made nil of this one
	cancelled   bool      // a context has been seen to end since the read
	closed      bool      // a stream that the read feeds is closed, or will be by a defer
	ended       bool      // the path goes no further
	advanced    bool      // this round of the loop has changed a variable of its condition
	guarded     ast.Node  // the body of the last if or case that was entered for an error
	ranged      ast.Stmt  // the last range statement that came to the failure among its elements
	overwritten token.Pos // the last assignment that left no variable with the failure
	spread      token.Pos // where something partial was used or something void stored, after the failure was seen
}

func (s *state) at(i int) value {
	if i < len(s.values) {
		return value(s.values[i])
	}
	return unknown
}

func (s *state) put(i int, v value) {
	if s.at(i) != v {
		values := append([]byte(s.values), make([]byte, max(0, i+1-len(s.values)))...)
		values[i] = byte(v)
		s.values = strings.TrimRight(string(values), "\x00")
	}
}

func (s *state) holdsFailure() bool { return strings.IndexByte(s.values, byte(failure)) >= 0 }

// get returns the value of p. A place has the taint of its parts, and that of
// what it is part of.
func (w *walk) get(s *state, p flow.Place) (v value) {
	for i, q := range w.places {
		switch {
		case q == p:
			v = max(v, s.at(i))
		case p.Holds(q) && s.at(i) == void:
			v = max(v, partial) // its other parts mean something
		case p.Holds(q), q.Holds(p):
			v = max(v, s.at(i).taint())
		}
	}
	return v
}

// set records that p now holds v.
func (w *walk) set(s *state, p flow.Place, v value) {
	if p.Element() {
		// The other elements keep their values, and the collection is not empty.
		p.Path, _, _ = strings.Cut(p.Path, "[")
		v = max(w.get(s, p), v, nonzero)
	}
	if !s.started && !w.stable(p) {
		return
	}
	for i, q := range w.places {
		if p.Holds(q) {
			s.put(i, unknown)
		}
	}
	if v == unknown {
		return
	}
	i := slices.Index(w.places, p)
	if i < 0 {
		i, w.places = len(w.places), append(w.places, p)
	}
	s.put(i, v)
}

// forget drops the variables that are out of scope at pos, so that paths which
// differ only in those are one.
func (w *walk) forget(s *state, pos token.Pos) {
	for i, p := range w.places {
		if scope := p.Root.Parent(); p.Root.Kind() == types.LocalVar && scope != nil && !scope.Contains(pos) {
			s.put(i, unknown)
		}
	}
}

// stable reports whether p is a local variable that changes only where the
// walk can see it. Others are not worth following before the read.
func (w *walk) stable(p flow.Place) bool {
	if p.Path != "" || !w.fn.Declares(p.Root) {
		return false
	}
	if w.unstable == nil {
		w.unstable = map[*types.Var]bool{}
		mark := func(e ast.Expr) {
			if p, ok := w.Place(e); ok {
				w.unstable[p.Root] = true
			}
		}
		for n := range ast.Preorder(w.fn.Node()) {
			switch n := n.(type) {
			case *ast.UnaryExpr:
				mark(n)
			case *ast.CallExpr:
				if recv := w.Receiver(n); recv != nil && !types.IsInterface(w.TypeOf(recv)) {
					mark(recv)
				}
			case *ast.FuncLit:
				if n != w.fn.Node() {
					for target := range flow.Targets(n) {
						mark(target)
					}
				}
			}
		}
	}
	return !w.unstable[p.Root]
}

// outlives reports whether code outside the function can see what it stores in target.
func (w *walk) outlives(target ast.Expr) bool {
	p, ok := w.Place(target)
	if !ok {
		return !flow.IsBlank(target)
	}
	_, direct := ast.Unparen(target).(*ast.Ident)
	switch {
	case direct && w.fn.Declares(p.Root):
		return false
	case direct && p.Root.Kind() != types.PackageVar && p.Root.Kind() != types.ResultVar:
		return w.readOutside(p.Root)
	case !w.fn.Declares(p.Root):
		return true
	}
	// A part of a local variable: it may be shared if the variable points to
	// something that the function did not make.
	switch p.Root.Type().Underlying().(type) {
	case *types.Struct, *types.Array:
		return false
	}
	return p.Root.Kind() != types.LocalVar || slices.ContainsFunc(w.Definitions(p.Root), func(def flow.Definition) bool {
		return def.Loop != nil || !w.isFresh(def.Value)
	})
}

func (w *walk) isFresh(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.CompositeLit:
		return true
	case *ast.UnaryExpr:
		return w.isFresh(e.X)
	case *ast.CallExpr:
		return w.Types[e.Fun].IsBuiltin()
	}
	return false
}

// readOutside reports whether the code around a function literal can see what
// the literal leaves in a variable that it captured.
func (w *walk) readOutside(v *types.Var) bool {
	outer := w.fn
	for outer.Outer != nil && !outer.Declares(v) {
		outer = outer.Outer
	}
	_, deferred := w.fn.Parent().Parent().Node().(*ast.DeferStmt)
	for cur := range outer.Preorder((*ast.Ident)(nil)) {
		if w.Uses[cur.Node().(*ast.Ident)] != v || w.fn.Contains(cur) {
			continue
		}
		if w.Enclosing(cur) != outer || !deferred && outer.Reaches(w.fn.Node().Pos(), cur.Node().Pos(), nil) {
			return true
		}
	}
	return false
}

func isBool(t types.Type) bool { return flow.IsBasic(t, types.IsBoolean) }
