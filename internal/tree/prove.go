package tree

import (
	"context"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/proof"
)

// NoteCheckpoint makes sure that no later purge takes the hashes that a checkpoint of a size needs. It returns that
// size, which for [math.MaxInt64] is the head.
func NoteCheckpoint(ctx context.Context, db *pg.DB, log int32, size int64) (int64, error) {
	const look = `SELECT head, EXISTS (SELECT FROM checkpoints WHERE log = $1 AND size = least(head, $2)) FROM logs WHERE id = $1`
	var head int64
	var noted bool
	if err := db.Pool().QueryRow(ctx, look, log, size).Scan(&head, &noted); err != nil {
		return 0, err
	}
	if size != math.MaxInt64 && size > head {
		return 0, beyondHead(size, head)
	}
	if noted {
		return min(size, head), nil
	}
	err := db.Transact(ctx, func(tx pgx.Tx) error {
		batch := &pgx.Batch{}
		batch.Queue(pg.Pruning.Shared(), log)
		batch.Queue(`INSERT INTO checkpoints (log, size) SELECT id, least(head, $2) FROM logs WHERE id = $1
			ON CONFLICT (log, size) DO UPDATE SET size = excluded.size RETURNING size`, log, size).
			QueryRow(func(row pgx.Row) error { return row.Scan(&size) })
		return tx.SendBatch(ctx, batch).Close()
	})
	return size, err
}

func beyondHead(size, head int64) error {
	return problem.New(problem.InvalidParameter, "as_of=%d is beyond the log's head, which is %d", size, head)
}

var errPurgedAcross = problem.New(problem.Purged, "the log has been purged around that seq, at which no checkpoint had been signed")

func (t *Tree) frontier() proof.Frontier { return proof.FrontierOf(t.Size, t.Frontier) }

// Root returns the hash of the first size leaves. It is proved against the sealed frontier, and so can be signed.
func (t *Tree) Root(ctx context.Context, size int64) (proof.Hash, error) {
	if size > t.Size {
		return proof.Hash{}, beyondHead(size, t.Size)
	}
	root, err := tlog.TreeHash(size, t.Hashes(ctx))
	if err != nil || size == 0 {
		return root, err
	}
	path, err := tlog.ProveTree(t.Size, size, t.Hashes(ctx))
	if err == nil && tlog.CheckTree(path, t.Size, t.frontier().Root(), size, root) != nil {
		err = ErrTampered
	}
	return root, err
}

// Hashes returns the tree's hashes as the database has them, which proves nothing.
func (t *Tree) Hashes(ctx context.Context) tlog.HashReader {
	return tlog.HashReaderFunc(func(indexes []int64) ([]proof.Hash, error) {
		nodes, hashes := make([]proof.Node, len(indexes)), make([]proof.Hash, len(indexes))
		var wanted []int64
		for i, index := range indexes {
			level, n := tlog.SplitStoredHashIndex(index)
			if nodes[i] = (proof.Node{Level: level, Last: (n + 1) << level}); level >= BlockLevel {
				wanted = append(wanted, BlockOf(nodes[i].Last))
			}
		}
		blocks := t.QueueBlocks(wanted)
		err := t.Flush(ctx)
		for i := 0; err == nil && i < len(nodes); i++ {
			hashes[i], err = t.hash(ctx, nodes[i], blocks)
		}
		return hashes, err
	})
}

// hash finds that of a node in the frontier, in its block's row, or from the block's leaves and pruned subtrees.
func (t *Tree) hash(ctx context.Context, n proof.Node, blocks map[int64]Block) (proof.Hash, error) {
	if i := slices.IndexFunc(t.frontier(), func(f proof.Node) bool { return f.Level == n.Level && f.Last == n.Last }); i >= 0 {
		return t.frontier()[i].Hash, nil
	}
	if n.Level >= BlockLevel {
		if hash, ok := blocks[BlockOf(n.Last)].Hash(n.Level); ok {
			return hash, nil
		}
		return proof.Hash{}, t.whyMissing(ctx, n)
	}
	pieces, err := t.piecesOf(ctx, BlockOf(n.Last))
	if err != nil {
		return proof.Hash{}, err
	}
	var inside proof.Frontier
	for _, piece := range pieces {
		if piece.After() >= n.After() && piece.Last <= n.Last {
			inside.Add(piece, nil)
		}
	}
	if len(inside) != 1 || inside[0].Level != n.Level {
		return proof.Hash{}, t.whyMissing(ctx, n)
	}
	return inside[0].Hash, nil
}

func (t *Tree) piecesOf(ctx context.Context, b int64) ([]proof.Node, error) {
	if pieces, ok := t.pieces[b]; ok {
		return pieces, nil
	}
	pieces, err := t.Leaves(ctx, b<<BlockLevel, (b+1)<<BlockLevel)
	if err != nil {
		return nil, err
	}
	t.QueuePruned(func(s Pruned) { pieces = append(pieces, s.Node) }, `block = $2`, b)
	if err = t.Flush(ctx); t.pieces == nil {
		t.pieces = map[int64][]proof.Node{}
	}
	t.pieces[b] = slices.SortedFunc(slices.Values(pieces), byLast)
	return t.pieces[b], err
}

// whyMissing tells a node inside a pruned subtree from one that should be there.
func (t *Tree) whyMissing(ctx context.Context, n proof.Node) error {
	var subtrees []Pruned
	t.QueuePruned(func(s Pruned) { subtrees = append(subtrees, s) }, `block >= $2 ORDER BY block LIMIT 1`, BlockOf(n.Last))
	if err := t.Flush(ctx); err != nil {
		return err
	}
	if slices.ContainsFunc(subtrees, func(s Pruned) bool { return s.Level > n.Level && s.After() < n.Last && n.Last <= s.Last }) {
		return errPurgedAcross
	}
	return ErrTampered
}
