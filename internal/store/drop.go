package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/migrations"
)

// DropLogs deletes the rows that make a tenant's logs exist, once no commit or pass of the tally job is under
// way. What else they have is left to [Store.Remains].
func DropLogs(ctx context.Context, tx pgx.Tx, logs ...LogID) error {
	var batch pgx.Batch
	for _, log := range logs {
		batch.Queue(`SELECT pg_advisory_xact_lock`+tallyLock, int32(log))
		batch.Queue(`DELETE FROM logs WHERE id = $1`, int32(log))
	}
	return tx.SendBatch(ctx, &batch).Close()
}

// TablesWith returns the quoted names of the tables that have an integer column, but for events and its partitions.
//
//completeness:required
func (s *Store) TablesWith(ctx context.Context, column string) ([]string, error) {
	rows, _ := s.writes.Query(ctx, `SELECT c.oid::regclass::text FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
		WHERE attname = $1 AND atttypid = 'integer'::regtype AND relkind = 'r' AND NOT relispartition
			AND `+migrations.OurTable+` ORDER BY 1`, column)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// A Step does up to limit rows of some work in a transaction of [Store.Destroy], and says if more may be left.
type Step func(ctx context.Context, tx pgx.Tx, limit int) (more bool, err error)

// Remains returns the work of deleting every row of a log that has been dropped, a table at a time.
func (s *Store) Remains(ctx context.Context, log LogID) ([]Step, error) {
	tables, err := s.TablesWith(ctx, "log")
	steps := []Step{func(ctx context.Context, tx pgx.Tx, limit int) (bool, error) {
		return changeBatch(ctx, tx, log, `DELETE FROM events`, everything, limit)
	}}
	for _, table := range tables {
		steps = append(steps, func(ctx context.Context, tx pgx.Tx, limit int) (bool, error) {
			tag, err := tx.Exec(ctx, `DELETE FROM `+table+` WHERE log = $1 AND ctid IN (SELECT ctid FROM `+table+` WHERE log = $1 LIMIT $2)`, int32(log), limit)
			return tag.RowsAffected() > 0, err
		})
	}
	return steps, err
}
