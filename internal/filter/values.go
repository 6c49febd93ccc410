package filter

import (
	"bytes"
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
	var texts [][]byte
	for _, v := range p.all(stored) {
		texts = append(texts, textOf(v))
	}
	if len(texts) == 0 {
		return nil
	}
	return bytes.Join(texts, []byte(Separator))
}

// Group is [Place.Values] for the one group that an event is in: several values are one JSON array.
func (p *Place) Group(stored []byte) []byte {
	if p.IsText() && len(stored) > 0 {
		return stored
	}
	values := p.all(stored)
	switch len(values) {
	case 0:
		return nil
	case 1:
		return textOf(values[0])
	}
	var array []byte
	for _, v := range values {
		array = v.AppendCanonical(append(array, ','))
	}
	return event.Escape("[" + string(array[1:]) + "]")
}

func (p *Place) all(stored []byte) (values []jsonval.Value) {
	p.Any(stored, func(v jsonval.Value) bool {
		if !v.Blank() {
			values = append(values, v)
		}
		return false
	})
	return values
}

func textOf(v jsonval.Value) []byte {
	switch v.Type {
	case gjson.String:
		return event.Escape(v.Str)
	case gjson.JSON:
		return event.Escape(string(v.AppendCanonical(nil)))
	}
	return v.AppendCanonical(nil)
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
