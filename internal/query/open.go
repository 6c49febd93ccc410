package query

import (
	"sync"
)

// openSums are the subjects of a fold that span segments, of which some but not all have been folded.
type openSums[F any, P folder[F]] struct {
	mu       sync.Mutex
	buckets  []*openSum[F]  // by the last bits of the place in the census; several times quicker than a map here
	deferred map[int32]bool // to another pass, for want of memory
	memory   int
	spare    []*openSum[F]
	heads    [batchSums]*openSum[F] // scratch
	touched  int                    // as in a table
}

// An openSum is one subject. Those that share a place in the census form a list, whose head counts for all.
type openSum[F any] struct {
	place          int32
	inBucket       *openSum[F] // the head of another list
	next           *openSum[F]
	segments       int32
	memory         int
	wanted, events bool
	sum            F

	typ, id []byte
	room    [48]byte // for those two, unless they are long
}

const (
	maxBuckets   = 1 << 16
	openSumBytes = 512
	spareBytes   = 4 << 10 // a sum that has grown by more is not used again
)

// reset starts a pass, given the size of the census.
func (s *openSums[F, P]) reset(places int) {
	s.buckets, s.deferred, s.memory = make([]*openSum[F], min(places, maxBuckets)), map[int32]bool{}, 0
}

func (s *openSums[F, P]) bucket(place int32) **openSum[F] {
	return &s.buckets[int(place)&(len(s.buckets)-1)]
}

// link returns the pointer to the list of a place, which is nil if that is not open.
func (s *openSums[F, P]) link(place int32) **openSum[F] {
	link := s.bucket(place)
	for *link != nil && (*link).place != place {
		link = &(*link).inBucket
	}
	return link
}

func (s *openSums[F, P]) newSum(m *member) (o *openSum[F]) {
	if last := len(s.spare) - 1; last >= 0 {
		o, s.spare = s.spare[last], s.spare[:last]
		P(&o.sum).Reset()
	} else {
		o = new(openSum[F])
	}
	name := append(append(o.room[:0], m.typ...), m.id...)
	o.typ, o.id = name[:len(m.typ)], name[len(m.typ):]
	o.place, o.inBucket = m.place, nil
	o.wanted, o.events, o.next, o.segments, o.memory = false, false, nil, 0, 0
	return o
}

// add folds the rows of up to [batchSums] members. It returns the subjects that are now complete, and the memory of
// those still open. spent is the result of the previous call, which it reuses.
func (s *openSums[F, P]) add(g *gathered, members []int, spent []*openSum[F]) (whole []*openSum[F], memory int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range spent {
		if o.memory < spareBytes && P(&o.sum).Memory() < spareBytes {
			s.spare = append(s.spare, o)
		}
	}
	whole = spent[:0]
	s.touch(g, members)
	for _, i := range members {
		m := &g.members[i]
		link := s.link(m.place)
		head := *link
		if head == nil {
			if s.memory > foldMemory || len(s.deferred) > 0 && s.deferred[m.place] {
				s.deferred[m.place] = true
				continue
			}
			head = s.newSum(m)
			*link = head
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
			return nil, 0, errFoldTooLarge
		default:
			s.deferred[m.place] = true
		}
		*link, s.memory = head.inBucket, s.memory-head.memory
	}
	return whole, s.memory, nil
}

// touch is [table.touch] for the sums of some members.
func (s *openSums[F, P]) touch(g *gathered, members []int) {
	heads := s.heads[:0]
	for _, i := range members {
		if head := *s.bucket(g.members[i].place); head != nil {
			heads = append(heads, head)
		}
	}
	for _, head := range heads {
		s.touched += head.memory + len(head.id) + int(head.room[0])
	}
	for _, head := range heads {
		s.touched += P(&head.sum).Memory()
	}
}

// addRows adds those of the ith member to its sum in a list, and returns by how many bytes that has grown.
func (s *openSums[F, P]) addRows(o *openSum[F], g *gathered, i int) (growth int) {
	m := &g.members[i]
	if o.segments == 0 {
		growth = openSumBytes + len(m.id)
	}
	for ; string(o.id) != string(m.id) || string(o.typ) != string(m.typ); o = o.next {
		if o.next == nil {
			o.next, growth = s.newSum(m), openSumBytes+len(m.id)
		}
	}
	o.wanted, o.events = o.wanted || m.wanted, o.events || g.events(i) > 0
	growth -= P(&o.sum).Memory()
	addEach(g, i, P(&o.sum))
	return growth + P(&o.sum).Memory()
}
