package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
)

const (
	locatedCost = 16     // about how many rows a scan reads in the time that it takes to locate one event
	countStep   = 50_000 // events to locate for each statement that counts rows
)

// count returns the exact size of a plan's selection, whose asOf is at most the head.
func (v *view) count(ctx context.Context, p *plan) (total int64, err error) {
	switch {
	case p.empty():
	case p.unfiltered && p.period == always && v.purges == 0:
		total = p.asOf - p.afterSeq
	case p.untallied && (p.afterSeq == 0 || p.asOf-p.afterSeq > tallyPass):
		q := v.newQuery()
		v.add(&total, q, "SELECT count(*) FROM ("+q.byLookup("1", p.selection)+") e")
	case p.untallied:
		v.addBySeq(&total, "count(*)", p.selection)
	default:
		v.addBySeq(&total, "count(*)", p.between(v.tallied, AtHead))
		err = v.countToMark(ctx, &total, p)
	}
	if err == nil {
		err = v.flush(ctx)
	}
	return total, err
}

// countToMark adds the selection's events up to the tallied mark. It may leave statements queued.
func (v *view) countToMark(ctx context.Context, total *int64, p *plan) error {
	wanted := p.between(0, v.tallied)
	rows := wanted.asOf - wanted.afterSeq // that the ways below would read
	if p.afterSeq == 0 {
		rows = min(rows, v.tallied-wanted.asOf)
	}
	if rows > nearby {
		if done, err := v.countByHours(ctx, total, p, rows); done || err != nil {
			return err
		}
	}
	if p.afterSeq > 0 {
		v.addBySeq(total, "count(*)", wanted)
		return nil
	}
	return v.countTallied(ctx, total, p)
}

// countTallied is countToMark for a plan that starts at the log's first event.
func (v *view) countTallied(ctx context.Context, total *int64, p *plan) error {
	if err := v.weigh(ctx, p); err != nil {
		return err
	}
	source, wanted := &p.sources[0], p.between(0, v.tallied)
	excess, locating := v.tallied-wanted.asOf, (source.exactSize+source.vagueSize)*locatedCost
	switch {
	case wanted.asOf <= min(excess, locating):
		v.addBySeq(total, "count(*)", wanted)
		return nil
	case len(p.sources) > 1 || len(source.exact) == 0 || locating < excess:
		return v.countLocated(ctx, total, wanted, source.terms())
	}

	// The tallies give the whole seconds. Rows give the fractions at the ends, and what lies above as_of.
	exact := wanted
	exact.asOf = v.tallied
	if source.vagueSize > 0 {
		exact = exact.and(func(q *query) string { return "NOT " + source.onlyVague(q) })
	}
	*total += source.exactSize
	if before, _, after := p.split(second); !before.empty() || !after.empty() {
		v.addInPeriods(total, exact, []period{before, after})
	}
	v.addBySeq(total, "-count(*)", exact.between(wanted.asOf, AtHead))
	if source.vagueSize == 0 {
		return nil
	}
	return v.countLocated(ctx, total, wanted.and(source.onlyVague), source.vague)
}

// countLocated adds the rows of a selection, whose events are all tallied under one of terms.
func (v *view) countLocated(ctx context.Context, total *int64, sel selection, terms []term) error {
	locate := v.locateByTallies(terms, forward)
	for rest := sel.period; !rest.empty(); {
		var periods []period
		var err error
		if periods, rest, err = locate(ctx, rest, countStep); err != nil {
			return err
		}
		if len(periods) > 0 {
			v.addInPeriods(total, sel.within(hull(periods)), periods)
		}
	}
	return nil
}

// weigh sets the sizes of a plan's sources, and puts the smallest first.
func (v *view) weigh(ctx context.Context, p *plan) error {
	_, seconds, _ := p.split(second)
	firstSeconds, hours, lastSeconds := seconds.split(hour)
	days := hours.rounded(day) // an hour's row is large and has a page of its own, so it pays to subtract a few
	for i := range p.sources {
		s := &p.sources[i]
		s.exactSize, s.vagueSize = 0, 0
		q := v.newQuery()
		sum := func(unit string, p period, length event.Micros) string {
			return "(SELECT coalesce(sum(n), 0) FROM " + unit + "_tallies WHERE log = $1 AND term = wanted" + q.units(unit, p, length) + ")"
		}
		signed := func(from, to event.Micros) string {
			return q.bind(cmp.Compare(to, from)) + "::integer * " + sum("hour", period{min(from, to), max(from, to)}, hour)
		}
		over := func(terms []term, sum string) string {
			return "(SELECT coalesce(sum(" + sum + "), 0)::bigint FROM unnest(" + q.bind(terms) + "::integer[]) wanted)"
		}
		v.queue(q, "SELECT "+over(s.vague, sum("hour", p.period, hour))+", "+
			over(s.exact, signed(hours.from, days.from)+" + "+sum("day", days, day)+" + "+signed(days.to, hours.to))).
			QueryRow(func(row pgx.Row) error { return row.Scan(&s.vagueSize, &s.exactSize) })
		if len(s.exact) > 0 {
			v.addSeconds(&s.exactSize, s.exact, firstSeconds, lastSeconds)
		}
	}
	if err := v.flush(ctx); err != nil {
		return err
	}
	slices.SortStableFunc(p.sources, func(a, b source) int { return cmp.Compare(a.exactSize+a.vagueSize, b.exactSize+b.vagueSize) })
	return nil
}

// addSeconds queues the sum of the tallies in two periods, each of which lies within an hour.
func (v *view) addSeconds(total *int64, terms []term, first, last period) {
	var hours []int64
	for _, p := range [...]period{first, last} {
		if !p.empty() {
			hours = append(hours, floor(p.from, hour))
		}
	}
	if len(hours) == 0 {
		return
	}
	v.batch.Queue(`SELECT at, seconds FROM unnest($2::integer[]) wanted, unnest($3::integer[]) at,
		LATERAL (SELECT seconds FROM hour_tallies WHERE log = $1 AND term = wanted AND hour = at LIMIT 1) h`,
		int32(v.log), terms, hours).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			raw := rows.RawValues()
			start := int64(readInt32(raw[0])) * secondsPerHour
			for at, n := range decodeSeconds(raw[1]) {
				if t := nth(start+int64(at), second).from; first.has(t) || last.has(t) {
					*total += n
				}
			}
		}
		return rows.Err()
	})
}

func (v *view) addInPeriods(total *int64, sel selection, periods []period) {
	q := v.newQuery()
	v.add(total, q, "SELECT sum(n)::bigint FROM "+q.periods(periods)+
		", LATERAL (SELECT count(*) AS n"+fromTimeIndex+" AND ts >= lo AND ts < hi"+q.matching(sel)+") e")
}

func (v *view) addBySeq(total *int64, aggregate string, sel selection) {
	if sel.afterSeq < sel.asOf {
		q := v.newQuery()
		v.add(total, q, "SELECT "+aggregate+q.bySeq(sel))
	}
}

// add queues a query that gives one number, and adds that to total.
func (v *view) add(total *int64, q *query, sql string) {
	v.queue(q, sql).QueryRow(func(row pgx.Row) error {
		var n int64
		err := row.Scan(&n)
		*total += n
		return err
	})
}
