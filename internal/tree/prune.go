package tree

import (
	"cmp"
	"context"
	"maps"
	"math/bits"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/proof"
)

// Prune makes the tree outlive some events before they go. It does not hold up writers. A block that goes whole
// leaves its stored hash; of any other, it calls leavesOf with the seqs that go, and needs their leaves.
func (t *Tree) Prune(ctx context.Context, seqs *roaring64.Bitmap, leavesOf func(*roaring64.Bitmap) ([]proof.Node, error)) error {
	t.Queue(pg.Pruning.Alone())
	t.QueueTip("")
	if err := t.Flush(ctx); err != nil {
		return err
	}
	var touched []int64
	for it := seqs.Iterator(); it.HasNext(); it.AdvanceIfNeeded(uint64(touched[len(touched)-1]+1)<<BlockLevel + 1) {
		touched = append(touched, BlockOf(int64(it.PeekNext())))
	}
	for some := range slices.Chunk(touched, blocksAtOnce) {
		if err := t.pruneBlocks(ctx, seqs, some, leavesOf); err != nil {
			return err
		}
	}
	return t.Flush(ctx)
}

const blocksAtOnce = 256

// pruneBlocks queues the pruned subtrees for the events that go from some blocks.
func (t *Tree) pruneBlocks(ctx context.Context, seqs *roaring64.Bitmap, touched []int64, leavesOf func(*roaring64.Bitmap) ([]proof.Node, error)) error {
	near := withSiblings(touched, t.Size)
	blocks, signed, old := t.QueueBlocks(touched), t.queueCheckpoints(near), map[int64][]proof.Node{}
	var forged error
	t.QueuePruned(func(s Pruned) {
		if old[BlockOf(s.Last)] = append(old[BlockOf(s.Last)], s.Node); !t.Made(s) {
			forged = tamperedAt(s.Last) // its parent would get a true seal
		}
	}, `block = ANY($2)`, near)
	if err := t.Flush(ctx); err != nil || forged != nil {
		return cmp.Or(err, forged)
	}
	var nodes []proof.Node
	partial, kept := roaring64.New(), maps.Clone(old)
	for _, b := range touched {
		whole := proof.Node{Level: BlockLevel, Last: (b + 1) << BlockLevel}
		gone, stored := among(seqs, whole.After(), whole.Last), false
		whole.Hash, stored = blocks[b].Hash(BlockLevel)
		if stored && int64(gone.GetCardinality())+leavesIn(old[b]) == BlockSize && among(signed, whole.After(), whole.Last-1).IsEmpty() {
			kept[b] = []proof.Node{whole}
		} else {
			partial.Or(gone)
		}
	}
	if !partial.IsEmpty() {
		var err error
		if nodes, err = leavesOf(partial); err != nil {
			return err
		}
	}
	nodes = append(nodes, slices.Concat(slices.Collect(maps.Values(kept))...)...)
	slices.SortFunc(nodes, byLast)
	var settled, open proof.Frontier
	for _, n := range nodes {
		if signed.Contains(uint64(n.After())) {
			settled, open = append(settled, open...), nil
		}
		open.Add(n, nil)
	}
	t.replacePruned(old, append(settled, open...))
	return nil
}

// queueCheckpoints returns a set that has the sizes that were signed in the blocks, after the next flush.
func (t *Tree) queueCheckpoints(blocks []int64) *roaring64.Bitmap {
	sizes, size := roaring64.New(), uint64(0)
	pg.ForEach(t.Queue(`SELECT size FROM unnest($2::bigint[]) b, LATERAL (
			SELECT size FROM checkpoints WHERE log = $1 AND size > b * $3 AND size <= (b + 1) * $3 LIMIT $3
		) c`, blocks, int64(BlockSize)), []any{&size}, func() { sizes.Add(size) })
	return sizes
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

// withSiblings returns the blocks in which a pruned subtree may end that one in the given blocks could merge with.
func withSiblings(blocks []int64, head int64) []int64 {
	near := roaring64.New()
	for _, b := range blocks {
		near.Add(uint64(b))
		for level := range bits.Len64(uint64(head >> BlockLevel)) {
			near.Add(uint64((b>>level^1)<<level | (1<<level - 1)))
		}
	}
	numbers := make([]int64, 0, near.GetCardinality())
	for b := range roaring64.Values(near) {
		numbers = append(numbers, int64(b))
	}
	return numbers
}

// replacePruned queues what turns the old pruned subtrees into the new, and drops the blocks that these swallow.
func (t *Tree) replacePruned(old map[int64][]proof.Node, nodes []proof.Node) {
	ending := map[int64][]proof.Node{}
	var from, to []int64
	for _, n := range nodes {
		b := BlockOf(n.Last)
		if ending[b] = append(ending[b], n); n.Level >= BlockLevel && !slices.Contains(old[b], n) {
			from, to = append(from, n.After()>>BlockLevel), append(to, b)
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
			changed, values = append(changed, b), append(values, encodePruned(t.Key, t.Log, nodes))
		}
	}
	t.Queue(`DELETE FROM stumps WHERE log = $1 AND block = ANY($2)`, merged)
	t.Queue(`INSERT INTO stumps (log, block, nodes) SELECT $1, * FROM unnest($2::bigint[], $3::bytea[])
		ON CONFLICT (log, block) DO UPDATE SET nodes = excluded.nodes`, changed, values)
	for i := range from {
		t.Queue(`DELETE FROM blocks WHERE log = $1 AND block >= $2 AND block < $3`, from[i], to[i])
	}
	t.Queue(`UPDATE blocks SET marks = '' WHERE log = $1 AND block = ANY($2) AND marks <> ''`, to)
}
