package export

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/event"
)

// A Column holds one field. Integers and times keep their types, and any other value is text.
type Column struct {
	Name string // the field's path
	Type event.Type
	// Rounded cuts an item's fraction to the digits with which a spreadsheet takes it for a number.
	Rounded bool

	Member string // of an item, as package gjson spells it, unless that is Name

	field event.Field
	label []byte // the escaped key, in a column for one entry of the metadata
}

// erased stands for the column that lists an event's erased fields.
const erased event.Field = event.NumFields

// ForEvents returns an encoder of a projection of events. The columns do not depend on the events, so
// metadata is one column of JSON, unless the projection names its keys.
func ForEvents(f Format, p event.Projection) *Encoder {
	var columns []Column
	for field := range p.Fields.Fields() {
		keys := p.LabelKeys()
		if field != event.Metadata || keys == nil {
			columns = append(columns, Column{Name: field.String(), Type: field.Type(), field: field})
			continue
		}
		for _, key := range keys {
			name := field.String() + "." + string(appendUnescaped(nil, []byte(key)))
			columns = append(columns, Column{Name: name, Type: event.String, field: field, label: []byte(key)})
		}
	}
	if p.Fields&event.Restricted != 0 {
		columns = append(columns, Column{Name: event.ErasedKey, Type: event.JSON, field: erased})
	}
	enc := ForItems(f, columns)
	enc.projection = p
	return enc
}

// Event adds a row to an encoder from [ForEvents]. e must not be sealed.
func (enc *Encoder) Event(e *event.Event) {
	if enc.lines != nil {
		enc.lines.buf = append(e.AppendJSON(enc.lines.open(), enc.projection), '\n')
		return
	}
	for i := range enc.columns {
		switch c := &enc.columns[i]; c.field {
		case event.ID:
			enc.scratch = event.AppendUUID(enc.scratch[:0], e.ID[:])
			enc.text(enc.scratch)
		case event.Timestamp:
			enc.time(e.Timestamp)
		case event.ReceivedAt:
			enc.time(e.ReceivedAt)
		case event.Seq:
			enc.integer(e.Seq)
		case event.Metadata:
			if c.label != nil {
				enc.value(c.Type, e.Label(c.label))
			} else {
				enc.labels(e.Labels)
			}
		case erased:
			var paths []byte
			if fields := e.Erased & enc.projection.Fields; fields != 0 {
				paths = fields.AppendJSON(nil)
			}
			enc.value(c.Type, paths)
		default:
			enc.value(c.Type, e.Values[c.field])
		}
	}
	enc.endRow()
}

// Item adds a row for a JSON object of ours, as an answer of the API has it.
func (enc *Encoder) Item(object string) {
	if enc.lines != nil {
		enc.lines.buf = append(append(enc.lines.open(), object...), '\n')
		return
	}
	for _, c := range enc.columns {
		switch member := gjson.Get(object, cmp.Or(c.Member, c.Name)); {
		case member.Type == gjson.Null:
			enc.absent()
		case c.Rounded && member.Type == gjson.Number:
			enc.text(rounded(member))
		case member.Type == gjson.String:
			enc.value(c.Type, []byte(member.Raw[1:len(member.Raw)-1]))
		default:
			enc.value(c.Type, []byte(member.Raw))
		}
	}
	enc.endRow()
}

// rounded returns a number with a fraction in at most 15 digits. One that has no room for that stays as it is.
func rounded(n gjson.Result) []byte {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(n.Raw, "-"), ".")
	if places := 15 - len(whole); places > 0 && len(fraction) > places && !strings.ContainsAny(fraction, "eE") {
		return bytes.TrimSuffix(bytes.TrimRight(strconv.AppendFloat(nil, n.Num, 'f', places, 64), "0"), []byte("."))
	}
	return []byte(n.Raw)
}

// value adds the cell for a value that is spelled as in [event.Event.Values], and so is known to be valid.
func (enc *Encoder) value(t event.Type, value []byte) {
	switch {
	case value == nil:
		enc.absent()
	case t == event.Integer:
		n, _ := strconv.ParseInt(string(value), 10, 64)
		enc.integer(n)
	case t == event.Time:
		at, _ := event.ParseTime(value)
		enc.time(at)
	case t == event.String && bytes.IndexByte(value, '\\') >= 0:
		enc.scratch = appendUnescaped(enc.scratch[:0], value)
		enc.text(enc.scratch)
	default:
		enc.text(value)
	}
}

func (enc *Encoder) labels(labels []event.Label) {
	if len(labels) == 0 {
		enc.absent()
		return
	}
	object, before := enc.scratch[:0], `{"`
	for _, label := range labels {
		object = append(append(append(append(object, before...), label.Key...), `":"`...), label.Value...)
		before = `","`
	}
	enc.scratch = append(object, `"}`...)
	enc.text(enc.scratch)
}

// appendUnescaped is the inverse of [event.Escape].
func appendUnescaped(dst, escaped []byte) []byte {
	dst, _ = jsontext.AppendUnquote(dst, `"`+string(escaped)+`"`)
	return dst
}
