package archive

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
)

// An extent is a number of events, and inclusive bounds on them.
type extent struct {
	events            int64
	firstSeq, lastSeq int64
	oldest, newest    event.Micros
}

// add takes events in the order of seq.
func (x *extent) add(e *event.Event) {
	if x.events == 0 {
		x.firstSeq, x.oldest, x.newest = e.Seq, e.Timestamp, e.Timestamp
	}
	x.events, x.lastSeq, x.oldest, x.newest = x.events+1, e.Seq, min(x.oldest, e.Timestamp), max(x.newest, e.Timestamp)
}

// meets reports whether any of the events may be in a scope and a snapshot.
func (x extent) meets(sc *scope.Scope, asOf int64) bool {
	return x.events > 0 && x.lastSeq > sc.AfterSeq && x.firstSeq <= asOf && x.newest >= sc.From && x.oldest < sc.To
}

// A file is a row of archive_files.
type file struct {
	name string
	extent
	sha256   []byte // when it was entered
	unpurged *roaring64.Bitmap
	lost     bool // it has been written off
}

func (f *file) isPurged(e *event.Event) bool { return !f.unpurged.Contains(uint64(e.Seq)) }

type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
}

// keptFiles returns a log's kept files that meet the rest of a query, whose parameters begin at $2.
func keptFiles(ctx context.Context, db querier, log store.LogID, rest string, args ...any) ([]file, error) {
	return queryFiles(ctx, db, log, `AND NOT lost `+rest, args...)
}

// lostFiles returns a log's files that have been written off.
func lostFiles(ctx context.Context, db querier, log store.LogID) ([]file, error) {
	return queryFiles(ctx, db, log, `AND lost ORDER BY first_seq`)
}

func queryFiles(ctx context.Context, db querier, log store.LogID, rest string, args ...any) ([]file, error) {
	rows, _ := db.Query(ctx, `SELECT name, events, first_seq, last_seq, oldest, newest, sha256, unpurged, lost
		FROM archive_files WHERE log = $1 AND state = 'kept' `+rest, append([]any{log}, args...)...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (file, error) {
		f := file{unpurged: roaring64.New()}
		var unpurged []byte
		err := row.Scan(&f.name, &f.events, &f.firstSeq, &f.lastSeq, (*int64)(&f.oldest), (*int64)(&f.newest), &f.sha256, &unpurged, &f.lost)
		if err == nil && unpurged != nil {
			err = f.unpurged.UnmarshalBinary(unpurged)
		}
		return f, err
	})
}

// awaitingPurge is the condition for the files with unpurged events between the seqs $2 and $3.
const awaitingPurge = `AND unpurged IS NOT NULL AND last_seq >= $2 AND first_seq <= $3`

func packSeqs(seqs *roaring64.Bitmap) []byte {
	if seqs.IsEmpty() {
		return nil
	}
	seqs.RunOptimize()
	packed, _ := seqs.MarshalBinary() // into memory
	return packed
}
