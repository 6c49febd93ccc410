package insight

import (
	"cmp"
	"slices"
	"sort"
	"unsafe"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/problem"
)

// ChangeFields are those that say how an event changed its entity.
const ChangeFields event.Set = 1<<event.EntityBefore | 1<<event.EntityAfter

// A ChangeKind is what many changes have in common.
type ChangeKind struct {
	Paths  []int32 // as [ChangeStats.Number] gives them
	Failed bool
}

// A Change is an event whose before and after values differ.
type Change struct {
	Entity int32 // a number that tells it from the others

	// How many more of the entity's events come before the start of its window, before itself, and up to the end of
	// its window, than for the change before it.
	start, self, end tally

	at   moment
	kind *ChangeKind
}

// NewChange returns the change that an event makes.
func NewChange(entity int32, key keyset.Key, kind *ChangeKind) Change {
	return Change{Entity: entity, at: moment{key.Timestamp, key.Seq}, kind: kind}
}

// ChangeBytes is the memory for a change, but for its kind.
const ChangeBytes = int(unsafe.Sizeof(Change{}))

// A tally counts some of an entity's events.
type tally struct{ events, failures uint32 }

func tallyOf(failed bool) tally {
	if failed {
		return tally{1, 1}
	}
	return tally{1, 0}
}

func (t tally) plus(other tally) tally {
	return tally{t.events + other.events, t.failures + other.failures}
}

// Changes are all those of one entity, in order of time.
type Changes []Change

// ByEntity sorts the changes of entities that are numbered from 0, and returns those of each.
func ByEntity(all []Change) (each []Changes) {
	slices.SortFunc(all, func(a, b Change) int {
		if a.Entity != b.Entity {
			return int(a.Entity - b.Entity)
		}
		return a.at.compare(b.at)
	})
	for start, i := 0, 1; i <= len(all); i++ {
		if i == len(all) || all[i].Entity != all[start].Entity {
			each, start = append(each, all[start:i]), i
		}
	}
	return each
}

// Count takes any event of the entity, a change or not.
func (cs Changes) Count(key keyset.Key, failed bool, window event.Micros) {
	at, one := moment{key.Timestamp, key.Seq}, tallyOf(failed)
	if i := sort.Search(len(cs), func(i int) bool { return at.at < cs[i].at.at-window }); i < len(cs) {
		cs[i].start = cs[i].start.plus(one)
	}
	if i := sort.Search(len(cs), func(i int) bool { return at.compare(cs[i].at) < 0 }); i < len(cs) {
		cs[i].self = cs[i].self.plus(one)
	}
	if i := sort.Search(len(cs), func(i int) bool { return at.at <= cs[i].at.at+window }); i < len(cs) {
		cs[i].end = cs[i].end.plus(one)
	}
}

// A WindowStats counts the events on one side of a path's changes.
type WindowStats struct {
	Count       int64    `json:"count"`
	Failures    int64    `json:"failures"`
	FailureRate *float64 `json:"failure_rate,omitzero"`

	counted tally // of the current entity, the events up to the end of the last window
}

// add counts the events between two points of an entity's history, but for those that an earlier window had.
func (w *WindowStats) add(from, to tally) {
	if from.events < w.counted.events {
		from = w.counted
	}
	w.Count, w.Failures, w.counted = w.Count+int64(to.events-from.events), w.Failures+int64(to.failures-from.failures), to
}

func (w *WindowStats) finish() {
	if w.counted = (tally{}); w.Count > 0 {
		w.FailureRate = new(float64(w.Failures) / float64(w.Count))
	}
}

// A PathStats sums up the changes at one path.
type PathStats struct {
	Path     string      `json:"path"`
	Changes  int64       `json:"changes"`
	Entities int64       `json:"entities"`
	Before   WindowStats `json:"before"`
	After    WindowStats `json:"after"`

	entity int64 // the last that it had
}

// ChangeStats sums up changes by path. Its zero value is ready.
type ChangeStats struct {
	paths     []PathStats
	numbers   map[string]int32
	pathBytes int
	entities  int64
}

// The limits on the paths of one answer.
const (
	MaxPaths     = 10_000
	MaxPathBytes = 4 << 20
)

// ErrTooManyPaths says that they have been passed.
var ErrTooManyPaths = problem.New(problem.InvalidParameter,
	"the events in scope change more than %d paths, or %d MiB of them; narrow the scope, as by entity_type", MaxPaths, MaxPathBytes>>20)

// Number returns the number that stands for a path.
func (s *ChangeStats) Number(path string) (int32, error) {
	n, known := s.numbers[path]
	if known {
		return n, nil
	}
	if s.pathBytes += len(path); len(s.paths) == MaxPaths || s.pathBytes > MaxPathBytes {
		return 0, ErrTooManyPaths
	}
	if s.numbers == nil {
		s.numbers = map[string]int32{}
	}
	n = int32(len(s.paths))
	s.numbers[path], s.paths = n, append(s.paths, PathStats{Path: path})
	return n, nil
}

// AddLoose counts changes at a path that have no entity.
func (s *ChangeStats) AddLoose(path int32, changes int64) { s.paths[path].Changes += changes }

// Add takes the changes of an entity, once they have counted all its events in their windows.
func (s *ChangeStats) Add(changes Changes) {
	s.entities++
	var start, self, end tally
	for i := range changes {
		c := &changes[i]
		start, self, end = start.plus(c.start), self.plus(c.self), end.plus(c.end)
		for _, n := range c.kind.Paths {
			p := &s.paths[n]
			if p.Changes++; p.entity != s.entities {
				p.Entities, p.entity, p.Before.counted, p.After.counted = p.Entities+1, s.entities, tally{}, tally{}
			}
			p.Before.add(start, self)
			p.After.add(self.plus(tallyOf(c.kind.Failed)), end)
		}
	}
}

// Finish returns the figures of each path, those with the most changes first.
func (s *ChangeStats) Finish() []PathStats {
	for i := range s.paths {
		s.paths[i].entity = 0
		s.paths[i].Before.finish()
		s.paths[i].After.finish()
	}
	slices.SortFunc(s.paths, func(a, b PathStats) int {
		return cmp.Or(cmp.Compare(b.Changes, a.Changes), cmp.Compare(a.Path, b.Path))
	})
	return s.paths
}
