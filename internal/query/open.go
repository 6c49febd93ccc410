package query

import (
	"bytes"
	"sync"
)

// openSums are the subjects of a fold that span segments, and have had some of those but not all.
type openSums[F any, P folder[F]] struct {
	mu       sync.Mutex
	byPlace  map[int]*openSum[F] // in the census
	deferred map[int]bool        // to another pass, for want of memory
	memory   int
	spare    []*openSum[F]
}

// An openSum is one subject. Those that share a place in the census form a list, whose head counts for all.
type openSum[F any] struct {
	sum     F
	typ, id []byte
	wanted  bool
	events  int
	next    *openSum[F]

	segments, memory int
}

const (
	openSumBytes = 384
	maxSpareSums = 8192
	spareBytes   = 2 << 10 // a sum that has grown by more is not used again
)

func (s *openSums[F, P]) reset() {
	s.byPlace, s.deferred, s.memory = map[int]*openSum[F]{}, map[int]bool{}, 0
}

func (s *openSums[F, P]) newSum(typ, id []byte) (o *openSum[F]) {
	if last := len(s.spare) - 1; last >= 0 {
		o, s.spare = s.spare[last], s.spare[:last]
		P(&o.sum).Reset()
	} else {
		o = new(openSum[F])
	}
	o.typ, o.id = append(o.typ[:0], typ...), append(o.id[:0], id...)
	o.wanted, o.events, o.next, o.segments, o.memory = false, 0, nil, 0, 0
	return o
}

// recycle takes back sums that [openSums.add] returned.
func (s *openSums[F, P]) recycle(sums []*openSum[F]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range sums {
		if len(s.spare) < maxSpareSums && o.memory < spareBytes && P(&o.sum).Memory() < spareBytes {
			s.spare = append(s.spare, o)
		}
	}
}

// add takes the rows of a segment's members that are in others too, and returns the subjects that are then whole.
func (s *openSums[F, P]) add(g *gathered, need func(bytes int) error) (whole []*openSum[F], err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, m := range g.members {
		if m.segments == 1 {
			continue
		}
		head := s.byPlace[m.place]
		if head == nil {
			if s.memory > foldMemory || len(s.deferred) > 0 && s.deferred[m.place] {
				s.deferred[m.place] = true
				continue
			}
			head = s.newSum(m.typ, m.id)
			s.byPlace[m.place] = head
		}
		growth := s.addRows(head, g, i)
		head.segments, head.memory, s.memory = head.segments+1, head.memory+growth, s.memory+growth
		switch {
		case head.segments == m.segments:
			for o := head; o != nil; o = o.next {
				whole = append(whole, o)
			}
		case s.memory <= 2*foldMemory:
			continue
		case head.memory > 2*foldMemory:
			return nil, errFoldTooLarge
		default:
			s.deferred[m.place] = true
		}
		delete(s.byPlace, m.place)
		s.memory -= head.memory
	}
	return whole, need(s.memory)
}

// addRows adds those of the ith member to its sum in a list, and returns by how many bytes that has grown.
func (s *openSums[F, P]) addRows(o *openSum[F], g *gathered, i int) (growth int) {
	typ, id := g.members[i].typ, g.members[i].id
	if o.segments == 0 {
		growth = openSumBytes + len(id)
	}
	for ; !bytes.Equal(o.id, id) || !bytes.Equal(o.typ, typ); o = o.next {
		if o.next == nil {
			o.next, growth = s.newSum(typ, id), openSumBytes+len(id)
		}
	}
	o.wanted, o.events = o.wanted || g.members[i].wanted, o.events+g.events(i)
	growth -= P(&o.sum).Memory()
	addEach(g, i, P(&o.sum))
	return growth + P(&o.sum).Memory()
}

// A batch passes a worker's finished subjects on, many at a time, so that workers seldom wait for each other.
type batch[F any, P folder[F]] struct {
	*fold[F, P]
	sums       []F
	types, ids [][]byte
	memory     int
}

const (
	batchSums     = 128
	batchSumBytes = 1 << 20
)

func (f *fold[F, P]) newBatch(members int) *batch[F, P] {
	return &batch[F, P]{fold: f, sums: make([]F, min(members, batchSums))}
}

// next returns the place for the sum of a subject, in which an earlier one may have left its room.
func (b *batch[F, P]) next(typ, id []byte) *F {
	b.types, b.ids = append(b.types, typ), append(b.ids, id)
	return &b.sums[len(b.ids)-1]
}

// added says that the last sum is in its place.
func (b *batch[F, P]) added() error {
	if b.memory += P(&b.sums[len(b.ids)-1]).Memory(); len(b.ids) < len(b.sums) && b.memory < batchSumBytes {
		return nil
	}
	return b.flush()
}

func (b *batch[F, P]) flush() (err error) {
	sums := b.sums[:len(b.ids)]
	if b.doneMany != nil {
		err = b.doneMany(sums)
	} else {
		b.doneMu.Lock()
		for i := 0; err == nil && i < len(sums); i++ {
			err = b.done(b.types[i], b.ids[i], &sums[i])
		}
		b.doneMu.Unlock()
	}
	if b.memory >= batchSumBytes {
		clear(sums)
	}
	b.types, b.ids, b.memory = b.types[:0], b.ids[:0], 0
	return err
}
