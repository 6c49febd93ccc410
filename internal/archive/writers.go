package archive

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/blob"
	"github.com/auditapi/auditapi/internal/ingest"
)

// Any number of processes may be writing a file of the same events. The first to enter its own abandons
// all the others, and one that begins after that leaves those events out. A rewrite abandons them as it begins.

// ErrOvertaken means that another process is writing to the tenant's archive, or has just done so. Try again.
var ErrOvertaken = errors.New("another process is writing to the archive")

// patience is how long a writer may be silent before background work starts a file beside its own.
const patience = 5 * time.Second

// lock orders the writers of a tenant's files.
func (ta tenantArchive) lock(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `SELECT FROM archives WHERE log = $1 FOR UPDATE`, ta.log)
	return err
}

func (ta tenantArchive) inTurn(ctx context.Context, do func(pgx.Tx) error) error {
	return ta.Store.Transact(ctx, func(tx pgx.Tx) error {
		if err := ta.lock(ctx, tx); err != nil {
			return err
		}
		return do(tx)
	})
}

var namePattern = regexp.MustCompile(`^\d{12,}-[a-z2-7]{12}\.parquet$`)

// newName returns a name that no history of the database has given out before.
func newName(firstSeq int64) string {
	return fmt.Sprintf("%012d-%s.parquet", firstSeq, strings.ToLower(rand.Text()[:12]))
}

const beginSQL = `INSERT INTO archive_files (log, name, touched_at) VALUES ($1, $2, $3)`

// begin gives a draft its row.
func (ta tenantArchive) begin(ctx context.Context, name string) error {
	return ta.inTurn(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, beginSQL, ta.log, name, time.Now())
		return err
	})
}

// takeOver fails if any draft has a live writer. Otherwise it removes them all, and begins those that are named.
func (ta tenantArchive) takeOver(ctx context.Context, names ...string) error {
	err := ta.inTurn(ctx, func(tx pgx.Tx) error {
		var alive bool
		err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM archive_files WHERE log = $1 AND state = 'writing' AND touched_at > $2)`,
			ta.log, time.Now().Add(-patience)).Scan(&alive)
		if err != nil {
			return err
		} else if alive {
			return ErrOvertaken
		}
		_, err = tx.Exec(ctx, abandonAllSQL, ta.log)
		for i := 0; err == nil && i < len(names); i++ {
			_, err = tx.Exec(ctx, beginSQL, ta.log, names[i], time.Now())
		}
		return err
	})
	if err != nil {
		return err
	}
	return ta.sweep(ctx)
}

const abandonAllSQL = `UPDATE archive_files SET state = 'abandoned' WHERE log = $1 AND state = 'writing'`

// touch says that a file's writer is alive, and fails if it has been overtaken.
func (ta tenantArchive) touch(ctx context.Context, name string) error {
	return ta.touchIn(ctx, ta.Store.Pool(), name)
}

func (ta tenantArchive) touchIn(ctx context.Context, db querier, name string) error {
	tag, err := db.Exec(ctx, `UPDATE archive_files SET touched_at = $3 WHERE log = $1 AND name = $2 AND state = 'writing'`,
		ta.log, name, time.Now())
	if err == nil && tag.RowsAffected() == 0 {
		return ErrOvertaken
	}
	return err
}

// enter makes a file part of the archive, unless it has been overtaken.
func (ta tenantArchive) enter(ctx context.Context, f *file) error {
	return ta.inTurn(ctx, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `UPDATE archive_files SET state = 'kept', touched_at = $3, events = $4, first_seq = $5, last_seq = $6,
			oldest = $7, newest = $8, sha256 = $9, unpurged = $10 WHERE log = $1 AND name = $2 AND state = 'writing'`,
			ta.log, f.name, time.Now(), f.events, f.firstSeq, f.lastSeq, int64(f.oldest), int64(f.newest), f.sha256, packSeqs(f.unpurged))
		if err == nil && tag.RowsAffected() == 0 {
			return ErrOvertaken
		}
		if err == nil {
			_, err = tx.Exec(ctx, abandonAllSQL, ta.log)
		}
		if err != nil {
			return err
		}
		_, err = ta.Auth.Record(ctx, tx, ta.p, "archive_written", &ingest.Resource{Type: fileResource, ID: f.name}, map[string]any{
			"events": f.events, "first_seq": f.firstSeq, "last_seq": f.lastSeq, "sha256": fmt.Sprintf("%x", f.sha256),
		})
		return err
	})
}

// abandon gives up a file, unless it has been entered after all, and removes it.
func (ta tenantArchive) abandon(ctx context.Context, name string) error {
	// An overtaken writer may have gone on after its row was swept.
	_, err := ta.Store.Pool().Exec(ctx, `INSERT INTO archive_files (log, name, state) VALUES ($1, $2, 'abandoned')
		ON CONFLICT (log, name) DO UPDATE SET state = 'abandoned' WHERE archive_files.state = 'writing'`, ta.log, name)
	if err != nil {
		return err
	}
	return ta.sweep(ctx)
}

// sweep removes abandoned files. It leaves any that the database does not know: after a restore from
// backup, such a file may be the only copy of its events. One that a bucket retains keeps its row, and stops no purge.
func (ta tenantArchive) sweep(ctx context.Context) error {
	if err := ta.sweepAll(ctx); !errors.Is(err, blob.ErrRetained) {
		return err
	}
	return nil
}

// sweepAll is sweep, but fails if anything is left.
func (ta tenantArchive) sweepAll(ctx context.Context) (retained error) {
	rows, _ := ta.Store.Pool().Query(ctx, `SELECT name FROM archive_files WHERE log = $1 AND state = 'abandoned' ORDER BY name`, ta.log)
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for i := 0; err == nil && i < len(names); i++ {
		if err = ta.remove(ctx, names[i]); errors.Is(err, blob.ErrRetained) {
			retained, err = cmp.Or(retained, err), nil
		} else if err == nil {
			_, err = ta.Store.Pool().Exec(ctx, `DELETE FROM archive_files WHERE log = $1 AND name = $2`, ta.log, names[i])
		}
	}
	return cmp.Or(err, retained)
}
