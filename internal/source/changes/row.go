package changes

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/source/feed"
)

// A change is a row before and after. Either may be nil.
type change struct {
	before, after *pglogrepl.TupleData
	whole         bool // or else before has only the key, and nulls that mean nothing
}

// fill gives an event its entity. Of the row's values only the key is in clear.
func (r *relation) fill(e *feed.Event, c change) {
	e.Set(event.EntityType, r.name)
	if r.partition != "" {
		e.SetLabel("partition", r.partition)
	}
	details := map[string]any{}
	before, after := r.known(c)
	if c.before != nil && !c.whole {
		details["before"] = "key"
	}
	if unknown := r.names(after, func(v *value) bool { return v == nil }); unknown != nil {
		details["unchanged"] = unknown
	}
	r.identify(e, before, after)

	e.Values[event.EntityBefore], e.Values[event.EntityAfter] = r.object(before, math.MaxInt), r.object(after, math.MaxInt)
	if size(e)+len(e.Values[event.Raw]) > feed.MaxPayload {
		addRaw(e, "before_value", e.Values[event.EntityBefore])
		addRaw(e, "after_value", e.Values[event.EntityAfter])
		// Short values also stay in their place, as far as there is room.
		limit := 64 << 10
		for ; ; limit /= 16 {
			e.Values[event.EntityBefore], e.Values[event.EntityAfter] = r.object(before, limit), r.object(after, limit)
			if size(e) <= feed.MaxPayload/2 || limit == 0 {
				break
			}
		}
		long := func(v *value) bool { return v != nil && len(v.Data) > limit }
		details["in_parts"] = slices.Compact(slices.Sorted(slices.Values(append(r.names(before, long), r.names(after, long)...))))
	}
	if len(details) > 0 {
		e.SetJSON(event.Context, details)
	}
}

func size(e *feed.Event) int {
	return len(e.Values[event.EntityBefore]) + len(e.Values[event.EntityAfter])
}

// A value is a column's, and nil where the stream does not give it.
type value = pglogrepl.TupleDataColumn

// known returns the rows of a change. The stream leaves out a long value that an update did not touch, but the
// old row may have it.
func (r *relation) known(c change) (before, after []*value) {
	if c.before != nil {
		before = c.before.Columns
	}
	for i, v := range before {
		if !c.whole && !r.columns[i].identity || v.DataType == pglogrepl.TupleDataTypeToast {
			before[i] = nil
		}
	}
	if c.after != nil {
		after = c.after.Columns
	}
	for i, v := range after {
		if v.DataType == pglogrepl.TupleDataTypeToast {
			if after[i] = nil; before != nil {
				after[i] = before[i]
			}
		}
	}
	return before, after
}

func (r *relation) names(row []*value, keep func(*value) bool) (names []string) {
	for i, v := range row {
		if keep(v) {
			names = append(names, r.columns[i].name)
		}
	}
	return names
}

// identify names the row by its new key, and notes the old one if that was another.
func (r *relation) identify(e *feed.Event, before, after []*value) {
	id, has := r.id(after)
	previous, had := r.id(before)
	if after == nil {
		id, has = previous, had
	}
	if !has {
		return
	}
	if e.Set(event.EntityID, id); len(id) > event.MaxFilterable {
		addRaw(e, "entity_id", feed.Bytes(id).AppendJSON(nil))
	}
	if had && previous != id {
		e.SetLabel("previous_id", previous)
	}
}

// id returns the text of a key's one column, or an object of its several.
func (r *relation) id(row []*value) (string, bool) {
	if row == nil || r.key == nil || slices.ContainsFunc(r.key, func(i int) bool { return row[i] == nil }) {
		return "", false
	}
	if first := row[r.key[0]].Data; len(r.key) == 1 && utf8.Valid(first) {
		return string(first), true
	}
	text := []byte("{")
	for _, i := range r.key {
		c := r.columns[i]
		if c.domain { // An id must stay as the first release spelled it, or a row's history would split.
			c.spelling = asText
		}
		text = c.append(text, row[i])
	}
	return string(closed(text)), true
}

// object returns the known values of a row that have at most limit bytes, or nil for no row.
func (r *relation) object(row []*value, limit int) []byte {
	if row == nil {
		return nil
	}
	text := append(make([]byte, 0, 256), '{')
	for i, v := range row {
		if v != nil && len(v.Data) <= limit {
			text = r.columns[i].append(text, v)
		}
	}
	return closed(text)
}

// append appends a member and a comma. A value keeps the text that PostgreSQL gives it, and only a boolean or a
// finite number loses its quotes. JSON stays text too: its null is not SQL's, and it may be deeper than an event's.
func (c *column) append(text []byte, v *value) []byte {
	text = append(text, c.member...)
	switch {
	case v.DataType == pglogrepl.TupleDataTypeNull:
		text = append(text, "null"...)
	case c.spelling == asBool:
		text = strconv.AppendBool(text, v.Data[0] == 't')
	case c.spelling == asNumber && v.Data[len(v.Data)-1] <= '9': // not NaN or Infinity
		text = append(text, v.Data...)
	default:
		text = feed.Bytes(v.Data).AppendJSON(text)
	}
	return append(text, ',')
}

// A spelling is how the values of a type are written in JSON.
type spelling int

const (
	asText spelling = iota
	asBool
	asNumber
)

var builtinTypes = pgtype.NewMap()

func spellingOf(typ uint32) spelling {
	switch typ {
	case pgtype.BoolOID:
		return asBool
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.NumericOID, pgtype.Float4OID, pgtype.Float8OID:
		return asNumber
	}
	return asText
}

// closed ends an object whose members are each followed by a comma.
func closed(text []byte) []byte { return append(bytes.TrimSuffix(text, []byte(",")), '}') }

// addRaw adds a member to the object in raw, which other events may share, unless the value is absent.
func addRaw(e *feed.Event, name string, value []byte) {
	if value == nil {
		return
	}
	start := []byte("{")
	if raw := e.Values[event.Raw]; raw != nil {
		start = slices.Concat(raw[:len(raw)-1], []byte(","))
	}
	e.Values[event.Raw] = slices.Concat(start, []byte(`"`+name+`":`), value, []byte("}"))
}
