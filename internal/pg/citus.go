package pg

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// On Citus each log is on one worker with all that is kept about it, so a read or a write of it is a transaction of that worker.
// What differs is that a tenant's two logs may be on two, and that the coordinator's tables are empty.

// AwaitCommits returns once each transaction that has written to a log can be seen there. On Citus, one that
// has also written elsewhere may show there a moment earlier, or until recovery if a node fails meanwhile.
func (db *DB) AwaitCommits(ctx context.Context, log int32) error {
	if !db.citus {
		return nil
	}
	return db.Transact(ctx, func(tx pgx.Tx) error {
		var batch pgx.Batch
		batch.Queue(Writing.Alone(), log)
		batch.Queue(`SELECT FROM logs WHERE id = $1 FOR SHARE`, log)
		return tx.SendBatch(ctx, &batch).Close()
	})
}
