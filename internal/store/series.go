package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/scope"
)

// Series counts the events of a scope in buckets.
func (s *Store) Series(ctx context.Context, log LogID, sc *scope.Scope, snapshot Snapshot, b scope.Breakdown) (Page, []*insight.Bucket, error) {
	var buckets []*insight.Bucket
	page, err := s.survey(ctx, log, sc, snapshot, func(v *view, p *plan) (err error) {
		r := seriesRead{view: v, plan: p, Grouping: b.Grouping}
		if err := r.findShares(ctx, sc.Filters); err != nil {
			return err
		}
		var top map[insight.Text]bool
		ranking := insight.NewRanking()
		if b.Top > 0 {
			if err := r.fill(ctx, ranking); err != nil {
				return err
			}
			top = ranking.Top(b.Top)
		}
		series := insight.NewSeries(b.Calendar, top)
		if b.Top > 0 && b.Interval == insight.NoInterval {
			err = series.Merge(ranking)
		} else {
			err = r.fill(ctx, series)
		}
		if err == nil {
			buckets, err = series.Buckets()
		}
		return err
	})
	return page, buckets, err
}

type seriesRead struct {
	*view
	*plan
	insight.Grouping
	// shares, unless nil, has terms whose tallies give each group exactly.
	shares map[term]share
}

// A share says where the events under a term go.
type share struct {
	group []byte
	moved bool // another term has put them in the empty group
}

// findShares looks for tallies that split the plan's events by group.
func (r *seriesRead) findShares(ctx context.Context, filters scope.Filters) error {
	if r.untallied || len(r.sources) > 1 || r.tallied-r.asOf > r.asOf {
		return nil
	}
	tallies, shares := &plan{selection: r.selection, sources: slices.Clone(r.sources)}, map[term]share{}
	plain, byKind := onlyOutcomes(filters), r.Fields&kindSet&^event.Outcome.Set() != 0
	var outcomes []int
	for _, t := range r.sources[0].exact {
		outcomes = append(outcomes, outcomeOf(t))
	}
	switch {
	case plain && byKind:
		tallies.sources = nil
		tallies.addKinds(nil, outcomes, r.dict)
	case plain && r.Key != nil && r.dict.numbersEveryLabel(r.Key):
		for number := range int32(len(r.dict.words)) {
			if parts := r.dict.word(number, classLabel); parts != nil && bytes.Equal(parts[0], r.Key) {
				for _, t := range appendTerms(nil, number, outcomes) {
					shares[t] = share{group: parts[1], moved: true}
				}
			}
		}
	case r.Fields&^event.Outcome.Set() == 0:
	case byKind && filters.Fields()&^kindSet == 0:
	default:
		return nil
	}
	if len(tallies.sources[0].vague) > 0 {
		vague := &plan{selection: r.selection, sources: []source{{exact: []term{}, vague: tallies.sources[0].vague}}}
		if err := r.weigh(ctx, vague); err != nil || vague.sources[0].vagueSize > 0 {
			return err
		}
	}
	for _, t := range tallies.sources[0].exact {
		var kind event.Event
		for i, part := range r.dict.word(t>>outcomeBits, classKind) {
			kind.Values[kindFields[i]] = part
		}
		kind.Values[event.Outcome] = []byte(event.Outcomes[outcomeOf(t)])
		shares[t] = share{group: r.Of(&kind)}
	}
	r.shares = shares
	return nil
}

// numbersEveryLabel reports whether no event spells out a label with this key, which would have numbered the key.
func (d *dictionary) numbersEveryLabel(key []byte) bool {
	return d.find(classKey, key) == noWord && d.admits(spell(nil, classKey, key))
}

// fill counts the plan's events. Tallies give its whole seconds at the tallied mark, and rows the rest.
func (r *seriesRead) fill(ctx context.Context, series *insight.Series) error {
	if r.empty() {
		return nil
	}
	addRows := func(rows route, n int64) error {
		return r.pour(ctx, rows, r.Fields|event.Outcome.Set(), func(e *event.Event) error {
			return cmp.Or(series.Add(e.Timestamp, r.Of(e), insight.OutcomeOf(e), n), r.ticket.Need(admit.Fold, series.Memory()))
		})
	}
	if r.shares != nil {
		before, seconds, after := r.split(second)
		err := r.addTallies(ctx, series, seconds)
		if err == nil && r.asOf < r.tallied {
			err = addRows(routeBySeq(r.excess(r.within(seconds))), -1)
		}
		if err == nil {
			return addRows(r.routeBesideTallies(r.selection, min(r.asOf, r.tallied), before, after), 1)
		}
		if r.asOf >= r.tallied || !errors.Is(err, insight.ErrTooManyBuckets) {
			return err
		}
		series.Reset() // the snapshot may have fewer buckets than the tallies
	}
	rows, err := r.routeTo(ctx, r.plan)
	if err != nil {
		return err
	}
	return addRows(rows, 1)
}

// addTallies counts some whole seconds, each part of them by the largest unit that lies in one interval.
func (r *seriesRead) addTallies(ctx context.Context, series *insight.Series, seconds period) error {
	var full error
	add := func(t term, at event.Micros, n int64) {
		s := r.shares[t]
		if s.moved && full == nil {
			full = series.Add(at, nil, outcomeOf(t), -n)
		}
		if full == nil {
			full = cmp.Or(series.Add(at, s.group, outcomeOf(t), n), r.ticket.Need(admit.Fold, series.Memory()))
		}
	}
	left := []period{seconds}
	for _, unit := range unitsWithin[series.Interval()] {
		var wholes, finer []period
		for _, p := range left {
			before, whole, after := p.split(unit)
			wholes, finer = append(wholes, whole), append(finer, before, after)
		}
		divided := map[period]bool{}
		err := r.eachTally(ctx, unit, "n::bigint", wholes, func(t term, p, _ period, n []byte) {
			if series.Holds(p.from, p.to) {
				add(t, p.from, readInt64(n))
			} else {
				divided[p] = true
			}
		})
		if err != nil || full != nil {
			return errors.Join(err, full)
		}
		left = slices.AppendSeq(finer, maps.Keys(divided))
	}
	err := r.eachTally(ctx, hour, "seconds", left, func(t term, p, asked period, runs []byte) {
		for i, n := range decodeSeconds(runs) {
			if at := p.from + event.Micros(i)*second; asked.has(at) {
				add(t, at, n)
			}
		}
	})
	return errors.Join(err, full)
}

var unitsWithin = map[insight.Interval][]event.Micros{
	insight.Hour: {hour}, insight.Day: {day, hour}, insight.Month: {day, hour}, insight.NoInterval: {day, hour},
}

// eachTally yields a column of the tallies, by hour or by day, that touch each of the periods.
func (r *seriesRead) eachTally(ctx context.Context, unit event.Micros, column string, periods []period, yield func(t term, p, asked period, value []byte)) error {
	if periods = slices.DeleteFunc(periods, period.empty); len(periods) == 0 {
		return nil
	}
	firsts, lasts := make([]int32, len(periods)), make([]int32, len(periods))
	for i, p := range periods {
		firsts[i], lasts[i] = int32(floor(p.from, unit)), int32(floor(p.to-1, unit))
	}
	name := map[event.Micros]string{hour: "hour", day: "day"}[unit]
	r.batch.Queue(`SELECT wanted, i, t.* FROM unnest($2::integer[]) wanted, unnest($3::integer[], $4::integer[]) WITH ORDINALITY p (lo, hi, i),
		LATERAL (SELECT `+name+`, `+column+` FROM `+name+`_tallies WHERE log = $1 AND term = wanted AND `+name+` BETWEEN lo AND hi OFFSET 0) t`,
		int32(r.log), slices.Collect(maps.Keys(r.shares)), firsts, lasts).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			raw := rows.RawValues()
			yield(readInt32(raw[0]), nth(int64(readInt32(raw[2])), unit), periods[readInt64(raw[1])-1], raw[3])
		}
		return rows.Err()
	})
	return r.flush(ctx)
}
