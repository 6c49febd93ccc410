package store

import (
	"context"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/scope"
)

// An erasure changes the answers that depend on restricted values, and adds no event to the log. So the log's row counts
// the rewrites that have erased something, and the fingerprint of such an answer says which count it saw.

// erasures is that part of a log's row.
type erasures struct {
	count uint32
	head  int64 // of the log, at the last
}

// ErrErased ends a read of restricted values on a snapshot that an erasure may have changed.
var ErrErased = problem.New(problem.Erased, "an erasure has destroyed restricted values on which this answer depends, and it may have "+
	"come after the snapshot; start a new read without the cursor, as_of and fingerprint")

// checkErasures sets page.Unjudged to the number of events that the read cannot evaluate because their values are
// erased. It fails with [ErrErased] if there are any and the erasure may have come after the snapshot.
func (v *view) checkErasures(ctx context.Context, sc *scope.Scope, s Snapshot, page *Page) (err error) {
	now := v.erasures.count + 1
	seen := page.Fingerprint.Erasures
	if !slices.ContainsFunc(s.Expect, func(m Point) bool { return m.Seq == s.AsOf }) { // a fingerprint that the caller sent is returned unchanged
		page.Fingerprint.Erasures = now
	}
	if seen == now && slices.ContainsFunc(s.Expect, func(m Point) bool { return m.OfCursor }) {
		return nil
	}
	doubted, own, drifts := *sc, sc.Reads, sc.Beyond&scope.EarlierEvents != 0
	if drifts { // A lost after value leaves the entity's next event in doubt, which the list counts.
		own &^= event.EntityAfter.Set()
	}
	doubted.Filter = sc.Filter.Unjudged(own)
	page.Unjudged, err = v.query().Count(ctx, query.Select(&doubted, page.AsOf))
	if older := s.AsOf < v.erasures.head || s.AsOf == v.erasures.head && seen != now; err != nil || !older {
		return err
	}
	lost := page.Unjudged
	if lost == 0 && drifts {
		earlier := scope.Scope{From: event.MinTime, To: sc.To, Filter: filter.Filter{}.Unjudged(event.EntityAfter.Set())}
		lost, err = v.query().Count(ctx, query.Select(&earlier, page.AsOf))
	}
	if err == nil && lost > 0 {
		return ErrErased
	}
	return err
}
