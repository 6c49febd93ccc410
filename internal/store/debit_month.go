package store

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/purged"
)

// debitMonth deletes the tallies and sets of a month, and the subjects that are in no others, without reading an
// event. It fails unless they are of as many events as the purge has.
func (p *Purge) debitMonth(ctx context.Context, month period) error {
	v, q := p.view, p.view.newQuery()
	var tallied uint64
	v.queue(q, "WITH gone AS (DELETE FROM hours WHERE log = $1"+q.units("hour", month, hour)+" RETURNING n) SELECT coalesce(sum(n), 0)::bigint FROM gone").
		QueryRow(func(row pgx.Row) error { return row.Scan(&tallied) })
	if err := v.flush(ctx); err != nil {
		return err
	}
	if tallied != p.Seqs.GetCardinality() {
		return ErrMustStay
	}
	q = v.newQuery()
	v.queue(q, "DELETE FROM hour_tallies WHERE log = $1"+q.units("hour", month, hour))
	q = v.newQuery()
	v.queue(q, "DELETE FROM day_tallies WHERE log = $1"+q.units("day", month, day))
	for c := range insight.Class(insight.NumClasses) {
		if err := p.debitSubjects(ctx, c, month); err != nil {
			return err
		}
	}
	return nil
}

// debitSubjects also notes the hours in which flows of the month have other events.
func (p *Purge) debitSubjects(ctx context.Context, c insight.Class, month period) error {
	v, seen := p.view, roaring64.New()
	v.queueSets(c, day, month, func(_ period, set *roaring64.Bitmap) { seen.Or(set) })
	for outcome := range event.Outcomes {
		for _, unit := range [...]event.Micros{hour, day} {
			q := v.newQuery()
			v.queue(q, "DELETE FROM subject_sets WHERE log = $1 AND series = "+q.bind(seriesOf(c, unit, outcome))+q.units("unit", month, unit))
		}
	}
	if err := v.flush(ctx); err != nil || seen.IsEmpty() {
		return err
	}
	leaving := seen.Clone()
	v.queueSets(c, hour, always, func(during period, set *roaring64.Bitmap) {
		if leaving.AndNot(set); c == insight.Flows && set.Intersects(seen) {
			p.note(purged.Extent{Kind: purged.Severed, Oldest: during.from, Newest: during.to - 1, First: 1, Last: v.tallied})
		}
	})
	err := v.flush(ctx)
	for err == nil && !leaving.IsEmpty() {
		err = v.forgetSubjects(ctx, c, leaving)
	}
	return err
}

// queueSets calls yield with each set of a class, by hour or by day, in a period.
func (v *view) queueSets(c insight.Class, unit event.Micros, p period, yield func(period, *roaring64.Bitmap)) {
	for outcome := range event.Outcomes {
		q := v.newQuery()
		v.queue(q, "SELECT unit, members FROM subject_sets WHERE log = $1 AND series = "+q.bind(seriesOf(c, unit, outcome))+q.units("unit", p, unit)).
			Query(func(rows pgx.Rows) error {
				for rows.Next() {
					set := roaring64.New()
					if err := uniteValid(set, rows.RawValues()[1]); err != nil {
						return err
					}
					yield(nth(int64(readInt32(rows.RawValues()[0])), unit), set)
				}
				return rows.Err()
			})
	}
}

// numbersAtOnce is the range of numbers that one scan of subjects takes, as a bit for each.
const numbersAtOnce = 1 << 27

// forgetSubjects deletes the subjects that have the lowest of some numbers, and takes those out.
func (v *view) forgetSubjects(ctx context.Context, c insight.Class, numbers *roaring64.Bitmap) error {
	first := numbers.Minimum()
	end := min(numbers.Maximum()+1, first+numbersAtOnce)
	wanted := make([]byte, (end-first+7)/8)
	for it := numbers.Iterator(); it.HasNext() && it.PeekNext() < end; {
		i := it.Next() - first
		wanted[i/8] |= 1 << (i % 8)
	}
	numbers.RemoveRange(first, end)
	v.batch.Queue(`DELETE FROM subjects WHERE log = $1 AND class = $2 AND CASE WHEN number >= $3 AND number < $4 THEN get_bit($5::bytea, number - $3) = 1 END`,
		int32(v.log), int32(c), first, end, wanted)
	return v.flush(ctx)
}
