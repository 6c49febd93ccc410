package query

import (
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/segment"
)

const pageRows = segment.PageRows

// A scratch is the memory that a worker uses again for each segment.
type scratch struct {
	rows    [pageRows]uint16
	numbers [2]segment.Numbers
	keys    [pageRows]uint64

	flags   arena[uint8]
	codes   arena[uint16]
	counter [2]cellCounter

	ids       []uuid.UUID
	subjects  []uint32
	hashes    []uint64
	sightings []sighting
	tallies   []tally
	gathered  gathered
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func newScratch() *scratch {
	s, _ := scratches.Get().(*scratch)
	return s
}

func (s *scratch) release() { scratches.Put(s) }

// An arena hands out zeroed slices, which are valid until it is reset.
type arena[T any] struct{ used []T }

func (a *arena[T]) take(n int) []T {
	if n > cap(a.used)-len(a.used) {
		a.used = make([]T, 0, max(n, 2*cap(a.used)))
	}
	taken := a.used[len(a.used) : len(a.used)+n]
	a.used = a.used[:len(a.used)+n]
	clear(taken)
	return slices.Clip(taken)
}

func (a *arena[T]) reset() { a.used = a.used[:0] }
