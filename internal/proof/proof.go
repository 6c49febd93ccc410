// Package proof defines the hashes that bind a log to its events.
//
// An event's digest covers its standard fields as they are served, and its restricted values through a
// salted hash. So a digest reveals nothing of those values, and stays valid once they and their salt are
// destroyed. A leaf adds the event's place in the log, and the leaves in order of seq make the Merkle tree
// of RFC 6962, whose root a checkpoint signs.
package proof

import (
	"crypto/sha256"
	"encoding/binary"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/auditapi/auditapi/internal/event"
)

// A Hash is a SHA-256.
type Hash = tlog.Hash

// A Digester computes digests. Its zero value is ready, and it reuses its memory.
type Digester struct{ buf []byte }

// Commitment returns the salted hash of an event's restricted values, or zeros if it never had any. Unless
// the event has been erased, it must have its salt, and those values in clear.
func (d *Digester) Commitment(e *event.Event) (commitment Hash) {
	restricted := e.Present(event.Restricted)
	if restricted == 0 {
		copy(commitment[:], e.Commitment)
		return commitment
	}
	d.buf = append(d.buf[:0], e.Salt...)
	for f := range restricted.Fields() {
		d.buf = binary.BigEndian.AppendUint32(append(d.buf, byte(f)), uint32(len(e.Values[f])))
		d.buf = append(d.buf, e.Values[f]...)
	}
	return sha256.Sum256(d.buf)
}

// Digest hashes an event that is as [Digester.Commitment] needs it.
func (d *Digester) Digest(e *event.Event) Hash {
	commitment := d.Commitment(e)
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

// Position returns a short hash of a log up to seq, given its root after the commit that holds seq.
func Position(root []byte, seq int64) [16]byte {
	sum := sha256.Sum256(append(binary.BigEndian.AppendUint64(make([]byte, 0, 8+sha256.Size), uint64(seq)), root...))
	return [16]byte(sum[:])
}

// Leaf returns the leaf of a stored event that is as [Digester.Commitment] needs it.
func (d *Digester) Leaf(e *event.Event) Node {
	return Node{Last: e.Seq, Hash: Leaf(d.Digest(e), e.Seq, e.ReceivedAt)}
}
