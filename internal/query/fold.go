package query

import (
	"context"
	"slices"
	"sync"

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
// It first finds the segments that each subject is in, which seldom takes a row. It can then take the segments in any
// order and side by side, and finish a subject as soon as it has had them all. So it holds only the subjects that
// span segments, and of those only the ones that it is in the middle of.
type fold[F any, P folder[F]] struct {
	*Log
	class   insight.Class
	history []Selection // the events that are folded; no two overlap
	withIDs bool        // steps have their ids
	changes bool        // steps say whether they change their entity, and have no flow type

	// done is given each subject that has such an event, one at a time. It may keep the sum if it zeroes it.
	done func(typ, id []byte, sum *F) error

	wanted table // in how many segments each subject is

	mu       sync.Mutex
	open     map[int32]*openSum[F] // by the subject's place in wanted
	deferred map[int32]bool        // to another pass, for want of memory
	memory   int                   // of open
	fixed    int                   // the memory of all else
}

type openSum[F any] struct {
	sum              F
	segments, events int64
}

// A member is a wanted subject in one segment.
type member struct {
	key   uint32 // as in a sighting
	place int32  // in wanted
}

// A fold opens no further subject once it holds this much. At twice that it puts open ones off to another pass, and
// fails if it has only one. It is a variable for tests.
var foldMemory = 32 << 20

const openSumBytes = 384

var errFoldTooLarge = problem.New(problem.TooLarge,
	"the entities or flows have too many events or activity types to sum up; ask for fewer with limit, or narrow the scope")

// Looking a subject up in the indexes costs as much as going through the dictionaries of so many events.
const (
	eventsPerLookup = 2000
	maxLookups      = 100_000
)

// over folds each subject that has an event in a selection.
func (f *fold[F, P]) over(ctx context.Context, members Selection) error {
	events := 0
	for _, s := range f.Segments {
		events += s.Rows
	}
	return inShares(func(s share) error {
		first, err := f.collect(ctx, &f.wanted, f.class, members, s, min(events/eventsPerLookup, maxLookups))
		switch {
		case err != nil:
			return err
		case len(first) == f.wanted.len:
			return f.run(ctx, s, Everything.ofSubjects(f.class, first))
		}
		return f.run(ctx, s, Everything)
	})
}

// of folds some subjects.
func (f *fold[F, P]) of(ctx context.Context, subjects []insight.Subject) error {
	named := Everything.ofSubjects(f.class, subjects)
	return inShares(func(s share) error {
		f.wanted.clear()
		for _, subject := range subjects {
			if d := digestOfSubject(subject); s.has(d) {
				if err := f.wanted.reserve(1, f.need); err != nil {
					return err
				}
				f.wanted.add(d)
			}
		}
		return f.run(ctx, s, named)
	})
}

// run folds the wanted subjects, all of whose events are in a selection.
func (f *fold[F, P]) run(ctx context.Context, s share, within Selection) error {
	if f.wanted.len == 0 {
		return nil
	}
	targets, members, err := f.locate(ctx, s, within)
	for err == nil && len(targets) > 0 {
		f.open, f.deferred = map[int32]*openSum[F]{}, map[int32]bool{}
		err = f.each(ctx, len(targets), func(task int, r *segment.Reader, s *scratch) error {
			return f.add(r, s, targets[task].Segment, members[task])
		})
		if len(f.deferred) == 0 {
			break
		}
		for task := range members {
			members[task] = slices.DeleteFunc(members[task], func(m member) bool { return !f.deferred[m.place] })
		}
	}
	return err
}

// locate returns the segments that the history reaches, and the wanted subjects in each. It fails with errFull if those
// are too many.
func (f *fold[F, P]) locate(ctx context.Context, s share, within Selection) (targets []target, members [][]member, err error) {
	if targets, err = f.plan(ctx, within); err != nil {
		return nil, nil, err
	}
	targets = slices.DeleteFunc(targets, func(t target) bool {
		return !slices.ContainsFunc(f.history, func(sel Selection) bool { return sel.reaches(t.Segment) })
	})
	tableBytes := len(f.wanted.slots) * slotBytes
	members, f.fixed = make([][]member, len(targets)), tableBytes
	err = f.eachSighting(ctx, f.class, within, targets, s, func(task int, found []sighting) error {
		for i := range found {
			f.wanted.touch(found[i].digest)
		}
		for i := range found {
			if place := f.wanted.find(found[i].digest); place >= 0 {
				f.wanted.slots[place].value++
				members[task] = append(members[task], member{found[i].key, int32(place)})
			}
		}
		if f.fixed += 8 * cap(members[task]); f.fixed-tableBytes > 2*foldMemory && f.wanted.len > 1 {
			return errFull
		}
		return f.need(f.fixed)
	})
	return targets, members, err
}

// add folds the rows that some members have in a segment.
func (f *fold[F, P]) add(r *segment.Reader, s *scratch, seg *segment.Segment, members []member) error {
	if len(members) == 0 {
		return nil
	}
	v, ok := r.Open(seg)
	if !ok {
		return nil
	}
	g, names := &s.gathered, subjectColumns(f.class)
	g.reset(len(members))
	ids, types := v.Column(names[0]), v.Column(names[1])
	for _, m := range members {
		g.ids, g.types = append(g.ids, v.Value(ids, int(uint16(m.key)))), append(g.types, v.Value(types, int(m.key>>16)))
		g.segments = append(g.segments, f.wanted.slots[m.place].value)
	}
	for _, sel := range f.history {
		if !sel.reaches(seg) {
			continue
		}
		if m, ok := newMatch(r, s, sel, target{Segment: seg}); ok {
			m.gather(f.class, members, f.withIDs, f.changes)
		}
	}
	if r.Missed() {
		return nil
	}
	g.sort()
	var local F
	for i, m := range members {
		var err error
		switch {
		case g.segments[i] > 1:
			err = f.addToOpen(g, i, m.place)
		case g.events(i) > 0:
			P(&local).Reset()
			g.each(i, P(&local).Add)
			f.mu.Lock()
			err = f.done(g.types[i], g.ids[i], &local)
			f.mu.Unlock()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addToOpen adds the rows of the ith member to a subject that is in other segments too.
func (f *fold[F, P]) addToOpen(g *gathered, i int, place int32) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	open := f.open[place]
	if open == nil {
		if f.deferred[place] || f.memory > foldMemory {
			f.deferred[place] = true
			return nil
		}
		open = new(openSum[F])
		f.open[place], f.memory = open, f.memory+openSumBytes
	}
	sum := P(&open.sum)
	f.memory -= sum.Memory()
	g.each(i, sum.Add)
	if open.segments, open.events = open.segments+1, open.events+int64(g.events(i)); open.segments == g.segments[i] {
		delete(f.open, place)
		if f.memory -= openSumBytes; open.events == 0 {
			return nil
		}
		return f.done(g.types[i], g.ids[i], sum)
	}
	switch {
	case f.memory+sum.Memory() <= 2*foldMemory:
		f.memory += sum.Memory()
	case len(f.open) == 1 || sum.Memory() > 2*foldMemory:
		return errFoldTooLarge
	default:
		delete(f.open, place)
		f.deferred[place], f.memory = true, f.memory-openSumBytes
	}
	return f.need(f.fixed + f.memory)
}
