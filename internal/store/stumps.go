package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"math/bits"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/proof"
)

// A stump is the hash of a subtree whose events have all been purged. Two stumps become their parent unless
// a checkpoint has been signed between them. No proof about a checkpoint or a retained event needs a hash
// from inside a stump, so the blocks inside one go too.
//
// A stump is sealed with the tenant's key, so only a purge can make one. That tells purged events from removed
// ones, seq by seq, with no list of them that would grow for ever.
type stump struct {
	proof.Node
	seal [sealSize]byte
}

// A stump is stored as its last leaf's place in the block, its level, its hash and its seal.
const (
	sealSize  = 8
	stumpSize = 2 + tlog.HashSize + sealSize
)

// stumpSeal leaves out the hash, for which the tree vouches.
func stumpSeal(key Signer, log LogID, n proof.Node) [sealSize]byte {
	message := binary.BigEndian.AppendUint32(append(make([]byte, 0, 32), "stump\x00"...), uint32(log))
	seal := key.Sign(append(binary.BigEndian.AppendUint64(message, uint64(n.Last)), byte(n.Level)))
	return [sealSize]byte(seal[:])
}

func (s stump) sealed(key Signer, log LogID) bool { return s.seal == stumpSeal(key, log, s.Node) }

// queueStumps calls yield with the stumps of the rows that a condition selects, whose arguments begin at $2.
func (v *view) queueStumps(yield func(stump), condition string, args ...any) {
	v.batch.Queue(`SELECT block, nodes FROM stumps WHERE log = $1 AND `+condition, append([]any{int32(v.log)}, args...)...).
		Query(func(rows pgx.Rows) error {
			for rows.Next() {
				decodeStumps(readInt64(rows.RawValues()[0]), rows.RawValues()[1], yield)
			}
			return rows.Err()
		})
}

func encodeStumps(key Signer, log LogID, nodes []proof.Node) (stored []byte) {
	for _, n := range nodes {
		seal := stumpSeal(key, log, n)
		stored = append(append(append(stored, byte(n.Last-1), byte(n.Level)), n.Hash[:]...), seal[:]...)
	}
	return stored
}

// decodeStumps leaves out what is no subtree.
func decodeStumps(block int64, stored []byte, yield func(stump)) {
	for ; len(stored) >= stumpSize; stored = stored[stumpSize:] {
		n := proof.Node{Last: block<<blockLevel + int64(stored[0]) + 1, Level: int(stored[1]), Hash: proof.Hash(stored[2:])}
		if n.Last > 0 && n.Level <= bits.TrailingZeros64(uint64(n.Last)) {
			yield(stump{n, [sealSize]byte(stored[2+tlog.HashSize:])})
		}
	}
}

// treeLock names the lock that a purge holds alone, and that the signing of checkpoints shares.
const treeLock = `('stumps'::regclass::integer, $1)`

// leaveStumps makes the tree outlive the chosen events before they go, and sets Toll and LastReceived. It does not hold
// up writers. It fails with [ErrTampered] if one of them has been changed, of which its stump would leave no sign;
// but a block before checkFrom that goes whole leaves its stored hash, and its events are not read.
func (p *Purge) leaveStumps(ctx context.Context, key Key, checkFrom int64) error {
	v, seqs := p.view, p.Seqs
	p.Toll = tollOf(key, seqs)
	v.batch.Queue(`SELECT pg_advisory_xact_lock`+treeLock, int32(v.log))
	v.queueTip("")
	if err := v.flush(ctx); err != nil {
		return err
	}
	var touched []int64
	for it := seqs.Iterator(); it.HasNext(); it.AdvanceIfNeeded(uint64(touched[len(touched)-1]+1)<<blockLevel + 1) {
		touched = append(touched, blockOf(int64(it.PeekNext())))
	}
	for some := range slices.Chunk(touched, blocksAtOnce) {
		if err := p.fell(ctx, key, some, checkFrom); err != nil {
			return err
		}
	}
	return v.flush(ctx)
}

const blocksAtOnce = 256

// fell queues the stumps for the chosen events that are in some blocks.
func (p *Purge) fell(ctx context.Context, key Key, touched []int64, checkFrom int64) error {
	v := p.view
	near := withSiblings(touched, v.head)
	blocks, signed, old := v.queueBlocks(touched), v.queueCheckpoints(near), map[int64][]proof.Node{}
	var forged error
	v.queueStumps(func(s stump) {
		if old[blockOf(s.Last)] = append(old[blockOf(s.Last)], s.Node); !s.sealed(key, v.log) {
			forged = tamperedAt(s.Last) // its parent would get a true seal
		}
	}, `block = ANY($2)`, near)
	if err := v.flush(ctx); err != nil || forged != nil {
		return cmp.Or(err, forged)
	}
	standing := maps.Clone(old)
	for _, b := range touched {
		whole := proof.Node{Level: blockLevel, Last: (b + 1) << blockLevel}
		gone, stored := among(p.Seqs, whole.After(), whole.Last), false
		whole.Hash, stored = blocks[b].hash(blockLevel)
		if b < checkFrom && stored && int64(gone.GetCardinality())+leavesIn(old[b]) == blockSize && among(signed, whole.After(), whole.Last-1).IsEmpty() {
			standing[b] = []proof.Node{whole}
			continue
		}
		leaves, err := v.leavesOf(ctx, key, gone, blocks[b].marks, &p.LastReceived)
		if err != nil {
			return err
		}
		standing[b] = slices.Concat(old[b], leaves)
	}
	nodes := slices.Concat(slices.Collect(maps.Values(standing))...)
	slices.SortFunc(nodes, byLast)

	var settled, open proof.Frontier
	for _, n := range nodes {
		if signed.Contains(uint64(n.After())) {
			settled, open = append(settled, open...), nil
		}
		open.Add(n, nil)
	}
	v.replaceStumps(key, old, append(settled, open...))
	return nil
}

// among returns the part of a set that is in a range of seq.
func among(seqs *roaring64.Bitmap, after, through int64) *roaring64.Bitmap {
	part := roaring64.New()
	part.AddRange(uint64(after+1), uint64(through+1))
	part.And(seqs)
	return part
}

func leavesIn(nodes []proof.Node) (n int64) {
	for _, node := range nodes {
		n += node.Last - node.After()
	}
	return n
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

// leavesOf computes some leaves of one block, and raises received to the last of their received_at. Each must have
// its mark, and no other row: a purge may have chosen it by what that one says.
func (v *view) leavesOf(ctx context.Context, key Key, seqs *roaring64.Bitmap, marks []byte, received *event.Micros) (leaves []proof.Node, err error) {
	marker, sel := newMarker(key), everything.between(int64(seqs.Minimum())-1, int64(seqs.Maximum()))
	if int64(seqs.GetCardinality()) < sel.asOf-sel.afterSeq { // the rows that stay need not be decrypted and hashed
		sel = sel.and(func(q *query) string { return isAmong("seq", q.bind(seqs.ToArray())) })
	}
	var forged error
	err = v.eachRow(ctx, key, sel, func(r *storedRow) {
		if r.sealed == nil || !marker.has(marks, r.seq, r.leaf) || !seqs.CheckedRemove(uint64(r.seq)) {
			forged = cmp.Or(forged, tamperedAt(r.seq))
			return
		}
		leaves, *received = append(leaves, proof.Node{Last: r.seq, Hash: r.leaf}), max(*received, r.sealed.ReceivedAt)
	})
	if forged == nil && !seqs.IsEmpty() {
		forged = tamperedAt(int64(seqs.Minimum()))
	}
	return leaves, cmp.Or(err, forged)
}

// replaceStumps queues what turns the old stumps into the new, and drops the blocks that these swallow.
func (v *view) replaceStumps(key Signer, old map[int64][]proof.Node, nodes []proof.Node) {
	ending := map[int64][]proof.Node{}
	var from, to []int64
	for _, n := range nodes {
		b := blockOf(n.Last)
		if ending[b] = append(ending[b], n); n.Level >= blockLevel && !slices.Contains(old[b], n) {
			from, to = append(from, n.After()>>blockLevel), append(to, b)
		}
	}
	var merged, changed []int64
	var values [][]byte
	for b := range old {
		if ending[b] == nil {
			merged = append(merged, b)
		}
	}
	for b, nodes := range ending {
		if !slices.Equal(nodes, old[b]) {
			changed, values = append(changed, b), append(values, encodeStumps(key, v.log, nodes))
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
