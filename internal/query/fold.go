package query

import (
	"context"
	"slices"
	"sync"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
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
// It first counts each subject's events, which takes no rows. It can then take the segments in any order and side by
// side, and finish a subject as soon as it has had them all. So it holds only the subjects that span segments, and of
// those only the ones that it is in the middle of.
type fold[F any, P folder[F]] struct {
	*Log
	class   insight.Class
	history []Selection // the events that are folded; no two overlap
	withIDs bool        // steps have their ids
	changes bool        // steps say whether they change their entity, and have no flow type

	// done is given each subject that has such an event, one at a time. It may keep the sum if it zeroes it.
	done func(typ, id []byte, sum *F) error

	wanted table // how many events each subject has

	mu       sync.Mutex
	open     map[int]*openSum[F] // by the subject's place in wanted
	deferred map[int]bool        // to another pass, for want of memory
	memory   int
}

type openSum[F any] struct {
	sum    F
	events int64
}

// A fold opens no further subject once it holds this much, and fails at twice that. It is a variable for tests.
var foldMemory = 32 << 20

const openSumBytes = 384

var errFoldTooLarge = problem.New(problem.TooLarge,
	"the entities or flows have too many events or activity types to sum up; ask for fewer with limit, or narrow the scope")

// over folds each subject that has an event in a selection.
func (f *fold[F, P]) over(ctx context.Context, members Selection) error {
	return inShares(func(s share) error {
		if err := f.collect(ctx, &f.wanted, f.class, members, s); err != nil {
			return err
		}
		return f.run(ctx, s)
	})
}

// of folds some subjects.
func (f *fold[F, P]) of(ctx context.Context, subjects []insight.Subject) error {
	for i := range f.history {
		f.history[i] = f.history[i].ofSubjects(f.class, subjects)
	}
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
		return f.run(ctx, s)
	})
}

func (f *fold[F, P]) run(ctx context.Context, s share) (err error) {
	if f.wanted.len == 0 {
		return nil
	}
	targets := make([][]target, len(f.history))
	for i, sel := range f.history {
		if targets[i], err = f.countEvents(ctx, sel, s); err != nil {
			return err
		}
	}
	for {
		f.open, f.deferred = map[int]*openSum[F]{}, map[int]bool{}
		for i, sel := range f.history {
			if err := f.scan(ctx, sel, targets[i], func(_ int, m *match) error { return f.add(m, s) }); err != nil {
				return err
			}
		}
		if len(f.deferred) == 0 {
			return nil
		}
		for place := range f.wanted.slots {
			if !f.deferred[place] {
				f.wanted.slots[place].value = 0
			}
		}
	}
}

// countEvents adds those of a selection to the wanted subjects, and returns the targets that have any.
func (f *fold[F, P]) countEvents(ctx context.Context, sel Selection, s share) (useful []target, err error) {
	targets, err := f.plan(ctx, sel)
	if err != nil {
		return nil, err
	}
	has := make([]bool, len(targets))
	err = f.eachSighting(ctx, f.class, sel, targets, s, func(task int, found []sighting) error {
		for i := range found {
			if place := f.wanted.find(found[i].digest); place >= 0 {
				f.wanted.slots[place].value += int64(found[i].events)
				has[task] = true
			}
		}
		return nil
	})
	for task, t := range targets {
		if has[task] {
			useful = append(useful, t)
		}
	}
	return useful, err
}

// A foldStep is a row of a wanted subject.
type foldStep struct {
	key  keyset.Key
	kind int32 // its cell in the match's second counter
}

// add folds the rows of one segment.
func (f *fold[F, P]) add(m *match, s share) error {
	var places []int
	found := slices.DeleteFunc(m.sight(f.class, s), func(s sighting) bool {
		place := f.wanted.find(s.digest)
		if place < 0 || f.wanted.slots[place].value == 0 {
			return true
		}
		places = append(places, place)
		return false
	})
	if m.Missed() || len(found) == 0 {
		return nil
	}
	steps, kinds := f.gather(m, found)
	if m.Missed() {
		return nil
	}
	var local F
	for i := range found {
		own := steps[:found[i].events]
		steps = steps[len(own):]
		addTo := func(sum P) {
			for _, step := range own {
				kinds[step.kind].Key = step.key
				sum.Add(&kinds[step.kind])
			}
		}
		var err error
		if total := f.wanted.slots[places[i]].value; total == int64(len(own)) {
			P(&local).Reset()
			addTo(&local)
			err = f.finish(&found[i], &local)
		} else {
			err = f.addToOpen(&found[i], places[i], total, addTo)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// gather returns the rows of some subjects, one subject after another, and the step that each kind of row is.
func (f *fold[F, P]) gather(m *match, found []sighting) (steps []foldStep, kinds []insight.Step) {
	subjects := &m.counter[0]
	next, total := make([]int32, len(subjects.cells)), int32(0) // where a cell's next row goes, plus 1
	for _, s := range found {
		next[s.cell], total = total+1, total+s.events
	}
	fields := [...]event.Field{event.ActivityType, event.ActivitySequence, event.Outcome, event.ParentFlowType}
	var names []segment.Name
	for _, field := range fields {
		names = append(names, segment.NameOf(field))
	}
	if f.changes {
		names[3] = segment.Presence
	}
	ofKind := m.newCounter(1, names...)
	m.steps = slices.Grow(m.steps[:0], int(total))[:total]
	var slots [pageRows]int32
	for n, end := m.pages(); n < end; n++ {
		rows, kept := m.page(n), 0
		if len(rows) == 0 {
			continue
		}
		for i, key := range m.keysOf(subjects, n, rows) {
			if cell := subjects.find(key); int(cell) < len(next) && next[cell] > 0 {
				rows[kept], slots[kept] = rows[i], next[cell]-1
				next[cell]++
				kept++
			}
		}
		if kept == 0 {
			continue
		}
		for i, row := range rows[:kept] {
			if step := &m.steps[slots[i]]; f.withIDs {
				step.key = m.Key(int(row))
			} else {
				step.key.Timestamp, step.key.Seq = m.TimeAndSeq(int(row))
			}
		}
		for i, key := range m.keysOf(ofKind, n, rows[:kept]) {
			m.steps[slots[i]].kind = ofKind.find(key)
		}
	}
	kinds = make([]insight.Step, len(ofKind.cells))
	for i := range kinds {
		var e event.Event
		for column, field := range fields {
			e.Values[field] = m.value(ofKind, &ofKind.cells[i], column)
		}
		if f.changes {
			present, erased := segment.ParsePresence(e.Values[fields[3]])
			e.Values[fields[3]], e.Erased = nil, present|erased
		}
		kinds[i] = insight.StepOf(&e)
	}
	return m.steps, kinds
}

func (f *fold[F, P]) finish(s *sighting, sum *F) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.done(s.typ, s.id, sum)
}

// addToOpen adds a segment's rows to a subject that has others too.
func (f *fold[F, P]) addToOpen(s *sighting, place int, total int64, addTo func(P)) error {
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
	addTo(sum)
	if open.events += int64(s.events); open.events == total {
		delete(f.open, place)
		f.memory -= openSumBytes
		return f.done(s.typ, s.id, sum)
	}
	if f.memory += sum.Memory(); f.memory > 2*foldMemory {
		return errFoldTooLarge
	}
	return f.need(f.memory + len(f.wanted.slots)*slotBytes)
}
