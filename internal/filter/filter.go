// Package filter says which events a scope selects. It has the grammar of the filter parameter, the plain parameters,
// and the one predicate that scans, holds, webhooks and archives all use.
//
// Only the scan looks inside a [Filter]. Everyone else asks it: whether it matches an event, which fields it reads, or
// whether it is sure to lie inside or outside another.
package filter

import (
	"cmp"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
)

// A Filter selects events. Its zero value selects all.
type Filter struct {
	params     Params
	expression expression
	conditions []*Expr // all of which must hold
}

// In selects the events that have one of some escaped values in one of some fields. The values must be sorted and
// distinct.
func In(fields event.Set, values ...string) Filter { return Source{Fields: fields}.In(values...) }

// In is the function [In] for any source.
func (s Source) In(values ...string) Filter { return of(&Expr{Op: Column, Source: s, Values: values}) }

func of(conditions ...*Expr) Filter { return Filter{conditions: conditions} }

// And selects what both do. It has the parameters of f.
func (f Filter) And(other Filter) Filter {
	f.conditions = append(slices.Clip(f.conditions), other.conditions...)
	return f
}

// Conditions returns the parts of f, all of which an event must meet. It is for the scan.
func (f Filter) Conditions() []*Expr { return f.conditions }

// Params returns the plain parameters that f was made of.
func (f Filter) Params() Params { return f.params }

// SelectsAll reports whether f has no condition.
func (f Filter) SelectsAll() bool { return len(f.conditions) == 0 }

// Matches reports whether f selects an event, which must have [Filter.Fields].
func (f Filter) Matches(e *event.Event) bool {
	return !slices.ContainsFunc(f.conditions, func(c *Expr) bool { return !c.Matches(e) })
}

// Fields returns the fields that f looks at.
func (f Filter) Fields() event.Set { return (&Expr{Op: And, Operands: f.conditions}).Fields() }

// Unjudged selects the events for which an erasure has left an answer in doubt: those that f might select or not,
// and those that it selects and that have lost one of some more fields.
func (f Filter) Unjudged(more event.Set) Filter {
	erasable, all := (f.Fields()|more)&event.Restricted, &Expr{Op: And, Operands: f.conditions}
	u := of(&Expr{Op: Erased, Source: Source{Fields: erasable}})
	for _, c := range f.conditions {
		if c.Fields()&event.Restricted == 0 {
			u.conditions = append(u.conditions, c)
		}
	}
	if f.Fields()&event.Restricted == 0 {
		return u
	}
	return u.And(of(&Expr{Op: Row, Source: Source{Fields: all.Fields() | erasable}, matches: func(e *event.Event) bool {
		surely, perhaps := all.judge(e)
		return perhaps && (!surely || e.Erased&more != 0)
	}}))
}

// WithoutTimes takes out of f the conditions that only bound the timestamp, and returns those bounds. to is exclusive.
func (f Filter) WithoutTimes() (rest Filter, from, to event.Micros) {
	from, to = event.MinTime, event.MaxTime
	isBound := func(c *Expr) bool { return c.Op == Range && c.Source.Fields.Has(event.Timestamp) }
	if slices.ContainsFunc(f.conditions, isBound) {
		for _, c := range f.conditions {
			if isBound(c) {
				from, to = max(from, event.Micros(c.Min)), min(to, event.Micros(min(c.Max, int64(event.MaxTime)))+1)
			}
		}
		f.conditions = slices.DeleteFunc(slices.Clone(f.conditions), isBound)
	}
	return f, from, to
}

// Values returns escaped values, one of which every event of f has in a field. It returns nil if it knows of none.
func (f Filter) Values(field event.Field) []string {
	for _, c := range f.conditions {
		if c.Values != nil && c.Source.is(Source{Fields: field.Set()}) {
			return c.Values
		}
	}
	return nil
}

// Implies reports whether it is sure that other selects every event that f does.
func (f Filter) Implies(other Filter) bool {
	return !slices.ContainsFunc(other.conditions, func(c *Expr) bool { return !f.decides(c, true) })
}

// Excludes reports whether it is sure that other selects no event that f does.
func (f Filter) Excludes(other Filter) bool {
	return slices.ContainsFunc(other.conditions, func(c *Expr) bool { return f.decides(c, false) })
}

// decides reports whether it is sure that x has a verdict for every event of f.
func (f Filter) decides(x *Expr, verdict bool) bool {
	if verdict && slices.ContainsFunc(f.conditions, func(c *Expr) bool { return c.implies(x) }) {
		return true
	}
	decided := func(operand *Expr) bool { return f.decides(operand, verdict) }
	switch {
	case x.Op == Not:
		return f.decides(x.Operands[0], !verdict)
	case x.Op == And && verdict, x.Op == Or && !verdict:
		return every(x.Operands, decided)
	case x.Op == And, x.Op == Or:
		return slices.ContainsFunc(x.Operands, decided)
	}
	// One field has one value, so a list of them decides any test of that field.
	return x.Op == Column && x.Source.Fields.Len() == 1 && slices.ContainsFunc(f.conditions, func(c *Expr) bool {
		return c.Values != nil && c.Source.is(x.Source) &&
			!slices.ContainsFunc(c.Values, func(value string) bool { return x.Accepts([]byte(value)) != verdict })
	})
}

// Blind replaces each session id with its keyed hash, which is what events have. It also keeps [Filter.Identify] from
// giving a restricted value.
func (f *Filter) Blind(hash func([]byte) []byte) {
	(&Expr{Op: And, Operands: f.conditions}).eachTerm(func(term *Expr) {
		if term.Op == Column && term.Source.Fields&event.Restricted != 0 {
			for i, value := range term.Values { // which a parameter shares
				term.Values[i] = string(hash([]byte(value)))
			}
			slices.Sort(term.Values)
		}
	})
	if f.expression.secrets != nil {
		f.expression.blinded = string(hash([]byte(f.expression.text)))
	}
}

// Identify calls add with texts that are the same for two filters only if they select the same events.
func (f Filter) Identify(add func(parts ...string)) {
	for _, p := range f.params {
		add(p.Name)
		add(p.Values...)
	}
	if f.expression.text != "" {
		add(Parameter, cmp.Or(f.expression.blinded, f.expression.text))
	}
}
