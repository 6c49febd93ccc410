// Package keyset holds the rules of a walk: its order, its page sizes, its cursor and its tripwire.
//
// A walk's snapshot never changes, and its order is total. So "the items after this key" is the same set
// on every server and at any later time, and a [Cursor] needs no state behind it. The cursor also counts
// the items delivered, which lets the last page check the walk against the total taken by the first.
package keyset

import (
	"bytes"
	"cmp"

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

// The orders. Ties on the timestamp break on the id, in the same direction.
const (
	NewestFirst Sort = "-timestamp"
	OldestFirst Sort = "timestamp"
	BySeq       Sort = "seq"
)

// A Key is an event's place in every order.
type Key struct {
	Timestamp event.Micros
	ID        uuid.UUID
	Seq       int64
}

// Compare returns a negative number if a comes before b, and a positive one if it comes after.
func (s Sort) Compare(a, b Key) int {
	if s == BySeq {
		return cmp.Compare(a.Seq, b.Seq)
	}
	if s == NewestFirst {
		a, b = b, a
	}
	if a.Timestamp != b.Timestamp {
		return cmp.Compare(a.Timestamp, b.Timestamp)
	}
	return bytes.Compare(a.ID[:], b.ID[:])
}
