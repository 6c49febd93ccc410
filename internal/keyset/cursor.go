package keyset

import (
	"bytes"
	"crypto/hmac"
	"encoding/binary"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

// Uncounted is the Total of a walk that skipped the count.
const Uncounted = -1

// A Cursor is the whole state of a walk between two pages.
type Cursor struct {
	Scope       [16]byte // a hash of the tenant, the resource, the scope and the sort
	AsOf        int64
	Fingerprint Fingerprint
	From, To    event.Micros // as the first page resolved them
	IdleSince   event.Micros // likewise, in a list of flows
	Total       int64
	Delivered   int64
	Purged      bool  // a purge before the walk overlaps its scope
	Unjudged    int64 // events for which an erasure has left the walk in doubt
	Last        Key   // of the last item delivered, if there was one
	Figure      int64 // of that item, in a list that is sorted by one
}

// AtStart returns c as it was before the first item.
func (c *Cursor) AtStart() Cursor {
	start := *c
	start.Delivered, start.Last, start.Figure = 0, Key{}, 0
	return start
}

// Advance accounts for a page of n items that ends at last; more says whether items remain after it.
// It is the tripwire: it fails if the walk can no longer end with exactly Total items.
func (c *Cursor) Advance(n int, last Key, more bool) error {
	if n > 0 {
		c.Delivered, c.Last = c.Delivered+int64(n), last
	}
	if c.Total == Uncounted || more && c.Delivered < c.Total || !more && c.Delivered == c.Total {
		return nil
	}
	found := "only"
	if more || c.Delivered > c.Total {
		found = "at least"
	}
	if more {
		c.Delivered++
	}
	return problem.New(problem.IncompleteRead,
		"the walk found %s %d items where total_in_scope is %d, so stored events have been changed; "+
			"discard what it returned and tell the operator", found, c.Delivered, c.Total)
}

// A Signer authenticates cursors.
type Signer interface {
	Sign(message []byte) [16]byte
}

const cursorVersion = 1

// Encode returns c, signed, as text that needs no escaping in a URL.
func (c *Cursor) Encode(signer Signer) string {
	raw := append(make([]byte, 0, 160), cursorVersion)
	raw = append(append(append(raw, c.Scope[:]...), c.Fingerprint.Hash[:]...), c.Last.ID[:]...)
	for _, n := range [...]int64{
		c.AsOf, int64(c.Fingerprint.Purges), int64(c.From), int64(c.To), c.Total, c.Delivered, int64(c.Last.Timestamp), c.Last.Seq,
		int64(c.IdleSince),
	} {
		raw = binary.AppendVarint(raw, n)
	}
	tail := []byte{0}
	if c.Purged {
		tail[0] = 1
	}
	for _, n := range [...]int64{c.Figure, int64(c.Fingerprint.Erasures), c.Unjudged} {
		tail = binary.AppendVarint(tail, n)
	}
	raw = append(raw, bytes.TrimRight(tail, "\x00")...)
	signature := signer.Sign(raw)
	return encoding.EncodeToString(append(raw, signature[:]...))
}

// Decode is the inverse of [Cursor.Encode]. It also refuses a cursor of any other scope.
func Decode(text string, signer Signer, scope [16]byte) (Cursor, error) {
	raw := decode(text)
	end := len(raw) - 16
	if end < 1+3*16 {
		return Cursor{}, errBadCursor
	}
	if signature := signer.Sign(raw[:end]); !hmac.Equal(signature[:], raw[end:]) || raw[0] != cursorVersion {
		return Cursor{}, errBadCursor
	}
	var c Cursor
	raw = raw[1:end]
	for _, part := range [...][]byte{c.Scope[:], c.Fingerprint.Hash[:], c.Last.ID[:]} {
		raw = raw[copy(part, raw):]
	}
	if c.Scope != scope {
		return Cursor{}, problem.New(problem.InvalidCursor,
			"cursor belongs to another scope; send it with the same filters, times and sort as the first page")
	}
	next := func() int64 {
		n, size := binary.Varint(raw)
		raw = raw[size:]
		return n
	}
	c.AsOf, c.Fingerprint.Purges, c.From, c.To = next(), uint32(next()), event.Micros(next()), event.Micros(next())
	c.Total, c.Delivered, c.Last.Timestamp, c.Last.Seq = next(), next(), event.Micros(next()), next()
	c.IdleSince = event.Micros(next())
	if len(raw) > 0 { // the rest is left out where it is zero
		c.Purged, raw = raw[0] == 1, raw[1:]
	}
	c.Figure, c.Fingerprint.Erasures, c.Unjudged = next(), uint32(next()), next()
	return c, nil
}

var errBadCursor = problem.New(problem.InvalidCursor,
	"cursor is not one that was issued for this tenant; send next_cursor exactly as it came")
