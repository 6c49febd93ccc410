package filter

import (
	"bytes"
	"slices"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
)

// An Op says what kind of condition an [Expr] is.
type Op uint8

// The first three have operands. The others are terms, and differ in the least that a scan must read for them.
const (
	And Op = iota
	Or
	Not
	Column // [Expr.Accepts] takes one of the source's values
	Range  // the timestamp, seq or time of receipt lies from Min to Max
	Erased // one of the source's fields has been erased
	Row    // only [Expr.Matches] can tell
)

// An Expr is a condition on an event.
type Expr struct {
	Op       Op
	Operands []*Expr
	Source   Source
	Values   []string // if the term takes just these: escaped, sorted and distinct
	Min, Max int64
	ID       *uuid.UUID // if the term takes just that event

	accepts func(value []byte) bool
	needle  *needle // if every value that it accepts has some text
	matches func(*event.Event) bool
	text    string // if it is set, any other condition with the same is the same
}

// A Source is where a term finds its values: in some fields, or under one key of the metadata.
type Source struct {
	Fields event.Set
	Key    []byte // escaped; nil for every key
}

func (s Source) is(other Source) bool {
	return s.Fields == other.Fields && (s.Key == nil) == (other.Key == nil) && bytes.Equal(s.Key, other.Key)
}

// Accepts reports whether a column term takes a stored value, which is nil for none.
func (x *Expr) Accepts(value []byte) bool {
	if value == nil || x.Values == nil {
		return value != nil && x.accepts(value)
	}
	_, found := slices.BinarySearch(x.Values, string(value))
	return found
}

// MayAcceptIn reports false only if a column term takes none of some stored values, given one after another.
func (x *Expr) MayAcceptIn(values []byte) bool { return x.needle == nil || x.needle.mayBeIn(values) }

// Matches reports whether an event, which must have [Expr.Fields], meets x. An erased value counts as none.
func (x *Expr) Matches(e *event.Event) bool {
	switch x.Op {
	case And:
		return !slices.ContainsFunc(x.Operands, func(operand *Expr) bool { return !operand.Matches(e) })
	case Or:
		return slices.ContainsFunc(x.Operands, func(operand *Expr) bool { return operand.Matches(e) })
	case Not:
		return !x.Operands[0].Matches(e)
	case Column:
		return x.matchesColumn(e)
	case Range:
		n := numberOf(e, x.Source.Fields)
		return x.Min <= n && n <= x.Max
	case Erased:
		return e.Erased&x.Source.Fields != 0
	}
	return x.matches(e)
}

func (x *Expr) matchesColumn(e *event.Event) bool {
	if x.Source.Key != nil {
		return x.Accepts(e.Label(x.Source.Key))
	}
	for f := range x.Source.Fields.Fields() {
		switch {
		case f == event.Metadata && slices.ContainsFunc(e.Labels, func(l event.Label) bool { return x.Accepts(l.Value) }),
			f == event.ActorContext && x.Accepts(e.Session), // the column that stands in for it
			f != event.ActorContext && x.Accepts(e.Values[f]):
			return true
		}
	}
	return false
}

// numbered is the fields that an event holds as numbers.
const numbered = event.Set(1<<event.Timestamp) | event.Assigned

func numberOf(e *event.Event, field event.Set) int64 {
	switch {
	case field.Has(event.Timestamp):
		return int64(e.Timestamp)
	case field.Has(event.Seq):
		return e.Seq
	}
	return int64(e.ReceivedAt)
}

// judge says whether an event meets x whatever its erased values were, and whether it might.
func (x *Expr) judge(e *event.Event) (surely, perhaps bool) {
	switch x.Op {
	case And, Or:
		surely, perhaps = x.Op == And, x.Op == And
		for _, operand := range x.Operands {
			if s, p := operand.judge(e); x.Op == And {
				surely, perhaps = surely && s, perhaps && p
			} else {
				surely, perhaps = surely || s, perhaps || p
			}
		}
		return surely, perhaps
	case Not:
		surely, perhaps = x.Operands[0].judge(e)
		return !perhaps, !surely
	}
	if e.Erased&x.Source.Fields != 0 {
		return false, true
	}
	surely = x.Matches(e)
	return surely, surely
}

// Fields returns the fields that x looks at.
func (x *Expr) Fields() (fields event.Set) {
	x.eachTerm(func(term *Expr) { fields |= term.Source.Fields })
	return fields
}

// Terms returns the conditions in x that have no operands.
func (x *Expr) Terms() (terms []*Expr) {
	x.eachTerm(func(term *Expr) { terms = append(terms, term) })
	return terms
}

// Alternatives returns conditions, one of which holds wherever x does.
func (x *Expr) Alternatives() []*Expr { return x.parts(Or) }

// parts returns the conditions that make x when op joins them.
func (x *Expr) parts(op Op) []*Expr {
	if x.Op == op {
		return x.Operands
	}
	return []*Expr{x}
}

func (x *Expr) eachTerm(visit func(*Expr)) {
	if x.Op > Not {
		visit(x)
	}
	for _, operand := range x.Operands {
		operand.eachTerm(visit)
	}
}

// implies reports whether it is plain that other holds wherever x does.
func (x *Expr) implies(other *Expr) bool {
	follows := func(operand *Expr) bool { return operand.implies(other) }
	switch {
	case x.text != "" && x.text == other.text:
		return true
	case x.Op == Or:
		return every(x.Operands, follows)
	case other.Op == And:
		return every(other.Operands, func(wanted *Expr) bool {
			return slices.ContainsFunc(x.parts(And), func(part *Expr) bool { return part.implies(wanted) })
		})
	case other.Op == Or:
		return slices.ContainsFunc(other.Operands, x.implies)
	case x.Op == And:
		return slices.ContainsFunc(x.Operands, follows)
	case x.Op == Not && other.Op == Not:
		return other.Operands[0].implies(x.Operands[0])
	case x.Op != other.Op || !x.Source.is(other.Source):
		return false
	case x.Op == Range:
		return other.Min <= x.Min && x.Max <= other.Max
	}
	return x.Values != nil && !slices.ContainsFunc(x.Values, func(value string) bool { return !other.Accepts([]byte(value)) })
}

func every(conditions []*Expr, test func(*Expr) bool) bool {
	return !slices.ContainsFunc(conditions, func(x *Expr) bool { return !test(x) })
}

func not(x *Expr) *Expr {
	if x.Op == Not {
		return x.Operands[0]
	}
	return &Expr{Op: Not, Operands: []*Expr{x}}
}

// join returns the And or the Or of some conditions. Values of one source become one list, as a repeated parameter's do.
func join(op Op, operands ...*Expr) *Expr {
	joined := &Expr{Op: op}
	for _, operand := range operands {
		for _, x := range operand.parts(op) {
			i := slices.IndexFunc(joined.Operands, func(y *Expr) bool { return y.Values != nil && y.Source.is(x.Source) })
			if op == And || x.Values == nil || i < 0 {
				joined.Operands = append(joined.Operands, x)
				continue
			}
			values := slices.Concat(joined.Operands[i].Values, x.Values)
			slices.Sort(values)
			joined.Operands[i] = &Expr{Op: Column, Source: x.Source, Values: slices.Compact(values)}
		}
	}
	if len(joined.Operands) == 1 {
		return joined.Operands[0]
	}
	return joined
}
