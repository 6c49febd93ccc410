package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/scope"
)

// survey runs work on a scope, in a view whose snapshot has been checked.
func (s *Store) survey(ctx context.Context, log LogID, sc *scope.Scope, snapshot Snapshot, work func(*view, *plan) error) (Page, error) {
	return s.surveyFields(ctx, log, sc, snapshot, event.Standard, work)
}

// surveyFields is survey for work that may read restricted fields.
func (s *Store) surveyFields(ctx context.Context, log LogID, sc *scope.Scope, snapshot Snapshot, fields event.Set, work func(*view, *plan) error) (Page, error) {
	var page Page
	err := s.readAnywhere(ctx, log, snapshot, fields|sc.Filters.Fields(), false, func(v *view) error {
		if err := v.pinScope(sc, snapshot, selectionOf(sc, AtHead), &page)(ctx); err != nil {
			return err
		}
		return work(v, newPlan(selectionOf(sc, page.AsOf), sc.Filters, v.dict))
	})
	return page, err
}

// A route writes the query that gives a select list for some rows of events. A nil route has none.
type route func(q *query, list string) string

func routeBySeq(sel selection) route {
	return func(q *query, list string) string { return "SELECT " + list + q.bySeq(sel) }
}

func routeInPeriods(sel selection, periods ...period) route {
	return func(q *query, list string) string {
		return "SELECT e.* FROM " + q.periods(periods) + ", LATERAL (SELECT " + list + fromTimeIndex +
			" AND ts >= lo AND ts < hi" + q.matching(sel) + " OFFSET 0) e"
	}
}

// plus returns the route to the rows of both.
func (r route) plus(other route) route {
	return func(q *query, list string) string { return "(" + r(q, list) + ") UNION ALL (" + other(q, list) + ")" }
}

// limit returns the route to at most n of the rows.
func (r route) limit(n int) route {
	if r == nil {
		return nil
	}
	return func(q *query, list string) string { return r(q, list) + " LIMIT " + q.bind(n) }
}

// routeBesideTallies returns the route to what tallies leave out of a selection: its events above the mark,
// and those up to seq edgeAsOf in two ragged edges. It is nil if there can be none.
func (v *view) routeBesideTallies(sel selection, edgeAsOf int64, before, after period) route {
	tail := routeBySeq(sel.between(v.tallied, AtHead))
	above := sel.asOf > v.tallied
	sel.asOf = edgeAsOf
	switch ragged := !before.empty() || !after.empty(); {
	case ragged && above:
		return routeInPeriods(sel, before, after).plus(tail)
	case ragged:
		return routeInPeriods(sel, before, after)
	case above:
		return tail
	}
	return nil
}

// excess returns the events that tallies hold beyond a selection's as_of.
func (v *view) excess(sel selection) selection {
	sel.afterSeq, sel.asOf = sel.asOf, v.tallied
	return sel
}

// maxLocated bounds the events, and so the periods, that one statement is given.
const maxLocated = 200_000

// routeTo chooses the route to all of a plan's rows.
func (v *view) routeTo(ctx context.Context, p *plan) (route, error) {
	switch {
	case p.untallied:
		return func(q *query, list string) string { return q.byLookup(list, p.selection) }, nil
	case p.afterSeq > 0:
		return routeBySeq(p.selection), nil
	case !p.unfiltered && !p.empty():
		if err := v.weigh(ctx, p); err != nil {
			return nil, err
		}
		if s := &p.sources[0]; s.exactSize+s.vagueSize <= min(maxLocated, p.asOf/locatedCost) {
			return v.routeLocated(ctx, p.selection, s.terms())
		}
	}
	if p.period == always {
		return routeBySeq(p.selection), nil
	}
	return routeInPeriods(p.selection, p.period), nil
}

func (v *view) routeLocated(ctx context.Context, sel selection, terms []term) (route, error) {
	var all []period
	locate := v.locateByTallies(terms, forward)
	for rest := sel.period; !rest.empty(); {
		var periods []period
		var err error
		if periods, rest, err = locate(ctx, rest, countStep); err != nil {
			return nil, err
		}
		all = append(all, periods...)
	}
	return routeInPeriods(sel.between(0, v.tallied), all...).plus(routeBySeq(sel.between(v.tallied, AtHead))), nil
}

// pour calls yield with each event of a route as its row arrives, so its memory is that of one row. It
// drops any rows that the view has collected, and an event is valid only during the call. An error from
// yield ends the statement, and with it the view.
func (v *view) pour(ctx context.Context, r route, fields event.Set, yield func(*event.Event) error) error {
	if r == nil {
		return v.flush(ctx)
	}
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	var stopped error
	q, dec := v.newQuery(), decoder{shape: shapeOf(fields), dict: v.dict}
	v.queue(q, r(q, dec.shape.whole)).Query(func(rows pgx.Rows) error {
		defer v.reset()
		for stopped == nil && rows.Next() {
			v.reset()
			v.rowBuffer.add(rows.RawValues())
			var e *event.Event
			if e, stopped = dec.decode(&v.rows[0]); stopped == nil {
				stopped = yield(e)
			}
		}
		if stopped != nil {
			abandon()
		}
		return rows.Err()
	})
	err := v.flush(ctx)
	if stopped != nil {
		return stopped
	}
	return err
}
