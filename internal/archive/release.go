package archive

import (
	"context"
	"errors"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/store"
)

// ErrNotKept means that a purge has reached an event that is in no file. It may go on after another [Service.Keep].
var ErrNotKept = errors.New("an event that is due has not been archived yet")

// Release is part of the transaction that purges the events with some seqs, whose timestamps lie from oldest
// to newest. It fails unless each is in a file, or the log is not archived, and notes which it was.
func (s *Service) Release(ctx context.Context, tx pgx.Tx, log store.LogID, seqs *roaring64.Bitmap, oldest, newest event.Micros) error {
	if seqs.IsEmpty() {
		return nil
	}
	if err := s.mayPurge(ctx, tx, log); err != nil {
		return err
	}
	lost, err := strike(ctx, tx, log, seqs)
	switch {
	case err != nil || lost.IsEmpty():
		return err
	case s.Folder != nil:
		return ErrNotKept
	}
	_, err = tx.Exec(ctx, `INSERT INTO archives AS a (log, unarchived, first_seq, last_seq, oldest, newest) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (log) DO UPDATE SET unarchived = a.unarchived + $2, first_seq = least(a.first_seq, $3), last_seq = greatest(a.last_seq, $4),
			oldest = least(a.oldest, $5), newest = greatest(a.newest, $6)`,
		log, lost.GetCardinality(), lost.Minimum(), lost.Maximum(), int64(oldest), int64(newest))
	return err
}

// mayPurge fails if a log is archived, and this process has been told neither where nor to forgo that.
func (s *Service) mayPurge(ctx context.Context, db querier, log store.LogID) error {
	if s.Folder != nil || s.Forgo {
		return nil
	}
	dir, err := archiveDir(ctx, db, log)
	if dir != "" {
		return problem.New(problem.Conflict, "this tenant's events are archived before they are purged, and this process has no archive; "+
			"give it --archive %s, or --no-archive to purge them without", dir)
	}
	return err
}

// archiveDir returns the first folder that a log was archived to, if there is one.
func archiveDir(ctx context.Context, db querier, log store.LogID) (string, error) {
	rows, _ := db.Query(ctx, `SELECT dir FROM archives WHERE log = $1`, log)
	dirs, err := pgx.CollectRows(rows, pgx.RowTo[[]byte])
	if len(dirs) == 0 {
		return "", err
	}
	return string(dirs[0]), err
}

// strike takes seqs out of the files in which they await their purge, and returns those that are in none.
func strike(ctx context.Context, tx pgx.Tx, log store.LogID, seqs *roaring64.Bitmap) (*roaring64.Bitmap, error) {
	files, err := keptFiles(ctx, tx, log, awaitingPurge+` ORDER BY name FOR UPDATE`, seqs.Minimum(), seqs.Maximum())
	if err != nil {
		return nil, err
	}
	rest := seqs.Clone()
	for _, f := range files {
		left := roaring64.AndNot(f.unpurged, rest)
		if rest.AndNot(f.unpurged); left.Equals(f.unpurged) {
			continue
		}
		if _, err := tx.Exec(ctx, `UPDATE archive_files SET unpurged = $3 WHERE log = $1 AND name = $2`, log, f.name, packSeqs(left)); err != nil {
			return nil, err
		}
	}
	return rest, nil
}
