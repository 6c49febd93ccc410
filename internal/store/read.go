package store

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/segment"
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

	// What earlier pages counted, or keyset.Uncounted, and how many items they gave.
	Total, Delivered int64
	// Cursor is the cursor that the caller sent, or nil on the first page.
	Cursor *keyset.Cursor

	// ToRewrite ends the page where rewriting the segments of its events would take too long for one transaction.
	ToRewrite bool
}

// A Page is what a read learns besides its events.
type Page struct {
	AsOf        int64
	Fingerprint keyset.Fingerprint
	Total       int64 // the query's, unless it asked for a count
	More        bool  // events remain after those that were taken
	Purged      bool  // a purge overlaps the scope

	Unmatched []insight.Text // on the first page of flows, the final steps that none in scope has
	Unjudged  int64          // events for which an erasure has left the answer in doubt; only at the start of a walk
}

// Page calls yield with each event in order, until the limit or until it returns false, which leaves that event for
// the next page. An event is valid only during the call, and is as [segment.View.ReadEvent] gives it.
//
//completeness:page
func (l Log) Page(ctx context.Context, q *PageQuery, yield func(*event.Event) bool) (page Page, err error) {
	err = l.read(ctx, func(v *view) (err error) {
		page = Page{Total: q.Total}
		sel, err := v.open(ctx, &q.Scope, q.Snapshot, func(s query.Selection) query.Selection { return s.After(q.Sort, q.After) }, &page)
		if err != nil {
			return err
		}
		log := v.query()
		var hits []query.Hit
		if !q.Count || q.Limit > 0 {
			if hits, err = log.First(ctx, sel.After(q.Sort, q.After), q.Sort, q.Limit+1); err != nil {
				return err
			}
		}
		if q.Count {
			if page.Total = int64(len(hits)); q.Limit == 0 || len(hits) > q.Limit {
				if page.Total, err = log.Count(ctx, sel); err != nil {
					return err
				}
			}
		}
		wanted := hits[:min(len(hits), q.Limit)]
		if q.ToRewrite {
			wanted = withinOneRewrite(wanted)
		}
		taken, err := v.deliver(ctx, wanted, q.Fields, yield)
		page.More = taken < len(hits) || q.Count && int64(taken) < page.Total
		return err
	})
	return page, err
}

// withinOneRewrite returns the first of some hits, in order of seq, whose segments come to two full ones or so.
func withinOneRewrite(hits []query.Hit) []query.Hit {
	const perSegment = 1.0 / 256 // for its round trips
	fill := 0.0
	for i, h := range hits {
		if i == 0 || h.Segment != hits[i-1].Segment {
			if fill > 1.5 {
				return hits[:i]
			}
			fill += fillOf(h.Segment) + perSegment
		}
	}
	return hits
}

// Get calls yield with each event that has one of the distinct ids and meets the filter, in the order of ids, until
// it returns false. Events are as in [Log.Page]. It reports whether the log has ever been purged.
func (l Log) Get(ctx context.Context, ids []uuid.UUID, f filter.Filter, fields event.Set, yield func(*event.Event) bool) (purged bool, err error) {
	err = l.read(ctx, func(v *view) error {
		if err := v.queueState()(ctx); err != nil {
			return err
		}
		purged = v.purges > 0
		hits, err := v.find(ctx, ids)
		if err == nil && !f.SelectsAll() { // first, so that nothing restricted is fetched of the others
			var kept []query.Hit
			next := 0
			err = v.query().Read(ctx, hits, f.Fields(), func(e *event.Event) error {
				if next++; f.Matches(e) {
					kept = append(kept, hits[next-1])
				}
				return nil
			})
			hits = kept
		}
		if err == nil {
			_, err = v.deliver(ctx, hits, fields, yield)
		}
		return err
	})
	return purged, err
}

// find returns a hit for each of ids that the log has. It fails if a hit lies in a damaged range, or if an id is
// missing and any part of the log is damaged.
func (v *view) find(ctx context.Context, ids []uuid.UUID) ([]query.Hit, error) {
	hits, err := v.query().Find(ctx, ids)
	if err != nil {
		return nil, err
	}
	for _, h := range hits {
		if h.Segment == nil {
			err = v.checkSound(query.Everything.Seqs, false)
		} else {
			err = v.checkSound(h.Segment.Seqs, false)
		}
		if err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(hits, func(h query.Hit) bool { return h.Segment == nil }), nil
}

// A Progress is the result of [Log.Follow]. It covers every seq after the starting point, up to Through.
type Progress struct {
	Through int64
	Keys    []keyset.Key // of the events in it that meet the filter, by seq
	Missing int64        // how many of its events are no longer stored, and so may have met them
}

// followSpan bounds the work of one call, however few events meet the filter.
const followSpan = 1 << 18

// Follow returns the keys of up to limit events after afterSeq that meet f. Through equals afterSeq only at the log's
// head.
func (l Log) Follow(ctx context.Context, afterSeq int64, f filter.Filter, limit int) (found Progress, err error) {
	err = l.read(ctx, func(v *view) error {
		if err := v.queueState()(ctx); err != nil {
			return err
		}
		found = Progress{Through: max(afterSeq, min(v.head, afterSeq+followSpan))}
		hits, err := v.query().First(ctx, query.Everything.Between(afterSeq, found.Through).Where(f), keyset.BySeq, limit)
		for _, h := range hits {
			found.Keys = append(found.Keys, h.Key)
		}
		if len(hits) == limit {
			found.Through = hits[limit-1].Seq
		}
		if err = errors.Join(err, v.checkSound(segment.Range{Min: afterSeq + 1, Max: found.Through}, false)); err != nil {
			return err
		}
		retained, err := v.query().Count(ctx, query.Everything.Between(afterSeq, found.Through))
		found.Missing = found.Through - afterSeq - retained
		return err
	})
	return found, err
}
