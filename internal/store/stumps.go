package store

import (
	"cmp"
	"context"
	"maps"
	"math/bits"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/auditapi/auditapi/internal/proof"
)

// A stump is the hash of a subtree whose events have all been purged. Two stumps become their parent unless
// a checkpoint has been signed between them. No proof about a checkpoint or a retained event needs a hash
// from inside a stump, so the blocks inside one go too.

// A stump is stored as its last leaf's place in the block, its level, and its hash.
const stumpSize = 2 + tlog.HashSize

// queueStumps returns a map that has the stumps that end in each block, once the view is flushed.
func (v *view) queueStumps(blocks []int64) map[int64][]proof.Node {
	found := map[int64][]proof.Node{}
	v.batch.Queue(`SELECT block, nodes FROM stumps WHERE log = $1 AND block = ANY($2)`, int32(v.log), blocks).
		Query(func(rows pgx.Rows) error {
			for rows.Next() {
				raw := rows.RawValues()
				found[readInt64(raw[0])] = decodeStumps(readInt64(raw[0]), raw[1])
			}
			return rows.Err()
		})
	return found
}

// decodeStumps leaves out what is no subtree.
func decodeStumps(block int64, stored []byte) (nodes []proof.Node) {
	for ; len(stored) >= stumpSize; stored = stored[stumpSize:] {
		n := proof.Node{Last: block<<blockLevel + int64(stored[0]) + 1, Level: int(stored[1]), Hash: proof.Hash(stored[2:])}
		if n.Last > 0 && n.Level <= bits.TrailingZeros64(uint64(n.Last)) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// treeLock names the lock that a purge holds alone, and that the signing of checkpoints shares.
const treeLock = `('stumps'::regclass::integer, $1)`

// LeaveStumps makes a log's tree outlive some of its events. A purge calls it in a transaction of
// [Store.Transact], before it deletes exactly those events. It does not hold up writers. It fails with
// [ErrTampered] if one of them has been changed, of which its stump would leave no sign.
func (s *Store) LeaveStumps(ctx context.Context, tx pgx.Tx, log LogID, key Key, seqs *roaring64.Bitmap) error {
	v := s.viewIn(tx, log)
	v.batch.Queue(`SELECT pg_advisory_xact_lock`+treeLock, int32(log))
	v.batch.Queue(`SELECT `+plannerSettings+` FROM logs WHERE id = $1`, int32(log))
	v.queueTip("")
	if err := v.flush(ctx); err != nil {
		return err
	}
	var touched []int64
	for it := seqs.Iterator(); it.HasNext(); it.AdvanceIfNeeded(uint64(touched[len(touched)-1]+1)<<blockLevel + 1) {
		touched = append(touched, blockOf(int64(it.PeekNext())))
	}
	for some := range slices.Chunk(touched, blocksAtOnce) {
		if err := v.fell(ctx, key, seqs, some); err != nil {
			return err
		}
	}
	return v.flush(ctx)
}

const blocksAtOnce = 256

// fell queues the stumps for those of seqs that are in some blocks.
func (v *view) fell(ctx context.Context, key Key, seqs *roaring64.Bitmap, touched []int64) error {
	near := withSiblings(touched, v.head)
	blocks, old, signed := v.queueBlocks(touched), v.queueStumps(near), v.queueCheckpoints(near)
	if err := v.flush(ctx); err != nil {
		return err
	}
	nodes := slices.Concat(slices.Collect(maps.Values(old))...)
	for _, b := range touched {
		gone := roaring64.New()
		gone.AddRange(uint64(b<<blockLevel+1), uint64((b+1)<<blockLevel+1))
		gone.And(seqs)
		leaves, err := v.leavesOf(ctx, key, gone, blocks[b].marks)
		if err != nil {
			return err
		}
		nodes = append(nodes, leaves...)
	}
	slices.SortFunc(nodes, byLast)

	var settled, open proof.Frontier
	for _, n := range nodes {
		if signed.Contains(uint64(n.After())) {
			settled, open = append(settled, open...), nil
		}
		open.Add(n, nil)
	}
	v.replaceStumps(old, append(settled, open...))
	return nil
}

func byLast(a, b proof.Node) int { return cmp.Compare(a.Last, b.Last) }

// withSiblings returns the blocks in which a stump may end that one in the given blocks could merge with.
func withSiblings(blocks []int64, head int64) []int64 {
	near := roaring64.New()
	for _, b := range blocks {
		near.Add(uint64(b))
		for level := range bits.Len64(uint64(head >> blockLevel)) {
			near.Add(uint64((b>>level^1)<<level | (1<<level - 1)))
		}
	}
	numbers := make([]int64, 0, near.GetCardinality())
	for b := range roaring64.Values(near) {
		numbers = append(numbers, int64(b))
	}
	return numbers
}

// leavesOf computes some leaves of one block. Each must have its mark.
func (v *view) leavesOf(ctx context.Context, key Key, seqs *roaring64.Bitmap, marks []byte) (leaves []proof.Node, err error) {
	marker, first, last := newMarker(key), int64(seqs.Minimum()), int64(seqs.Maximum())
	err = v.eachRow(ctx, key, first-1, last, func(r *storedRow) {
		if r.sealed != nil && marker.has(marks, r.seq, r.leaf) && seqs.CheckedRemove(uint64(r.seq)) {
			leaves = append(leaves, proof.Node{Last: r.seq, Hash: r.leaf})
		}
	})
	if err == nil && !seqs.IsEmpty() {
		err = tamperedAt(int64(seqs.Minimum()))
	}
	return leaves, err
}

// replaceStumps queues what turns the old stumps into the new, and drops the blocks that these swallow.
func (v *view) replaceStumps(old map[int64][]proof.Node, nodes []proof.Node) {
	stored := map[int64][]byte{}
	var from, to []int64
	for _, n := range nodes {
		b := blockOf(n.Last)
		stored[b] = append(append(stored[b], byte(n.Last-1), byte(n.Level)), n.Hash[:]...)
		if n.Level >= blockLevel && !slices.Contains(old[b], n) {
			from, to = append(from, n.After()>>blockLevel), append(to, b)
		}
	}
	var merged, changed []int64
	var values [][]byte
	for b := range old {
		if stored[b] == nil {
			merged = append(merged, b)
		}
	}
	for b, value := range stored {
		if !slices.Equal(decodeStumps(b, value), old[b]) {
			changed, values = append(changed, b), append(values, value)
		}
	}
	v.batch.Queue(`DELETE FROM stumps WHERE log = $1 AND block = ANY($2)`, int32(v.log), merged)
	v.batch.Queue(`INSERT INTO stumps (log, block, nodes) SELECT $1, * FROM unnest($2::bigint[], $3::bytea[])
		ON CONFLICT (log, block) DO UPDATE SET nodes = excluded.nodes`, int32(v.log), changed, values)
	for i := range from {
		v.batch.Queue(`DELETE FROM blocks WHERE log = $1 AND block >= $2 AND block < $3`, int32(v.log), from[i], to[i])
	}
	v.batch.Queue(`UPDATE blocks SET marks = '' WHERE log = $1 AND block = ANY($2) AND marks <> ''`, int32(v.log), to)
}
