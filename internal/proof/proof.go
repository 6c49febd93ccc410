// Package proof defines the hashes that bind a log to its events.
//
// An event's digest covers its standard fields as they are served, and its restricted values through a
// salted hash. So a digest reveals nothing of those values, and stays valid once they and their salt are
// destroyed. A leaf adds the event's place in the log, and a chain covers every leaf so far.
package proof

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/auditapi/auditapi/internal/event"
)

// A Hash is a SHA-256.
type Hash = [sha256.Size]byte

// A Digester computes digests. Its zero value is ready, and it reuses its memory.
type Digester struct{ buf []byte }

// Digest hashes an event that has its salt, and whose restricted values are still in clear.
func (d *Digester) Digest(e *event.Event) Hash {
	var commitment Hash
	if restricted := e.Present(event.Restricted); restricted != 0 {
		d.buf = append(d.buf[:0], e.Salt...)
		for f := range restricted.Fields() {
			d.buf = binary.BigEndian.AppendUint32(append(d.buf, byte(f)), uint32(len(e.Values[f])))
			d.buf = append(d.buf, e.Values[f]...)
		}
		commitment = sha256.Sum256(d.buf)
	}
	d.buf = e.AppendJSON(append(d.buf[:0], commitment[:]...), event.Projection{Fields: event.Standard &^ event.Assigned})
	return sha256.Sum256(d.buf)
}

// Leaf returns the RFC 6962 leaf hash of an event's digest, seq and time of receipt.
func Leaf(digest Hash, seq int64, receivedAt event.Micros) Hash {
	var record [1 + sha256.Size + 16]byte
	copy(record[1:], digest[:])
	binary.BigEndian.PutUint64(record[1+sha256.Size:], uint64(seq))
	binary.BigEndian.PutUint64(record[1+sha256.Size+8:], uint64(receivedAt))
	return sha256.Sum256(record[:])
}

// Chain extends the chain of a log, empty at first, by the leaves of one commit.
func Chain(previous []byte, leaves []Hash) []byte {
	h := sha256.New()
	h.Write(previous)
	for i := range leaves {
		h.Write(leaves[i][:])
	}
	return h.Sum(nil)
}

// Position returns a short hash of a log up to seq, given the chain of the commit that holds seq.
func Position(chain []byte, seq int64) [16]byte {
	sum := sha256.Sum256(append(binary.BigEndian.AppendUint64(make([]byte, 0, 8+sha256.Size), uint64(seq)), chain...))
	return [16]byte(sum[:])
}
