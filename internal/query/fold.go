package query

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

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
// It first takes a [census] of the segments that each subject is in, which seldom takes a row. It can then take the
// segments in any order and side by side, and finish a subject as soon as it has had them all. So it holds only the
// subjects that span segments, and of those only the ones that it is in the middle of.
type fold[F any, P folder[F]] struct {
	*Log
	class   insight.Class
	history []Selection // the events that are folded; no two overlap
	withIDs bool        // steps have their ids
	changes bool        // steps say whether they change their entity, and have no flow type

	// done is given each subject that has such an event, one at a time. It may keep the sum if it zeroes it.
	done func(typ, id []byte, sum *F) error
	// doneMany, if it is set, takes the place of done. It is called side by side.
	doneMany func(sums []F) error

	// The subjects that are wanted are those of named or, if that is nil, those with an event in scope.
	named  map[insight.Subject]bool
	scope  Selection
	share  share
	census census
	only   map[int]bool // the places in the census that are left for this pass; nil in the first

	doneMu sync.Mutex
	open   openSums[F, P]
	held   atomic.Int64 // the memory of the census and the open sums
}

// A fold opens no further subject once it holds this much. At twice that it puts open ones off to another pass, and
// fails if it has only one. It is a variable for tests.
var foldMemory = 32 << 20

var errFoldTooLarge = problem.New(problem.TooLarge,
	"the entities or flows have too many events or activity types to sum up; ask for fewer with limit, or narrow the scope")

// Looking a subject up in the indexes costs as much as going through the dictionaries of so many events.
const (
	eventsPerLookup = 2000
	maxLookups      = 100_000
)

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

// enrol starts the census with the subjects in scope. It returns them if they are few, and the segments that it has
// counted on the way.
func (f *fold[F, P]) enrol(ctx context.Context, targets []target) (few map[insight.Subject]bool, counted map[*segment.Segment]bool, err error) {
	events := 0
	for _, s := range f.Segments {
		events += s.Rows
	}
	f.census.clear()
	few, counted = map[insight.Subject]bool{}, map[*segment.Segment]bool{}
	err = f.eachSighting(ctx, f.class, f.scope, targets, f.share, func(task int, found []sighting) error {
		count := uint64(0)
		if f.scope.takesAll(targets[task].Segment) {
			count, counted[targets[task].Segment] = 1, true
		}
		if err := f.census.add(found, count, f.need); err != nil || f.census.len > min(events/eventsPerLookup, maxLookups) {
			few = nil
			return err
		}
		for i := range found {
			few[subjectOf(found[i].typ, found[i].id)] = true
		}
		return nil
	})
	return few, counted, err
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
		var found []sighting
		for _, subject := range subjects {
			if d := digestOfSubject(subject); s.has(d) {
				found = append(found, sighting{digest: d})
			}
		}
		if err := f.census.add(found, 0, f.need); err != nil || len(found) == 0 {
			return err
		}
		return f.run(ctx, within, nil)
	})
}

// run completes the census and folds its subjects, all of whose events are in a selection.
func (f *fold[F, P]) run(ctx context.Context, within Selection, counted map[*segment.Segment]bool) error {
	all, err := f.plan(ctx, within)
	if err != nil {
		return err
	}
	var others []target
	found := map[*segment.Segment]bool{}
	maps.Copy(found, counted)
	for _, t := range all {
		reached := slices.ContainsFunc(f.history, func(sel Selection) bool { return sel.reaches(t.Segment) })
		if !counted[t.Segment] && (reached || f.named == nil && f.scope.reaches(t.Segment)) {
			others = append(others, t)
		}
	}
	err = f.eachSighting(ctx, f.class, within, others, f.share, func(task int, sighted []sighting) error {
		found[others[task].Segment] = f.census.count(sighted)
		return nil
	})
	targets := slices.DeleteFunc(all, func(t target) bool { return !found[t.Segment] })
	for f.only = nil; err == nil && len(targets) > 0; f.only = f.open.deferred {
		f.open.reset()
		err = f.scan(ctx, within, targets, func(task int, m *match) error { return f.add(m, targets[task].Segment) })
		if len(f.open.deferred) == 0 {
			break
		}
	}
	return err
}

// add folds the rows that the wanted subjects have in a segment, given a match that has them all.
func (f *fold[F, P]) add(within *match, seg *segment.Segment) error {
	r, s, g := within.Reader, within.scratch, &within.gathered
	g.choose(within.sight(f.class, f.share), &f.census, f.only)
	if r.Missed() || len(g.members) == 0 {
		return nil
	}
	if f.named != nil {
		for i, m := range g.members {
			g.members[i].wanted = f.named[subjectOf(m.typ, m.id)]
		}
	} else if f.scope.reaches(seg) {
		if m, ok := newMatch(r, s, f.scope, target{Segment: seg}); ok {
			m.markWanted(f.class)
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
	b := f.newBatch(len(g.members))
	for i, m := range g.members {
		if m.segments == 1 && m.wanted && g.events(i) > 0 {
			sum := b.next(m.typ, m.id)
			P(sum).Reset()
			addEach(g, i, P(sum))
			if err := b.added(); err != nil {
				return err
			}
		}
	}
	return f.addSpanning(g, b)
}

// addSpanning adds the rows of the members that are in other segments too, and passes on those that are then whole.
func (f *fold[F, P]) addSpanning(g *gathered, b *batch[F, P]) error {
	whole, err := f.open.add(g, func(memory int) error {
		f.held.Store(int64(8*len(f.census.slots) + memory))
		return f.need(int(f.held.Load()))
	})
	for i := 0; err == nil && i < len(whole); i++ {
		if o := whole[i]; o.wanted && o.events > 0 {
			sum := b.next(o.typ, o.id)
			*sum, o.sum = o.sum, *sum
			err = b.added()
		}
	}
	if err == nil {
		err = b.flush() // before the names are used again
	}
	f.open.recycle(whole)
	return err
}
