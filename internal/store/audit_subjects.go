package store

import (
	"context"
	"encoding/binary"
	"errors"
	"iter"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
)

// allSeries yields each series of sets, with its unit.
func allSeries() iter.Seq2[int32, event.Micros] {
	return func(yield func(int32, event.Micros) bool) {
		for c := range insight.Class(insight.NumClasses) {
			for outcome := range event.Outcomes {
				if !yield(seriesOf(c, hour, outcome), hour) || !yield(seriesOf(c, day, outcome), day) {
					return
				}
			}
		}
	}
}

var errBitmap = errors.New("it is no bitmap")

// uniteValid is unite for bytes that anyone may have written, on which the library may panic.
func uniteValid(set *roaring64.Bitmap, stored []byte) (err error) {
	defer func() {
		if recover() != nil {
			err = errBitmap
		}
	}()
	if len(stored) < 8 || binary.LittleEndian.Uint64(stored) > uint64(len(stored)) { // it would allocate so many parts
		return errBitmap
	}
	return unite(set, stored)
}

// A Census holds what no index of a log reaches. It takes one scan of each table, however many logs there are.
type Census struct {
	strays   map[LogID]Finding
	subjects map[LogID]uint64
}

// TakeCensus scans the tables.
func (s *Store) TakeCensus(ctx context.Context) (Census, error) {
	c := Census{map[LogID]Finding{}, map[LogID]uint64{}}
	var log LogID
	var first, last int64
	rows, _ := s.reads.Query(ctx, `SELECT log, coalesce(min(seq), 0), coalesce(max(seq), 0) FROM events WHERE (seq > 0) IS NOT TRUE GROUP BY log`)
	_, err := pgx.ForEachRow(rows, []any{&log, &first, &last}, func() error {
		c.strays[log] = Inserted.At(first, last, "rows lie before the first seq")
		return nil
	})
	if err != nil {
		return c, err
	}
	var n uint64
	rows, _ = s.reads.Query(ctx, `SELECT log, count(*) FROM subjects GROUP BY log`)
	_, err = pgx.ForEachRow(rows, []any{&log, &n}, func() error {
		c.subjects[log] = n
		return nil
	})
	return c, err
}

// Strays returns the finding for a log's rows whose seq is not positive, if it has any.
func (c Census) Strays(log LogID) (Finding, bool) {
	f, ok := c.strays[log]
	return f, ok
}

// AuditSubjects checks that no two subjects of a log share a number, or ever will. It relies on the sets,
// which [Store.AuditRollups] checks: they then have as many numbers as there are subjects.
func (s *Store) AuditSubjects(ctx context.Context, log LogID, census Census, report func(Finding)) error {
	return s.read(ctx, log, false, func(v *view) error {
		var used [insight.NumClasses]roaring64.Bitmap
		var next [insight.NumClasses]int64
		for c := range insight.Class(insight.NumClasses) {
			for outcome := range event.Outcomes {
				v.batch.Queue(`SELECT members FROM subject_sets WHERE log = $1 AND series = $2`, int32(log), seriesOf(c, day, outcome)).
					Query(func(rows pgx.Rows) error {
						for rows.Next() {
							_ = uniteValid(&used[c], rows.RawValues()[0]) // a damaged set has been reported
						}
						return rows.Err()
					})
			}
			v.batch.Queue(`SELECT coalesce(sum(n), 0)::bigint FROM subject_counts WHERE log = $1 AND class = $2`, int32(log), int32(c)).
				QueryRow(func(row pgx.Row) error { return row.Scan(&next[c]) })
		}
		if err := v.flush(ctx); err != nil {
			return err
		}
		var numbers uint64
		for c := range used {
			n := used[c].GetCardinality()
			if numbers += n; next[c] < 0 || n > 0 && used[c].Maximum() >= uint64(next[c]) || v.purges == 0 && n != uint64(next[c]) {
				report(Rollup.Of("subject_counts: the next number, %d, does not follow those in use", next[c]))
			}
		}
		subjects := census.subjects[log]
		if subjects != numbers { // as it is when the log has moved on
			v.batch.Queue(`SELECT count(*) FROM subjects WHERE log = $1`, int32(log)).QueryRow(func(row pgx.Row) error { return row.Scan(&subjects) })
		}
		err := v.flush(ctx)
		if err == nil && subjects != numbers {
			report(Rollup.Of("subjects: %d entities and flows have %d numbers, so their totals could be wrong", subjects, numbers))
		}
		return err
	})
}
