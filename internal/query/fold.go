package query

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/segment"
)

// A folder is a pointer to an F that sums up the events of one subject, in any order.
type folder[F any] interface {
	*F
	Add(*insight.Step)
	Memory() int
	Reset()
}

// A fold sums up the events of each of some subjects.
//
// It first takes a [census] of how many segments each subject is in, which seldom needs to read rows. It can then
// fold the segments concurrently and in any order, and finish a subject as soon as it has seen all of its segments.
// So it holds in memory only the unfinished subjects that span segments.
type fold[F any, P folder[F]] struct {
	*Log
	class   insight.Class
	history []Selection // the events that are folded; no two overlap
	withIDs bool        // steps have their ids
	changes bool        // steps say whether they change their entity, and have no flow type

	// having, if it is set, lets the fold skip subjects that have no event in it.
	having *Selection

	// groupBy, if it is set, has the values that [fold.over] gives to sums that are [grouped].
	groupBy *filter.Path

	// done is given each subject that has such an event, one at a time. It may keep the sum if it zeroes it.
	done func(typ, id []byte, sum *F) error
	// doneMany, if it is set, replaces done. It is called concurrently.
	doneMany func(sums []*F) error

	// The subjects that are wanted are those of named or, if that is nil, those with an event in scope.
	named  map[insight.Subject]bool
	scope  Selection
	share  share
	census census
	keys   map[*segment.Segment][]uint32 // of its subjects in some segments, so that they need not be sought twice

	doneMu sync.Mutex
	open   openSums[F, P]
	held   atomic.Int64 // the memory of the census and the open sums
}

// foldMemory is the memory at which a fold stops opening subjects. At twice that it defers open subjects to another
// pass, and fails if a single one is that large. It is a variable for tests.
var foldMemory = 32 << 20

var errFoldTooLarge = problem.New(problem.TooLarge,
	"the entities or flows have too many events or activity types to sum up; ask for fewer with limit, or narrow the scope")

// over folds each subject that has an event in a selection.
func (f *fold[F, P]) over(ctx context.Context, scope Selection) error {
	targets, err := f.plan(ctx, scope)
	if err != nil {
		return err
	}
	return inShares(func(s share) error {
		f.named, f.scope, f.share = nil, scope, s
		few, counted, err := f.enrol(ctx, targets)
		switch {
		case err != nil:
			return err
		case few != nil:
			return f.of(ctx, slices.Collect(maps.Keys(few)))
		}
		return f.run(ctx, Everything, counted)
	})
}

// of folds some subjects.
func (f *fold[F, P]) of(ctx context.Context, subjects []insight.Subject) error {
	f.named = make(map[insight.Subject]bool, len(subjects))
	for _, subject := range subjects {
		f.named[subject] = true
	}
	within := Everything.ofSubjects(f.class, subjects)
	return inShares(func(s share) error {
		f.share = s
		f.census.clear()
		var hashes []uint64
		for _, subject := range subjects {
			if hash := hashOf([]byte(subject.ID), typeHashOf([]byte(subject.Type))); s.has(digest{high: hash}) {
				hashes = append(hashes, hash)
			}
		}
		if err := f.census.add(hashes, 0, f.need); err != nil || len(hashes) == 0 {
			return err
		}
		return f.run(ctx, within, nil)
	})
}

// run folds the subjects in the census, all of whose events are in a selection.
func (f *fold[F, P]) run(ctx context.Context, within Selection, counted map[*segment.Segment]bool) error {
	targets, err := f.complete(ctx, within, counted)
	takes := func(int32) bool { return true }
	if err == nil && f.having != nil && f.named == nil {
		takes, err = f.census.wanted, f.scan(ctx, *f.having, targets, func(_ int, m *match) error {
			_, hashes := m.hashSubjects(f.class, m.subjectKeys(f.class), f.share)
			f.census.want(hashes)
			return nil
		})
	}
	for err == nil {
		f.open.reset(len(f.census.slots))
		err = f.scan(ctx, within, targets, func(task int, m *match) error { return f.add(m, targets[task].Segment, takes) })
		deferred := f.open.deferred
		if takes = func(place int32) bool { return deferred[place] }; len(deferred) == 0 {
			break
		}
	}
	return err
}

// add folds one segment's rows of the subjects whose place in the census takes accepts. within must match all those
// rows.
func (f *fold[F, P]) add(within *match, seg *segment.Segment, takes func(place int32) bool) error {
	r, s, g := within.Reader, within.scratch, &within.gathered
	if f.named == nil && f.having == nil && f.scope.takesAll(seg) {
		if within.prefetch(f.class); r.Missed() {
			return nil
		}
	}
	keys := f.keys[seg]
	if keys == nil {
		keys = within.subjectKeys(f.class)
	}
	within.choose(f.class, keys, f.share, &f.census, takes)
	if r.Missed() || len(g.members) == 0 {
		return nil
	}
	for i := 0; f.named != nil && i < len(g.members); i++ {
		g.members[i].wanted = f.named[subjectOf(g.members[i].typ, g.members[i].id)]
	}
	if (f.named == nil || f.groupBy != nil) && f.scope.reaches(seg) {
		if m, ok := newMatch(r, s, f.scope, target{Segment: seg}); ok {
			if f.named == nil {
				m.markWanted(f.class)
			}
			if f.groupBy != nil {
				m.findGroups(f.class, f.scope, *f.groupBy)
			}
		}
	}
	for _, sel := range f.history {
		if !sel.reaches(seg) {
			continue
		}
		if m, ok := newMatch(r, s, sel, target{Segment: seg}); ok {
			m.gather(f.class, f.withIDs, f.changes)
		}
	}
	if r.Missed() {
		return nil
	}
	g.sort()
	b := &batch[F, P]{fold: f, gathered: g, sums: make([]F, min(len(g.members), batchSums))}
	for from := 0; from < len(g.members); from += batchSums {
		if err := b.add(from, min(from+batchSums, len(g.members))); err != nil {
			return err
		}
	}
	return nil
}
