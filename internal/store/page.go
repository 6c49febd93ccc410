package store

import (
	"context"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/scope"
)

// A PageQuery asks for the next events of a scope.
type PageQuery struct {
	scope.Scope
	Snapshot
	Sort   keyset.Sort
	After  *keyset.Key // nil at the start of a walk
	Limit  int
	Fields event.Set // others may be left out
	Count  bool      // only at the start of a walk

	// What earlier pages counted, or keyset.Uncounted, and how many events they gave. These only guide the plan.
	Total, Delivered int64
}

// atAnEnd reports whether the page is the first or last of a walk. Only those can have to read a long way
// past events outside the snapshot, or the period, to find where the walk starts or that it is over.
func (q *PageQuery) atAnEnd() bool {
	return q.After == nil || q.Total != keyset.Uncounted && q.Total-q.Delivered <= int64(q.Limit)
}

// A Page is what a read learns besides its events.
type Page struct {
	AsOf        int64
	Fingerprint keyset.Fingerprint
	Total       int64 // the query's, unless it asked for a count
	More        bool  // events remain after those that were taken
	Purged      bool  // a purge overlaps the scope
}

const (
	few   = 512 // events that are cheaper to fetch whole and sort here than to count and page in SQL
	dense = 8   // a scope with one in so many of the log's events is scanned for, and not located
)

// Page calls yield with each event in order, until the limit or until it returns false, which leaves that
// event for the next page. An event is valid only during the call, and its restricted values are sealed.
//
//completeness:page
func (s *Store) Page(ctx context.Context, log LogID, q *PageQuery, yield func(*event.Event) bool) (Page, error) {
	r := newPageRead(q)
	r.alone = true
	hasty := len(q.Filters) == 0 && !q.atAnEnd() || len(q.Filters) > 0 && onlyLookups(q.Filters) && r.mayBeFew && q.AfterSeq == 0
	err := s.readAnywhere(ctx, log, q.Snapshot, q.Fields|q.Filters.Fields(), hasty, func(v *view) error { return r.run(ctx, v, yield) })
	return r.page, err
}

// A pageRead chooses how to find a page's rows.
type pageRead struct {
	*PageQuery
	*view
	shape    *shape
	mayBeFew bool
	alone    bool // it is no part of a read that has already been checked against purges
	page     Page
}

func newPageRead(q *PageQuery) *pageRead {
	r := &pageRead{PageQuery: q, shape: shapeFor(q.Fields), mayBeFew: max(q.Total, q.Delivered) <= few}
	if q.Limit == 0 {
		r.shape = keysShape
	}
	return r
}

// run is [Store.Page] in a view that has collected no rows.
func (r *pageRead) run(ctx context.Context, v *view, yield func(*event.Event) bool) error {
	r.view, r.page = v, Page{Total: r.Total}
	if err := r.pick(ctx); err != nil {
		return err
	}
	rows := slices.DeleteFunc(v.rows, func(row row) bool { return r.After != nil && r.Sort.Compare(row.Key, *r.After) <= 0 })
	slices.SortFunc(rows, func(a, b row) int { return r.Sort.Compare(a.Key, b.Key) })
	taken, err := v.each(ctx, rows[:min(len(rows), r.Limit)], r.shape, yield)
	r.page.More = r.page.More || taken < len(rows)
	return err
}

// pick fills in the page, and collects rows in any order, among them the first Limit+1 after the key.
func (r *pageRead) pick(ctx context.Context) error {
	sel := selectionOf(&r.Scope, r.AsOf)
	var settle func(context.Context) error
	if r.alone {
		settle = r.pinScope(&r.Scope, r.Snapshot, r.remaining(sel), &r.page)
	} else {
		settle = r.pin(r.Snapshot, r.AfterSeq, &r.page)
	}
	dict := emptyDictionary
	if !r.hasty {
		if err := settle(ctx); err != nil {
			return err
		}
		sel.asOf, dict = r.page.AsOf, r.dict
	}
	p := newPlan(r.remaining(sel), r.Filters, dict)

	if r.mayBeFew && p.untallied && (r.AfterSeq == 0 || p.asOf-p.afterSeq > nearby) {
		q := r.newQuery()
		r.queue(q, q.byLookup(r.shape.narrow, p.selection)+" LIMIT "+q.bind(few+1)).Query(r.collect)
		if err := settle(ctx); err != nil {
			return err
		}
		if r.mayBeFew = len(r.rows) <= few; r.mayBeFew {
			if r.Count {
				r.page.Total = int64(len(r.rows))
			}
			return nil
		}
		if r.reset(); r.hasty {
			return errHasty
		}
	}
	if r.Count {
		var err error
		if r.page.Total, err = r.count(ctx, p); err != nil || r.Limit == 0 || r.page.Total == 0 {
			r.page.More = r.page.Total > 0
			return err
		}
	}
	if err := r.fetch(ctx, p); err != nil {
		return err
	}
	return settle(ctx)
}

// remaining narrows a selection to what the walk has left, and the events that tie with its last one.
func (r *pageRead) remaining(sel selection) selection {
	switch {
	case r.After == nil:
		return sel
	case r.Sort == keyset.BySeq:
		return sel.between(r.After.Seq, AtHead)
	case r.Sort == keyset.NewestFirst:
		return sel.within(period{sel.from, r.After.Timestamp + 1})
	default:
		return sel.within(period{r.After.Timestamp, sel.to})
	}
}

// fetch collects the rows of a selection that may be large. It may leave statements queued.
func (r *pageRead) fetch(ctx context.Context, p *plan) error {
	s := scan{view: r.view, shape: r.shape, after: r.After, want: r.Limit + 1, direction: r.Sort == keyset.NewestFirst}
	total := r.page.Total
	if r.Sort == keyset.BySeq {
		if p.unfiltered || total == keyset.Uncounted || total > few || p.asOf-p.afterSeq <= nearby {
			return r.fetchInSeqOrder(ctx, &s, p.selection)
		}
		s.after, s.want = nil, few+1 // they lie far apart, so find them all by time
	}
	if r.atAnEnd() && !r.hasty && r.tallied-p.asOf > nearby {
		tight, err := r.tighten(ctx, p.selection)
		if p.period = tight.period; err != nil {
			return err
		}
	}
	switch {
	case p.unfiltered || total*dense >= p.asOf:
		s.inPeriods(p.selection, []period{p.period})
		return nil
	case p.untallied:
		return s.located(ctx, p.selection, r.locateByLookup(p.lookup, s.direction))
	}
	if len(p.sources) > 1 && !r.Count {
		if err := r.weigh(ctx, p); err != nil {
			return err
		}
	}
	if err := s.located(ctx, p.between(0, r.tallied), r.locateByTallies(p.sources[0].terms(), s.direction)); err != nil {
		return err
	}
	s.untallied(p.selection)
	return nil
}

func (r *pageRead) fetchInSeqOrder(ctx context.Context, s *scan, sel selection) error {
	if r.atAnEnd() && !r.hasty && sel.period != always && min(sel.asOf, r.tallied)-sel.afterSeq > nearby {
		tight, err := r.tighten(ctx, sel.between(0, r.tallied))
		if err != nil {
			return err
		}
		s.inSeqOrder(tight)
		sel = sel.between(r.tallied, AtHead)
	}
	s.inSeqOrder(sel)
	return nil
}
