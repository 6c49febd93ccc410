package store

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/proof"
)

// NoteCheckpoint makes sure that no later purge takes the hashes that a checkpoint of a size needs. It
// returns that size, which for AtHead is the head.
func (s *Store) NoteCheckpoint(ctx context.Context, log LogID, size int64) (int64, error) {
	const look = `SELECT head, EXISTS (SELECT FROM checkpoints WHERE log = $1 AND size = least(head, $2)) FROM logs WHERE id = $1`
	var head int64
	var noted bool
	if err := s.writes.QueryRow(ctx, look, int32(log), size).Scan(&head, &noted); err != nil {
		return 0, err
	}
	if size != AtHead && size > head {
		return 0, beyondHead(size, head)
	}
	if noted {
		return min(size, head), nil
	}
	err := s.Transact(ctx, func(tx pgx.Tx) error {
		batch := &pgx.Batch{}
		batch.Queue(`SELECT pg_advisory_xact_lock_shared`+treeLock, int32(log))
		batch.Queue(`INSERT INTO checkpoints (log, size) SELECT id, least(head, $2) FROM logs WHERE id = $1
			ON CONFLICT (log, size) DO UPDATE SET size = excluded.size RETURNING size`, int32(log), size).
			QueryRow(func(row pgx.Row) error { return row.Scan(&size) })
		return tx.SendBatch(ctx, batch).Close()
	})
	return size, err
}

func beyondHead(size, head int64) error {
	return problem.New(problem.InvalidParameter, "as_of=%d is beyond the log's head, which is %d", size, head)
}

// queueCheckpoints returns a set that has the sizes that were signed in the blocks, once the view is flushed.
func (v *view) queueCheckpoints(blocks []int64) *roaring64.Bitmap {
	sizes := roaring64.New()
	v.batch.Queue(`SELECT size FROM unnest($2::bigint[]) b, LATERAL (
			SELECT size FROM checkpoints WHERE log = $1 AND size > b * $3 AND size <= (b + 1) * $3 LIMIT $3
		) c`, int32(v.log), blocks, int64(blockSize)).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			sizes.Add(uint64(readInt64(rows.RawValues()[0])))
		}
		return rows.Err()
	})
	return sizes
}

// A Tree is the Merkle tree of a log, in one database snapshot.
type Tree struct {
	view     *view
	key      Key
	frontier proof.Frontier
	pieces   map[int64][]proof.Node // the leaves and stumps of the blocks that have been read
}

// ReadTree calls use with a log's tree, unless its seal is broken.
func (s *Store) ReadTree(ctx context.Context, log LogID, key Key, use func(*Tree) error) error {
	return s.read(ctx, log, false, func(v *view) error {
		v.queueTip("")
		if err := v.flush(ctx); err != nil {
			return err
		}
		if !v.sealed(key) {
			return ErrTampered
		}
		return use(v.tree(key))
	})
}

func (v *view) tree(key Key) *Tree {
	return &Tree{v, key, proof.FrontierOf(v.head, v.frontier), map[int64][]proof.Node{}}
}

// Size returns the log's head.
func (t *Tree) Size() int64 { return t.view.head }

// Root returns the hash of the first size leaves. It is proved against the sealed frontier, and so can be signed.
func (t *Tree) Root(ctx context.Context, size int64) (proof.Hash, error) {
	if size > t.Size() {
		return proof.Hash{}, beyondHead(size, t.Size())
	}
	root, err := tlog.TreeHash(size, t.Hashes(ctx))
	if err != nil || size == 0 {
		return root, err
	}
	path, err := tlog.ProveTree(t.Size(), size, t.Hashes(ctx))
	if err == nil && tlog.CheckTree(path, t.Size(), t.frontier.Root(), size, root) != nil {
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
			if nodes[i] = (proof.Node{Level: level, Last: (n + 1) << level}); level >= blockLevel {
				wanted = append(wanted, blockOf(nodes[i].Last))
			}
		}
		blocks := t.view.queueBlocks(wanted)
		err := t.view.flush(ctx)
		for i := 0; err == nil && i < len(nodes); i++ {
			hashes[i], err = t.hash(ctx, nodes[i], blocks)
		}
		return hashes, err
	})
}

// hash finds that of a node in the frontier, in its block's row, or from the block's leaves and stumps.
func (t *Tree) hash(ctx context.Context, n proof.Node, blocks map[int64]block) (proof.Hash, error) {
	if i := slices.IndexFunc(t.frontier, func(f proof.Node) bool { return f.Level == n.Level && f.Last == n.Last }); i >= 0 {
		return t.frontier[i].Hash, nil
	}
	if n.Level >= blockLevel {
		if hash, ok := blocks[blockOf(n.Last)].hash(n.Level); ok {
			return hash, nil
		}
		return proof.Hash{}, t.whyMissing(ctx, n)
	}
	pieces, err := t.piecesOf(ctx, blockOf(n.Last))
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
	var pieces []proof.Node
	t.view.queueStumps(func(s stump) { pieces = append(pieces, s.Node) }, `block = $2`, b)
	err := t.view.eachRow(ctx, t.key, everything.between(b<<blockLevel, (b+1)<<blockLevel), func(r *storedRow) {
		if r.sealed != nil {
			pieces = append(pieces, proof.Node{Last: r.seq, Hash: r.leaf})
		}
	})
	t.pieces[b] = slices.SortedFunc(slices.Values(pieces), byLast)
	return t.pieces[b], err
}

// whyMissing tells a node inside a stump from one that should be there.
func (t *Tree) whyMissing(ctx context.Context, n proof.Node) error {
	stumps, err := t.view.stumpsFrom(ctx, blockOf(n.Last), 1)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(stumps, func(s stump) bool { return s.Level > n.Level && s.After() < n.Last && n.Last <= s.Last }) {
		return errPurgedAcross
	}
	return ErrTampered
}

// stumpsFrom returns, in order, the stumps of the first so many blocks from one on that have any.
func (v *view) stumpsFrom(ctx context.Context, block int64, blocks int) (stumps []stump, err error) {
	v.queueStumps(func(s stump) { stumps = append(stumps, s) }, `block >= $2 ORDER BY block LIMIT $3`, block, blocks)
	err = v.flush(ctx)
	return stumps, err
}
