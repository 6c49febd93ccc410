package filter

import (
	"iter"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/jsonval"
)

// Separator stands between escaped texts in a list of them. None of them has it.
const Separator = "\x00"

// Values returns the list of the place's values in a stored one, or nil if it has none. A string is given as its text,
// and anything else as canonical JSON.
func (p *Place) Values(stored []byte) []byte {
	if p.IsText() && len(stored) > 0 {
		return stored
	}
	var list []byte
	for v := range p.all(stored) {
		if list != nil {
			list = append(list, Separator...)
		}
		list = appendText(list, v)
	}
	return list
}

// Group is [Place.Values] for the one group that an event is in: several values are one JSON array.
func (p *Place) Group(stored []byte) []byte {
	if p.IsText() && len(stored) > 0 {
		return stored
	}
	var first jsonval.Value
	var others []byte
	for v := range p.all(stored) {
		if first.Blank() {
			first = v
		} else {
			others = v.AppendCanonical(append(others, ','))
		}
	}
	if others == nil {
		return appendText(nil, first)
	}
	return event.Escape("[" + string(first.AppendCanonical(nil)) + string(others) + "]")
}

// all yields the place's values in a stored one, but for blank ones.
func (p *Place) all(stored []byte) iter.Seq[jsonval.Value] {
	return func(yield func(jsonval.Value) bool) {
		p.Any(stored, func(v jsonval.Value) bool { return !v.Blank() && !yield(v) })
	}
}

func appendText(dst []byte, v jsonval.Value) []byte {
	switch v.Type {
	case gjson.String:
		return append(dst, event.Escape(v.Str)...)
	case gjson.JSON:
		return append(dst, event.Escape(string(v.AppendCanonical(nil)))...)
	}
	return v.AppendCanonical(dst)
}

// Sought returns a test for the values that f asks for in some fields, or nil if it asks for none. An event that is
// selected by its target flow, say, is then counted under that flow and not under its parent.
func (f Filter) Sought(fields event.Set) func(stored []byte) bool {
	for _, c := range f.conditions {
		terms := c.Alternatives()
		if len(terms) > 0 && !slices.ContainsFunc(terms, func(x *Expr) bool { return x.Op != Column || x.Source.Fields&^fields != 0 }) {
			return func(stored []byte) bool {
				return slices.ContainsFunc(terms, func(x *Expr) bool { return x.Accepts(stored) })
			}
		}
	}
	return nil
}
