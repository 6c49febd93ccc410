package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/pg"
)

// DropLogs deletes the rows that make a tenant's logs exist, once no commit or merge is under way. What else they
// have is left to [Store.Remains].
func DropLogs(ctx context.Context, tx pgx.Tx, logs ...LogID) error {
	var batch pgx.Batch
	for _, log := range logs {
		batch.Queue(pg.Rewriting.Alone(), log)
	}
	for _, log := range logs {
		batch.Queue(`DELETE FROM logs WHERE id = $1`, log)
	}
	return tx.SendBatch(ctx, &batch).Close()
}

// A Step deletes or moves up to limit rows, and reports whether more may be left. It must run in a transaction of
// [pg.DB.Destroy] that holds [pg.Rewriting].
type Step func(ctx context.Context, tx pgx.Tx, limit int) (more bool, err error)

// Remains returns the work of deleting every row of a log that has been dropped, a table at a time.
func (s *Store) Remains(ctx context.Context, log LogID) (steps []Step, err error) {
	s.catalogs.Delete(log)
	tables, err := s.TablesWith(ctx, "log")
	for _, table := range tables {
		steps = append(steps, func(ctx context.Context, tx pgx.Tx, limit int) (bool, error) {
			tag, err := tx.Exec(ctx, `DELETE FROM `+table+` WHERE log = $1 AND ctid IN (SELECT ctid FROM `+table+` WHERE log = $1 LIMIT $2)`, log, limit)
			return tag.RowsAffected() > 0, err
		})
	}
	return steps, err
}

// Shrink returns the space of deleted segments to the file system, if that is most of their table. run must repeat
// the step that it is given until no work is left.
func (s *Store) Shrink(ctx context.Context, run func(LogID, Step) error) error {
	return s.DB.Shrink(ctx, "chunks", func(log int32, fromPage, pages int64) error {
		return run(LogID(log), func(ctx context.Context, tx pgx.Tx, limit int) (bool, error) {
			end := fromPage + int64(limit)
			_, err := tx.Exec(ctx, `WITH moved AS (DELETE FROM chunks WHERE log = $1 AND ctid >= $2::text::tid AND ctid < $3::text::tid RETURNING *)
				INSERT INTO chunks SELECT * FROM moved`, log, fmt.Sprintf("(%d,0)", fromPage), fmt.Sprintf("(%d,0)", end))
			fromPage = end
			return end < pages, err
		})
	})
}
