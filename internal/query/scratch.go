package query

import (
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/segment"
)

const pageRows = segment.PageRows

// A scratch is the memory that a worker uses again for each segment.
type scratch struct {
	rows    [pageRows]uint16
	numbers [2]segment.Numbers
	keys    [pageRows]uint64

	flags   flagPool
	codes   arena[uint16]
	counter [2]cellCounter

	event     event.Event
	fewPass   bool // the last lazy match found few events, and so will the next
	accepted  []uint16
	texts     []byte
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

func (s *scratch) release() {
	// These may have decrypted values.
	clear(s.counter[0].values)
	clear(s.tallies)
	s.event, s.texts, s.fewPass = event.Event{}, nil, false
	scratches.Put(s)
}

// A flagPool lends zeroed slices, none longer than a segment, until it is reset or they are given back.
type flagPool struct{ all, free [][]uint8 }

func (p *flagPool) take(n int) []uint8 {
	if len(p.free) == 0 {
		p.all = append(p.all, make([]uint8, segment.MaxRows))
		p.give(p.all[len(p.all)-1])
	}
	taken := p.free[len(p.free)-1][:n]
	p.free = p.free[:len(p.free)-1]
	clear(taken)
	return taken
}

func (p *flagPool) give(flags []uint8) {
	if flags != nil {
		p.free = append(p.free, flags)
	}
}

func (p *flagPool) reset() { p.free = append(p.free[:0], p.all...) }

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
