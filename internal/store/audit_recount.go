package store

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
)

// A recount is what the rollups of some whole days should be.
type recount struct {
	period
	balances balances
	hours    map[int64]stretch
	sets     map[setKey]*roaring64.Bitmap

	after    *keyset.Key // the last event that has been counted
	mark     int64       // the tallied mark when the first was
	findings []Finding
}

func newRecount(p period, b balances) *recount {
	return &recount{period: p, balances: b, hours: map[int64]stretch{}, sets: map[setKey]*roaring64.Bitmap{}}
}

// step counts at most limit more events. After the last it compares, and reports that it is done.
func (r *recount) step(ctx context.Context, v *view, limit int) (done bool, err error) {
	if r.after == nil {
		if err := r.begin(ctx, v, limit); err != nil {
			return false, err
		}
	}
	sel := everything.within(r.period)
	n, err := r.count(ctx, v, route(func(q *query, list string) string {
		return "SELECT " + list + fromTimeIndex + " AND (ts, id) > (" + q.time(r.after.Timestamp) + ", " + q.bind([16]byte(r.after.ID)) +
			"::uuid) AND ts < " + q.time(r.to) + q.matching(sel.between(0, r.mark)) + " ORDER BY ts, id"
	}).limit(limit))
	if err != nil || n == limit {
		return false, err
	}
	if v.tallied > r.mark {
		if _, err := r.count(ctx, v, routeBySeq(sel.between(r.mark, v.tallied))); err != nil {
			return false, err
		}
	}
	return true, r.compare(ctx, v)
}

// begin fixes the mark and, unless the period has an end, ends it after about limit events or one day.
func (r *recount) begin(ctx context.Context, v *view, limit int) error {
	r.after, r.mark = &keyset.Key{Timestamp: r.from - 1, ID: uuid.Max}, v.tallied
	if r.to != unchosen {
		return nil
	}
	var next *event.Micros
	q := v.newQuery()
	v.queue(q, "SELECT CASE WHEN count(*) = "+q.bind(limit)+" THEN max(ts) END FROM (SELECT ts"+fromTimeIndex+
		" AND log = $1 AND ts >= "+q.time(r.from)+" ORDER BY ts LIMIT "+q.bind(limit)+") e").
		QueryRow(func(row pgx.Row) error { return row.Scan(&next) })
	err := v.flush(ctx)
	if r.to = always.to; next != nil {
		r.to = max(nth(floor(*next, day), day).from, r.from+day)
	}
	return err
}

// unchosen is the end of a period that has yet to be chosen.
const unchosen event.Micros = math.MinInt64

// atOnce does the whole recount in one snapshot.
func (r *recount) atOnce(ctx context.Context, v *view) error {
	for _, b := range r.balances {
		if _, err := b.credit(ctx, v, r.period, math.MaxInt); err != nil {
			return err
		}
	}
	for {
		if done, err := r.step(ctx, v, rollupRows); done || err != nil {
			return err
		}
	}
}

var talliedFields = kindSet | setOf(event.ActorID, event.Metadata, event.EntityID, event.ParentCorrelationID)

// count adds the events of a route, and returns how many there were.
func (r *recount) count(ctx context.Context, v *view, events route) (n int, err error) {
	sheet, subjects := tallySheet{}, subjectSheet{}
	err = v.pour(ctx, events, talliedFields, func(e *event.Event) error {
		kind, at := v.rows[0].kind, floor(e.Timestamp, hour)
		clear(sheet)
		sheet.add(e, kind, v.dict)
		r.balances.debit(sheet, e.Seq)
		subjects.add(v.log, e, kind)
		one := stretch{first: e.Seq, last: e.Seq, events: 1}
		if others, ok := r.hours[at]; ok {
			one = one.join(others)
		}
		r.hours[at], *r.after, n = one, insight.KeyOf(e), n+1
		return nil
	})
	for c := 0; err == nil && c < len(subjects); c++ {
		var numbers []uint64
		if numbers, err = v.numbersOf(ctx, &subjects[c].register); err != nil {
			break
		}
		for _, s := range subjects[c].sightings {
			for _, unit := range [...]event.Micros{hour, day} {
				key := setKey{seriesOf(insight.Class(c), unit, int(s.outcome)), int32(floor(nth(int64(s.hour), hour).from, unit))}
				if r.sets[key] == nil {
					r.sets[key] = roaring64.New()
				}
				r.sets[key].Add(numbers[s.place])
			}
		}
	}
	return n, err
}

// compare notes each table and day that differs from the recount.
func (r *recount) compare(ctx context.Context, v *view) error {
	wrong := map[int64]map[string]bool{}
	differs := func(table string, t event.Micros) {
		if at := floor(t, day); wrong[at] == nil {
			wrong[at] = map[string]bool{table: true}
		} else {
			wrong[at][table] = true
		}
	}
	r.queueHours(v, func(at int64) { differs("hours", nth(at, hour).from) })
	r.queueSets(v, func(t event.Micros) { differs("subject_sets or subjects", t) })
	if err := v.flush(ctx); err != nil {
		return err
	}
	for _, b := range r.balances {
		for at, rest := range b.days {
			if start := nth(at, day).from; r.has(start) {
				if delete(b.days, at); rest != 0 {
					differs(b.table, start)
				}
			}
		}
	}
	for _, at := range slices.Sorted(maps.Keys(wrong)) {
		for _, table := range slices.Sorted(maps.Keys(wrong[at])) {
			r.findings = append(r.findings, Rollup.Of("%s: not what the events of %s give, so a count or a search could miss some",
				table, nth(at, day).from.Time().Format(time.DateOnly)))
		}
	}
	return nil
}

// queueHours compares the hours table. After a purge its seqs are only bounds.
func (r *recount) queueHours(v *view, differs func(hour int64)) {
	q := v.newQuery()
	v.queue(q, "SELECT hour, first_seq, last_seq, n FROM hours WHERE log = $1"+q.units("hour", r.period, hour)).Query(func(rows pgx.Rows) error {
		var at, first, last, n int64
		_, err := pgx.ForEachRow(rows, []any{&at, &first, &last, &n}, func() error {
			want, ok := r.hours[at]
			exact, bounds := first == want.first && last == want.last, first <= want.first && want.last <= last && last <= v.tallied
			if delete(r.hours, at); !ok || n != want.events || !exact && (!bounds || v.purges == 0) {
				differs(at)
			}
			return nil
		})
		for at := range r.hours {
			differs(at)
		}
		return err
	})
}

// queueSets compares the sets of subjects.
func (r *recount) queueSets(v *view, differs func(event.Micros)) {
	for series, unit := range allSeries() {
		q := v.newQuery()
		v.queue(q, "SELECT unit, members FROM subject_sets WHERE log = $1 AND series = "+q.bind(series)+q.units("unit", r.period, unit)).
			Query(func(rows pgx.Rows) error {
				for rows.Next() {
					key, stored := setKey{series, readInt32(rows.RawValues()[0])}, roaring64.New()
					if want := r.sets[key]; want == nil || uniteValid(stored, rows.RawValues()[1]) != nil || !stored.Equals(want) {
						differs(nth(int64(key.unit), unit).from)
					}
					delete(r.sets, key)
				}
				for key := range r.sets {
					if key.series == series {
						differs(nth(int64(key.unit), unit).from)
					}
				}
				return rows.Err()
			})
	}
}
