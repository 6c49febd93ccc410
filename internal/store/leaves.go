package store

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/proof"
)

// A Key is what it takes to compute a log's leaves again. No value that it opens leaves the store.
type Key interface {
	Signer
	Open(*event.Event) error
}

// A storedRow is a whole row of events, and the leaf that it gives. It is valid until the next.
type storedRow struct {
	seq    int64
	raw    [][]byte     // the whole shape, month and loose
	sealed *event.Event // or nil if the row does not decode or decrypt
	clear  event.Event
	leaf   proof.Hash
}

// eachRow yields the rows of a selection in order of seq, and holds one at a time. It trusts nothing in them.
func (v *view) eachRow(ctx context.Context, key Key, sel selection, yield func(*storedRow)) error {
	dec := decoder{shape: wholeShape, dict: v.dict}
	var digester proof.Digester
	var r storedRow
	q := v.newQuery()
	v.queue(q, "SELECT "+wholeShape.whole+", month, loose"+q.bySeq(sel)+" ORDER BY seq_block(seq), seq").
		Query(func(rows pgx.Rows) error {
			for rows.Next() {
				r.raw, r.sealed = rows.RawValues(), nil
				r.seq = readInt64(r.raw[2])
				if !slices.ContainsFunc(r.raw, func(value []byte) bool { return value == nil }) {
					v.reset()
					v.rowBuffer.add(r.raw)
					if e, err := dec.decode(&v.rows[0]); err == nil {
						r.hash(key, &digester, e)
					}
				}
				yield(&r)
			}
			return rows.Err()
		})
	return v.flush(ctx)
}

func (r *storedRow) hash(key Key, digester *proof.Digester, e *event.Event) {
	if r.clear = *e; key.Open(&r.clear) == nil {
		r.clear.Salt = e.Salt
		r.sealed, r.leaf = e, leafOf(digester, &r.clear)
	}
}

func leafOf(digester *proof.Digester, clear *event.Event) proof.Hash {
	return proof.Leaf(digester.Digest(clear), clear.Seq, clear.ReceivedAt)
}

// has reports whether the marks of a block have that of a leaf, at its seq.
func (m *marker) has(marks []byte, seq int64, leaf proof.Hash) bool {
	return bytes.Equal(m.mark(leaf), markOf(marks, seq))
}

// markOf returns the mark of seq, given those of its block, or nil if they lack it.
func markOf(marks []byte, seq int64) []byte {
	if end := int((seq-1)%blockSize+1) * markSize; end <= len(marks) {
		return marks[end-markSize : end]
	}
	return nil
}

// CheckEvents fails with [ErrTampered] unless some events of a log are as they were stored. They must be in
// order of seq, with every field in clear, and with their salts.
func (s *Store) CheckEvents(ctx context.Context, log LogID, key Signer, events []event.Event) error {
	numbers := make([]int64, len(events))
	for i := range events {
		numbers[i] = blockOf(events[i].Seq)
	}
	numbers = slices.Compact(numbers)
	return s.read(ctx, log, false, func(v *view) error {
		v.queueTip("")
		if err := v.flush(ctx); err != nil {
			return err
		}
		blocks, marker := v.queueBlocks(numbers), newMarker(key)
		var digester proof.Digester
		err := v.flush(ctx)
		for i := 0; err == nil && i < len(events); i++ {
			if e := &events[i]; !marker.has(blocks[blockOf(e.Seq)].marks, e.Seq, leafOf(&digester, e)) {
				err = tamperedAt(e.Seq)
			}
		}
		return err
	})
}

// A block is a row of the blocks table.
type block struct{ hashes, marks []byte }

// hash returns that of the subtree of a level that ends with the block.
func (b block) hash(level int) (h proof.Hash, ok bool) {
	start := (level - blockLevel) * len(h)
	return h, start < len(b.hashes) && copy(h[:], b.hashes[start:]) == len(h)
}

// queueBlocks returns a map that has those of the blocks that exist, once the view is flushed. The block
// that is not yet full has its marks alone.
func (v *view) queueBlocks(numbers []int64) map[int64]block {
	found := map[int64]block{v.head >> blockLevel: {marks: v.marks}}
	v.batch.Queue(`SELECT block, hashes, marks FROM blocks WHERE log = $1 AND block = ANY($2)`, int32(v.log), numbers).
		Query(func(rows pgx.Rows) error {
			for rows.Next() {
				raw := rows.RawValues()
				found[readInt64(raw[0])] = block{bytes.Clone(raw[1]), bytes.Clone(raw[2])}
			}
			return rows.Err()
		})
	return found
}

// ErrTampered means that a log no longer gives the hashes that were stored for it.
var ErrTampered = problem.New(problem.Internal, "the log has been changed in the database; the operator's `auditapi verify` says where")

func tamperedAt(seq int64) error { return fmt.Errorf("seq %d: %w", seq, ErrTampered) }

var errPurgedAcross = problem.New(problem.Purged, "the log has been purged around that seq, at which no checkpoint had been signed")
