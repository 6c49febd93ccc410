package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/duplicate"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/query"
)

// sift sorts the events of a group into new ones, which it returns, duplicates and conflicts. A request
// with a conflict gets its error, and has no effect on the others.
func (v *view) sift(ctx context.Context, group []*request) ([]newEvent, error) {
	// The events with one id are linked, from the last to the first.
	type entry struct {
		*event.Event
		request  *request
		previous int
		stored   bool // the log has its id
		same     bool // and its values
	}
	size := 0
	for _, r := range group {
		size += len(r.Events)
	}
	entries, ids, last := make([]entry, 1, size+1), make([]uuid.UUID, 0, size), make(map[uuid.UUID]int, size)
	for _, r := range group {
		for i := range r.Events {
			e := &r.Events[i]
			previous := last[e.ID]
			if previous == 0 {
				ids = append(ids, e.ID)
			}
			entries, last[e.ID] = append(entries, entry{Event: e, request: r, previous: previous}), len(entries)
		}
	}

	conflicting := 0
	err := v.eachStored(ctx, ids, func(stored *event.Event) bool {
		for i := last[stored.ID]; i != 0; i = entries[i].previous {
			entries[i].stored, entries[i].same = true, entries[i].request.Same(entries[i].Event, stored)
			if !entries[i].same {
				conflicting += duplicate.RoughSize(stored)
			}
		}
		return conflicting <= maxConflictBytes
	})
	cutShort := conflicting > maxConflictBytes // the conflicts that are known refuse their requests, and the rest start again
	if err != nil {
		return nil, err
	}

	fresh, next := make([]newEvent, 0, size), entries[1:]
	for _, r := range group {
		var conflicts []problem.Item
		start := len(fresh)
		for i, e := range next[:len(r.Events)] {
			// An earlier copy counts unless its request has been refused.
			for e.previous != 0 && entries[e.previous].request != r && entries[e.previous].request.err != nil {
				e.previous = entries[e.previous].previous
			}
			// From here on a copy is linked to the first, which is the one that will be stored.
			e.previous = cmp.Or(entries[e.previous].previous, e.previous)
			next[i].previous = e.previous
			switch {
			case !e.stored && e.previous == 0:
				fresh = append(fresh, newEvent{e.Event, &r.Digests[i]})
			case e.stored && !e.same, !e.stored && !cutShort && !r.Same(e.Event, entries[e.previous].Event):
				conflicts = append(conflicts, duplicate.Conflict(i, e.ID))
			}
		}
		if r.err = problem.OfItems(problem.IDConflict, conflicts); r.err != nil {
			fresh = fresh[:start]
		}
		r.receipt = Receipt{Accepted: len(fresh) - start, Duplicates: len(r.Events) - (len(fresh) - start)}
		next = next[len(r.Events):]
	}
	if cutShort {
		return v.sift(ctx, slices.DeleteFunc(slices.Clone(group), func(r *request) bool { return r.err != nil }))
	}
	return fresh, nil
}

// eachStored yields the stored events that have the ids, until yield returns false.
func (v *view) eachStored(ctx context.Context, ids []uuid.UUID, yield func(*event.Event) bool) error {
	hits, err := v.query().Find(ctx, ids)
	if err != nil {
		return err
	}
	hits = slices.DeleteFunc(hits, func(h query.Hit) bool { return h.Segment == nil })
	slices.SortFunc(hits, func(a, b query.Hit) int {
		return cmp.Or(cmp.Compare(a.Segment.Seqs.Min, b.Segment.Seqs.Min), a.Row-b.Row)
	})
	_, err = v.deliver(ctx, hits, event.All, yield)
	return err
}

// maxConflictBytes bounds the stored events that a writer reads under the log's lock only to find that they
// differ from those that it was sent. A small request could name gigabytes of them.
const maxConflictBytes = 8 << 20
