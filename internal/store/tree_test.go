package store

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/proof"
)

// A grove is a log beside the tree that package tlog makes of the same leaves.
type grove struct {
	*testing.T
	store  *Store
	log    LogID
	leaves []proof.Hash
	hashes []proof.Hash
	signed []int64
	purged *roaring64.Bitmap
}

func newGrove(t *testing.T) *grove {
	g := &grove{T: t, store: newStore(t), purged: roaring64.New()}
	g.log = newLog(t, g.store, 1)
	check(t, g.store.Transact(t.Context(), func(tx pgx.Tx) error { return SealLogs(t.Context(), tx, 1, plainKey{}) }))
	return g
}

func (g *grove) ReadHashes(indexes []int64) (hashes []proof.Hash, _ error) {
	for _, i := range indexes {
		hashes = append(hashes, g.hashes[i])
	}
	return hashes, nil
}

func (g *grove) head() int64 { return int64(len(g.leaves)) }

func (g *grove) root(size int64) proof.Hash {
	root, err := tlog.TreeHash(size, g)
	check(g.T, err)
	return root
}

func (g *grove) append(n int) {
	events := make([]event.Event, n)
	for i := range events {
		events[i] = newEventAt(time.Now())
	}
	g.add(events)
}

func (g *grove) add(events []event.Event) {
	batch := batchOf(events...)
	for i := range events {
		batch.Digests[i] = new(proof.Digester).Digest(&batch.Events[i])
	}
	_, err := g.store.Append(g.Context(), g.log, batch)
	check(g.T, err)
	for i, e := range batch.Events {
		leaf := proof.Leaf(batch.Digests[i], e.Seq, e.ReceivedAt)
		hashes, err := tlog.StoredHashesForRecordHash(g.head(), leaf, g)
		check(g.T, err)
		g.leaves, g.hashes = append(g.leaves, leaf), append(g.hashes, hashes...)
	}
}

func (g *grove) sign() {
	size, err := g.store.NoteCheckpoint(g.Context(), g.log, AtHead)
	check(g.T, err)
	g.signed = append(g.signed, size)
}

// purge removes one in so many of the events in a range.
func (g *grove) purge(first, last, step int64) {
	seqs, list := roaring64.New(), []int64{}
	for seq := first; seq <= last; seq += step {
		if g.purged.CheckedAdd(uint64(seq)) {
			seqs.Add(uint64(seq))
			list = append(list, seq)
		}
	}
	check(g.T, g.store.Destroy(g.Context(), func(tx pgx.Tx) error {
		check(g.T, g.store.LeaveStumps(g.Context(), tx, g.log, plainKey{}, seqs))
		_, err := tx.Exec(g.Context(), `DELETE FROM events WHERE seq = ANY($1)`, list)
		return err
	}))
}

// prove checks every checkpoint, and some of the retained events.
func (g *grove) prove(random *rand.Rand) {
	ctx := g.Context()
	check(g.T, g.store.ReadTree(ctx, g.log, plainKey{}, func(tree *Tree) error {
		for _, size := range g.signed {
			if root, err := tree.Root(ctx, size); err != nil || root != g.root(size) {
				g.Fatalf("Root(%d) = %v, %v; want %v", size, root, err, g.root(size))
			}
			if seq := 1 + random.Int64N(size); !g.purged.Contains(uint64(seq)) {
				path, err := tlog.ProveRecord(size, seq-1, tree.Hashes(ctx))
				check(g.T, err)
				check(g.T, tlog.CheckRecord(path, size, g.root(size), seq-1, g.leaves[seq-1]))
			}
		}
		return nil
	}))
}

func TestCheckpointsAndRetainedEventsStayProvableThroughPurges(t *testing.T) {
	g, random := newGrove(t), rand.New(rand.NewPCG(1, 2))
	for round := range 24 {
		g.append([]int{1, 255, 256, 1300}[round%4] + random.IntN(2)*random.IntN(100))
		if round%3 == 0 {
			g.sign()
		}
		first := 1 + random.Int64N(g.head())
		g.purge(first, min(first+random.Int64N(2000), g.head()), 1+random.Int64N(2)*random.Int64N(4))
		g.prove(random)
	}
	g.purge(1, g.head(), 1)
	g.append(300)
	g.sign()
	g.prove(random)
}

func TestAPurgedStretchShrinksToOneHash(t *testing.T) {
	g := newGrove(t)
	g.append(4096 + 10)
	for first := int64(1); first < 4096; first += 700 {
		g.purge(first, min(first+699, 4096), 1)
	}
	var stumps, blocks int
	check(t, g.store.writes.QueryRow(t.Context(), `SELECT (SELECT sum(length(nodes)) FROM stumps), (SELECT sum(length(hashes || marks)) FROM blocks)`).
		Scan(&stumps, &blocks))
	if stumps != stumpSize || blocks != 5*tlog.HashSize {
		t.Errorf("%d bytes of stumps and %d of blocks are left, want one stump and the hashes of one block", stumps, blocks)
	}
	for _, size := range []int64{1, 256, 4095} {
		err := g.store.ReadTree(t.Context(), g.log, plainKey{}, func(tree *Tree) error {
			_, err := tree.Root(t.Context(), size)
			return err
		})
		if problem.CodeOf(err) != problem.Purged {
			t.Errorf("Root(%d) inside the stretch: %v", size, err)
		}
	}
}
