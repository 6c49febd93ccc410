package tree

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgx/v5"
)

// LeaveStumps is [Purge.leaveStumps] for a grove. From an odd seq, whole blocks leave their stored hashes.
func (s *Store) LeaveStumps(ctx context.Context, tx pgx.Tx, log LogID, key Key, seqs *roaring64.Bitmap) error {
	var checkFrom int64
	if !seqs.IsEmpty() && seqs.Minimum()%2 == 1 {
		checkFrom = blockOf(int64(seqs.Maximum()))
	}
	p := s.newPurge(tx, log)
	p.Seqs = seqs
	return p.leaveStumps(ctx, key, checkFrom)
}
