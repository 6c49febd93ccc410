package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/purged"
	"github.com/auditapi/auditapi/internal/scope"
)

// A storedTrace is a row of purge_traces. No row has the stamp 0.
type storedTrace struct {
	stamp int64
	purged.Trace
}

// notePurges remembers that the view's log has been purged, if it has.
func (v *view) notePurges() {
	if v.purges > 0 {
		v.store.traces.LoadOrStore(v.log, &storedTrace{})
	}
}

// SeenPurged reports whether a read through s has found that a log has been purged.
func (s *Store) SeenPurged(log LogID) bool {
	_, seen := s.traces.Load(log)
	return seen
}

// queueTrace returns a function that gives the log's trace, in a view that has been flushed since. That takes
// a round trip of its own only the first time that the store finds the log purged.
func (v *view) queueTrace() func(context.Context) (purged.Trace, error) {
	var found *storedTrace
	queue := func() bool {
		entry, _ := v.store.traces.Load(v.log)
		cached, ok := entry.(*storedTrace)
		if ok {
			v.batch.Queue(`SELECT stamp, CASE WHEN stamp <> $2 THEN trace END FROM purge_traces WHERE log = $1`, int32(v.log), cached.stamp).
				QueryRow(func(row pgx.Row) (err error) {
					found, err = v.scanTrace(row, cached)
					return err
				})
		}
		return ok
	}
	queued := queue()
	return func(ctx context.Context) (purged.Trace, error) {
		if v.purges == 0 {
			return nil, nil
		}
		if !queued {
			v.notePurges()
			queued = queue()
		}
		if err := v.flush(ctx); err != nil {
			return nil, err
		}
		if found == nil {
			return nil, fmt.Errorf("the trace of the purges of log %d is missing", v.log)
		}
		return found.Trace, nil
	}
}

func (v *view) scanTrace(row pgx.Row, cached *storedTrace) (*storedTrace, error) {
	var t storedTrace
	var stored []byte
	switch err := row.Scan(&t.stamp, &stored); {
	case errors.Is(err, pgx.ErrNoRows): // as after a restore
		return nil, nil
	case err != nil || t.stamp == cached.stamp:
		return cached, err
	}
	var err error
	if t.Trace, err = purged.Decode(stored); err == nil {
		v.store.traces.Store(v.log, &t)
	}
	return &t, err
}

// disown returns the error for a mark that the log does not have.
func (v *view) disown(ctx context.Context, mark Mark) error {
	trace, err := v.queueTrace()(ctx)
	switch {
	case err != nil:
		return err
	case mark.Seq <= min(trace.Last(), v.head-commitsLag) && mark.Fingerprint.Purges <= uint32(v.purges):
		return problem.New(problem.Purged, "the log has been purged far beyond seq %d, so the cursor or fingerprint from there "+
			"can no longer be checked; start a new read without it", mark.Seq)
	}
	return problem.New(problem.LogRewound, "the log up to seq %d is not the one that the cursor or fingerprint "+
		"came from: it has been rewound, as by a restore from backup; start a new read", mark.Seq)
}

// pinScope is [view.pin] for a read of a scope, which it also checks against the log's purges. rest is the
// part of the scope on which a walk that has begun still depends.
func (v *view) pinScope(sc *scope.Scope, s Snapshot, rest selection, page *Page) func(context.Context) error {
	settle, load := v.pin(s, sc.AfterSeq, page), v.queueTrace()
	return func(ctx context.Context) error {
		if err := settle(ctx); err != nil || v.purges == 0 {
			return err
		}
		trace, err := load(ctx)
		if err != nil {
			return err
		}
		overlap := trace.Overlap(reachOf(sc, selectionOf(sc, page.AsOf)))
		i := slices.IndexFunc(s.Expect, func(m Mark) bool { return m.OfCursor })
		if i < 0 {
			return begin(sc, s, overlap, page)
		}
		began := s.Expect[i].Fingerprint.Purges
		if trace.Overlap(reachOf(sc, rest.between(0, page.AsOf))).Latest > began {
			return purged.ErrOvertaken
		}
		page.Fingerprint.Purges, page.Purged = began, overlap.Latest > 0 && overlap.Earliest <= began
		return nil
	}
}

// begin decides whether a read may start in spite of the purges that it overlaps.
func begin(sc *scope.Scope, s Snapshot, overlap purged.Overlap, page *Page) error {
	page.Purged = overlap.Latest > 0
	var cause string
	for _, mark := range s.Expect {
		if mark.Fingerprint.Purges < overlap.Firm {
			cause = "since the fingerprint was issued"
		} else if mark.Seq == s.AsOf && mark.Fingerprint.Purges >= overlap.Latest { // to this scope, nothing has happened
			page.Fingerprint.Purges = mark.Fingerprint.Purges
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

func selectionOf(sc *scope.Scope, asOf int64) selection {
	return selection{period: period{sc.From, sc.To}, afterSeq: sc.AfterSeq, asOf: asOf}
}

// reachOf returns the events that bear on some part of a scope.
func reachOf(sc *scope.Scope, part selection) purged.Reach {
	r := purged.Reach{From: part.from, To: part.to, AfterSeq: part.afterSeq, AsOf: part.asOf, WholeFlows: sc.Beyond == scope.WholeFlows}
	if sc.Beyond == scope.LaterEvents {
		r.To, r.AfterSeq = event.MaxTime, 0
		return r
	}
	for _, f := range sc.Filters {
		if f.Fields.Has(event.ActivityGroup) {
			for _, value := range f.Values {
				r.Groups = append(r.Groups, purged.GroupOf([]byte(value)))
			}
		}
	}
	return r
}
