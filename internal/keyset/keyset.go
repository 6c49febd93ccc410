// Package keyset holds the rules of a walk: its order, its page sizes, its cursor and its tripwire.
//
// A walk's snapshot never changes, and its order is total. So "the items after this key" is the same set
// on every server and at any later time, and a [Cursor] needs no state behind it. The cursor also counts
// the items delivered, which lets the last page check the walk against the total taken by the first.
package keyset

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
)

// The sizes of a page.
const (
	DefaultLimit = 50
	MaxLimit     = 200
	MaxPageBytes = 8 << 20 // a page stops short of its limit here
)

// A Sort is an order of events.
type Sort string

// The orders. Ties on the timestamp break on the id or on the seq, in the same direction.
const (
	NewestFirst      Sort = "-timestamp"
	OldestFirst      Sort = "timestamp"
	BySeq            Sort = "seq"
	NewestFirstBySeq Sort = "-timestamp,-seq"
	OldestFirstBySeq Sort = "timestamp,seq"
)

// Sorts is every order, the default first.
var Sorts = []string{string(NewestFirst), string(OldestFirst), string(BySeq), string(NewestFirstBySeq), string(OldestFirstBySeq)}

// Descending reports whether the latest event comes first.
func (s Sort) Descending() bool { return s == NewestFirst || s == NewestFirstBySeq }

// TiesBySeq reports whether the order is by timestamp and then by seq.
func (s Sort) TiesBySeq() bool { return s == NewestFirstBySeq || s == OldestFirstBySeq }

// ByFigure reads an order by a figure, such as -event_count. It returns the figure, and the order of ties, which has
// the same direction.
func ByFigure(sort string) (figure string, ties Sort) {
	if figure, descending := strings.CutPrefix(sort, "-"); descending {
		return figure, NewestFirstBySeq
	}
	return sort, OldestFirstBySeq
}

// A Key is an event's place in every order.
type Key struct {
	Timestamp event.Micros
	ID        uuid.UUID
	Seq       int64
}

// Compare returns a negative number if a comes before b, and a positive one if it comes after.
func (s Sort) Compare(a, b Key) int {
	if s.Descending() {
		a, b = b, a
	}
	switch {
	case s != BySeq && a.Timestamp != b.Timestamp:
		return cmp.Compare(a.Timestamp, b.Timestamp)
	case s == BySeq || s.TiesBySeq():
		return cmp.Compare(a.Seq, b.Seq)
	}
	return bytes.Compare(a.ID[:], b.ID[:])
}
