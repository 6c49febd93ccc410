package tree

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/pgtest"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/proof"
	"github.com/auditapi/auditapi/migrations"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A plainKey has no secret.
type plainKey struct{}

func (plainKey) Sign(message []byte) [16]byte { return proof.Position(message, 0) }

const testLog = 3

// A grove is a stored tree beside the one that package tlog makes of the same leaves.
type grove struct {
	*testing.T
	db     *pg.DB
	leaves []proof.Hash
	hashes []proof.Hash
	signed []int64
	purged *roaring64.Bitmap
}

func newGrove(t *testing.T) *grove {
	db, err := pg.Open(t.Context(), pgtest.URL(t))
	check(t, err)
	t.Cleanup(db.Close)
	_, err = migrations.Apply(t.Context(), db.Pool())
	check(t, err)
	_, err = db.Pool().Exec(t.Context(), `INSERT INTO tenants (id, name, wrapped_key) VALUES (1, 'acme', '')`)
	check(t, err)
	_, err = db.Pool().Exec(t.Context(), `INSERT INTO logs (tenant, id, name, seal) VALUES (1, $1, 'events', $2)`, testLog, SealOf(plainKey{}, testLog, 0, nil))
	check(t, err)
	return &grove{T: t, db: db, purged: roaring64.New()}
}

// with calls use with the tree, in a transaction.
func (g *grove) with(use func(*Tree) error) error {
	return g.db.Transact(g.Context(), func(tx pgx.Tx) error {
		tree := &Tree{Pipeline: pg.In(tx, testLog), Key: plainKey{}, Leaves: func(_ context.Context, after, through int64) ([]proof.Node, error) {
			return g.retained(func(seq int64) bool { return after < seq && seq <= through }), nil
		}}
		tree.QueueTip("")
		check(g.T, tree.Flush(g.Context()))
		return use(tree)
	})
}

// retained returns the leaves of the chosen events that have not been purged.
func (g *grove) retained(chosen func(seq int64) bool) (leaves []proof.Node) {
	for i, hash := range g.leaves {
		if seq := int64(i + 1); chosen(seq) && !g.purged.Contains(uint64(seq)) {
			leaves = append(leaves, proof.Node{Last: seq, Hash: hash})
		}
	}
	return leaves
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
	for range n {
		leaf := proof.Leaf(proof.Hash{}, g.head()+1, 0)
		hashes, err := tlog.StoredHashesForRecordHash(g.head(), leaf, g)
		check(g.T, err)
		g.leaves, g.hashes = append(g.leaves, leaf), append(g.hashes, hashes...)
	}
	check(g.T, g.with(func(tree *Tree) error {
		if root := tree.Grow(slices.Values(g.leaves[tree.Size:])); root != g.root(g.head()) {
			g.Fatalf("at size %d, Grow gives the root %v, want %v", g.head(), root, g.root(g.head()))
		}
		tree.Queue(`UPDATE logs SET head = $2, frontier = $3, marks = $4, seal = $5 WHERE id = $1`, tree.Size, tree.Frontier, tree.Tags, tree.Seal)
		return tree.Flush(g.Context())
	}))
}

func (g *grove) sign() {
	size, err := NoteCheckpoint(g.Context(), g.db, testLog, math.MaxInt64)
	check(g.T, err)
	g.signed = append(g.signed, size)
}

// purge removes one in so many of the events in a range.
func (g *grove) purge(first, last, step int64) {
	seqs := roaring64.New()
	for seq := first; seq <= last; seq += step {
		seqs.Add(uint64(seq))
	}
	seqs.AndNot(g.purged)
	check(g.T, g.with(func(tree *Tree) error {
		return tree.Prune(g.Context(), seqs, func(wanted *roaring64.Bitmap) ([]proof.Node, error) {
			return g.retained(func(seq int64) bool { return wanted.Contains(uint64(seq)) }), nil
		})
	}))
	g.purged.Or(seqs)
}

// prove checks every checkpoint, and some of the retained events.
func (g *grove) prove(random *rand.Rand) {
	ctx := g.Context()
	check(g.T, g.with(func(tree *Tree) error {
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

func TestAPurgedRangeShrinksToOneHash(t *testing.T) {
	g := newGrove(t)
	g.append(4096 + 10)
	for first := int64(1); first < 4096; first += 700 {
		g.purge(first, min(first+699, 4096), 1)
	}
	var subtrees, blocks int
	check(t, g.db.Pool().QueryRow(t.Context(), `SELECT (SELECT sum(length(nodes)) FROM stumps), (SELECT sum(length(hashes || marks)) FROM blocks)`).
		Scan(&subtrees, &blocks))
	if subtrees != prunedSize || blocks != 5*tlog.HashSize {
		t.Errorf("%d bytes of pruned subtrees and %d of blocks are left, want one pruned subtree and the hashes of one block", subtrees, blocks)
	}
	for _, size := range []int64{1, 256, 4095} {
		err := g.with(func(tree *Tree) error {
			_, err := tree.Root(t.Context(), size)
			return err
		})
		if problem.CodeOf(err) != problem.Purged {
			t.Errorf("Root(%d) inside the purged range: %v", size, err)
		}
	}
}
