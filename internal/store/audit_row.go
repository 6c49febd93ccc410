package store

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/auditapi/auditapi/internal/event"
)

// A leaf shows that a row reads as its event, but not that a search finds it: many rows read the same. So a
// filer encodes the event again, and only the row that a writer would have made passes.
type filer struct {
	enc     *encoder
	session func(*event.Event) []byte
}

func newFiler(d *dictionary, session func(*event.Event) []byte) filer {
	return filer{&encoder{dict: d, months: map[int16]bool{}}, session}
}

// check says what is wrong with a row whose leaf is right, or returns "".
func (f filer) check(r *storedRow) string {
	e := *r.sealed
	if !wellFormed(&e) {
		return "its values have been moved between fields"
	}
	e.Session = f.session(&r.clear)
	if e.Present(event.Restricted) == 0 {
		e.Salt = nil
	}
	// Reads look among the strays too, so that month is always right.
	stored := r.raw[4:]
	month, loose := int16(stored[len(columns)][0])<<8|int16(stored[len(columns)][1]), stored[len(columns)+1][0] != 0
	clear(f.enc.months)
	f.enc.months[month], f.enc.arena = true, f.enc.arena[:0]

	var want newRow
	words := len(f.enc.dict.words)
	f.enc.encode(&e, &want)
	switch {
	case len(f.enc.dict.words) > words:
		return "the dictionary lacks one of its words"
	case want.kind != readInt32(r.raw[3]):
		return "its column kind is wrong"
	case want.month != month:
		return "its column month is wrong"
	case want.loose != loose:
		return "its column loose is wrong"
	}
	for i := range columns {
		if role := columns[i].role; e.Commitment != nil && (role == roleSalt || role == roleSealed) {
			continue // the leaf covers the one, and decoding checks the others
		}
		if !bytes.Equal(want.values[i], stored[i]) {
			return "its column " + columns[i].name + " is wrong"
		}
	}
	return ""
}

var freeJSON = jsontext.AllowDuplicateNames(true)

// wellFormed reports whether each standard value ends where its field does. A leaf covers the event's JSON,
// which stays the same if a value takes in the text of the fields after it.
func wellFormed(e *event.Event) bool {
	for f := range e.Present(event.Standard).Fields() {
		if value := e.Values[f]; f.Type() == event.String && !isOneString(value) || f.Type() != event.String && !jsontext.Value(value).IsValid(freeJSON) {
			return false
		}
	}
	for _, label := range e.Labels {
		if !isOneString(label.Key) || !isOneString(label.Value) {
			return false
		}
	}
	return true
}

func isOneString(escaped []byte) bool {
	i := 0
	for ; i < len(escaped) && escaped[i] != '"'; i++ {
		if escaped[i] == '\\' {
			i++
		}
	}
	return i == len(escaped)
}
