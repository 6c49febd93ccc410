package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/purged"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/tree"
)

var errNoPurgeMap = fmt.Errorf("the log's purge map is missing or damaged: %w", tree.ErrTampered)

// disown returns the error for a point that does not match the log: either it has been purged, or the log was
// rewound.
func (v *view) disown(point Point) error {
	switch {
	case v.purgeMap == nil:
		return errNoPurgeMap
	case point.Seq <= min(v.purgeMap.Extents.Last(), v.head-commitsLag) && point.Fingerprint.Purges <= uint32(v.purges):
		return problem.New(problem.Purged, "the log has been purged far beyond seq %d, so the cursor or fingerprint from there "+
			"can no longer be checked; start a new read without it", point.Seq)
	}
	return problem.New(problem.LogRewound, "the log up to seq %d is not the one that the cursor or fingerprint "+
		"came from: it has been rewound, as by a restore from backup; start a new read", point.Seq)
}

// open is [view.pin] for a read of a scope, and returns the scope's selection. It also checks that the segments
// needed are undamaged, and whether purges and erasures affect the read. rest narrows the selection to the part that
// a walk has yet to deliver.
func (v *view) open(ctx context.Context, sc *scope.Scope, s Snapshot, rest func(query.Selection) query.Selection, page *Page) (query.Selection, error) {
	if err := v.pin(ctx, s, sc.AfterSeq, page); err != nil {
		return query.Selection{}, err
	}
	sel := query.Select(sc, page.AsOf)
	needed := rest(sel).Seqs
	if sc.Beyond != 0 {
		needed.Min = 1
	}
	err := v.checkSound(needed, sc.RetainedOnly)
	if err == nil && v.purges > 0 {
		err = v.checkPurges(ctx, sc, s, sel, rest(sel), page)
	}
	if err == nil && sc.Restricted() != 0 {
		err = v.checkErasures(ctx, sc, s, page)
	}
	return sel, err
}

func (v *view) checkPurges(ctx context.Context, sc *scope.Scope, s Snapshot, sel, rest query.Selection, page *Page) error {
	if v.purgeMap == nil {
		return errNoPurgeMap
	}
	known := s.purgesBefore(uint32(v.purges))
	overlap := v.purgeMap.Overlap(reachOf(sc, sel, known))
	i := slices.IndexFunc(s.Expect, func(m Point) bool { return m.OfCursor })
	if i < 0 {
		if sc.Beyond == scope.WholeFlows {
			if err := v.addLostFlows(ctx, &overlap, sel, 0); err != nil {
				return err
			}
		}
		return begin(sc, s, overlap, page)
	}
	began, since := s.Expect[i].Fingerprint.Purges, v.purgeMap.Overlap(reachOf(sc, rest, known))
	if sc.Beyond == scope.WholeFlows {
		if err := v.addLostFlows(ctx, &since, rest, began); err != nil {
			return err
		}
	}
	if since.Latest > began {
		return purged.ErrOvertaken
	}
	page.Fingerprint.Purges, page.Purged = began, overlap.Latest > 0 && overlap.Earliest <= began
	return nil
}

// begin decides whether a read may start in spite of the purges that it overlaps.
func begin(sc *scope.Scope, s Snapshot, overlap purged.Overlap, page *Page) error {
	page.Purged = overlap.Latest > 0
	var cause string
	for _, point := range s.Expect {
		if point.Fingerprint.Purges < overlap.Firm {
			cause = "since the fingerprint was issued"
		} else if point.Seq == s.AsOf && point.Fingerprint.Purges >= overlap.Latest { // no later purge has touched this scope
			page.Fingerprint.Purges = point.Fingerprint.Purges
		}
	}
	if page.AsOf < overlap.FirmHead {
		cause = fmt.Sprintf("since the log stood at as_of=%d", page.AsOf)
	}
	if overlap.Past && (sc.HasStart || sc.AfterSeq > 0) {
		cause = "after its from or after_seq"
	}
	if cause == "" || sc.RetainedOnly {
		return nil
	}
	return problem.New(problem.Purged, "a purge has removed events that this scope may have had, %s; "+
		"narrow the scope, or say retained_only=true to read what is left", cause)
}

// reachOf returns the range of events on which a part of a scope depends. For flows, drift and windows that is wider
// than the part itself.
func reachOf(sc *scope.Scope, part query.Selection, purges uint32) purged.Reach {
	times := part.Times()
	r := purged.Reach{
		From: event.Micros(times.Min), To: event.Micros(times.Max + 1), AfterSeq: part.Seqs.Min - 1, AsOf: part.Seqs.Max,
		Filter: sc.Filter, WholeFlows: sc.Beyond == scope.WholeFlows, Now: event.MicrosOf(time.Now()), Purges: purges,
	}
	if sc.Beyond&^scope.WholeFlows != 0 {
		r.From, r.To = max(r.From-sc.Window, event.MinTime), min(r.To+sc.Window, event.MaxTime)
		r.AfterSeq, r.Beyond = 0, true
	}
	if sc.Beyond&scope.EarlierEvents != 0 {
		r.From = event.MinTime
	}
	if sc.Beyond&scope.LaterEvents != 0 {
		r.To = event.MaxTime
	}
	return r
}
