package query

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/segment"
)

// This file takes the census of a fold.

// Looking a subject up in the indexes costs as much as going through the dictionaries of so many events.
const (
	eventsPerLookup = 2000
	maxLookups      = 100_000
)

// worthLookingUp returns up to how many subjects the indexes find sooner than a scan.
func (l *Log) worthLookingUp() int {
	events := 0
	for _, s := range l.Segments {
		events += s.Rows
	}
	return min(events/eventsPerLookup, maxLookups)
}

// enrol fills the census with the subjects in scope. It returns the subjects themselves if they are few, and the
// segments that it has already counted.
func (f *fold[F, P]) enrol(ctx context.Context, targets []target) (few map[insight.Subject]bool, counted map[*segment.Segment]bool, err error) {
	f.census.clear()
	few, counted = map[insight.Subject]bool{}, map[*segment.Segment]bool{}
	var mu sync.Mutex
	var many atomic.Bool
	limit := f.worthLookingUp()
	err = f.scan(ctx, f.scope, targets, func(task int, m *match) error {
		var named []insight.Subject
		keys, hashes := m.hashSubjects(f.class, m.subjectKeys(f.class), f.share)
		ids, types := m.subjectDictionaries(f.class)
		for i := 0; i < len(keys) && len(keys) <= limit && !many.Load(); i++ {
			named = append(named, subjectOf(types.Value(int(keys[i]>>16)), ids.Value(int(uint16(keys[i])))))
		}
		if m.Missed() || len(hashes) == 0 {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		count := uint64(0)
		if m.takesAll() {
			count, counted[targets[task].Segment] = 1, true
		}
		if err := f.census.add(hashes, count, f.need); err != nil || len(hashes) > limit || f.census.len > limit {
			many.Store(true)
			return err
		}
		for _, subject := range named {
			few[subject] = true
		}
		return nil
	})
	if many.Load() {
		few = nil
	}
	return few, counted, err
}

// complete counts the census's subjects in the segments not yet counted, and returns every segment that has one of
// them.
func (f *fold[F, P]) complete(ctx context.Context, within Selection, counted map[*segment.Segment]bool) ([]target, error) {
	all, err := f.plan(ctx, within)
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(slices.Clone(all), func(t target) bool {
		reached := slices.ContainsFunc(f.history, func(sel Selection) bool { return sel.reaches(t.Segment) })
		return counted[t.Segment] || !reached && (f.named != nil || !f.scope.reaches(t.Segment))
	})
	var mu sync.Mutex
	found, room := map[*segment.Segment]bool{}, foldMemory/16
	maps.Copy(found, counted)
	f.keys = map[*segment.Segment][]uint32{}
	err = f.scan(ctx, within, others, func(task int, m *match) error {
		keys, hashes := m.hashSubjects(f.class, m.subjectKeys(f.class), f.share)
		if m.Missed() {
			return nil
		}
		keys = f.census.count(keys, hashes)
		mu.Lock()
		defer mu.Unlock()
		seg := others[task].Segment
		if found[seg] = len(keys) > 0; found[seg] && 4*len(keys) <= room {
			f.keys[seg], room = slices.Clone(keys), room-4*len(keys)
		}
		return nil
	})
	return slices.DeleteFunc(all, func(t target) bool { return !found[t.Segment] }), err
}
