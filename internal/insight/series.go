package insight

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

// The limits on a series.
const (
	MaxBuckets = 10_000
	MaxTop     = 1000
	MaxGroupBy = 3
)

// bucketBytes is the memory of a bucket, besides its group.
const bucketBytes = 128

var errTooManyBuckets = problem.New(problem.InvalidParameter,
	"the answer would have more than %d buckets; choose a longer interval, a shorter range, or top", MaxBuckets)

// A Rank is an order of groups.
type Rank string

// The ranks. Each puts the highest first, and breaks ties by count.
const (
	ByCount       Rank = "count"
	ByFailures    Rank = "failures"
	ByFailureRate Rank = "failure_rate"
)

// Compare returns a negative number if a group with the counts a comes first.
func (r Rank) Compare(a, b *Outcomes) (order int) {
	switch r {
	case ByFailures:
		order = cmp.Compare(b.Failure, a.Failure)
	case ByFailureRate:
		aHigh, aLow := bits.Mul64(uint64(a.Failure), uint64(b.Total()))
		bHigh, bLow := bits.Mul64(uint64(b.Failure), uint64(a.Total()))
		order = cmp.Or(cmp.Compare(bHigh, aHigh), cmp.Compare(bLow, aLow))
	case ByCount:
	}
	return cmp.Or(order, cmp.Compare(b.Total(), a.Total()))
}

// A Bucket counts the events of one group in one interval.
type Bucket struct {
	Start, End event.Micros // unless the calendar has slots
	Slot       int
	Group      Text // the list of its values
	Rest       bool // it holds the groups that are not among the top ones
	Outcomes   Outcomes
	Measures   []Measured
}

// Count returns the number of events.
func (b *Bucket) Count() int64 { return b.Outcomes.Total() }

// A Series adds up counts in buckets.
type Series struct {
	calendar Calendar
	top      map[Text]bool // empty for all

	buckets []*Bucket
	places  map[place]int
	bytes   int

	// These are of the last call of Find.
	start, end event.Micros
	interval   Bucket
	group      []byte
	found      int
}

type place struct {
	start event.Micros
	slot  int
	group Text
	rest  bool
}

// NewSeries returns an empty series.
func NewSeries(calendar Calendar) *Series {
	return &Series{calendar: calendar, top: map[Text]bool{}, places: map[place]int{}}
}

// Keep makes a group one of the top ones. Once there is one, all others count as the rest.
func (s *Series) Keep(group Text) { s.top[group] = true }

// SetRest gives the rest its counts, if it has any, in a series with no interval.
func (s *Series) SetRest(counts Outcomes) {
	if counts.Total() > 0 {
		i := s.Find(0, []byte{1}) // no group has that byte
		s.buckets[i].Outcomes = counts
	}
}

// Memory estimates the bytes that the series takes, with its answer.
func (s *Series) Memory() int { return 3 * s.bytes }

// Add counts n events, at least one.
func (s *Series) Add(at event.Micros, group []byte, outcome int, n int64) error {
	i := s.Find(at, group)
	if s.buckets[i].Outcomes.Add(outcome, n); i >= MaxBuckets {
		return errTooManyBuckets
	}
	return nil
}

// Find returns the place in [Series.All] of the bucket of a time and a group, which it adds if it is new.
func (s *Series) Find(at event.Micros, group []byte) int {
	if at < s.start || at >= s.end {
		s.start, s.end = s.calendar.Bucket(at)
		if s.interval = (Bucket{Start: s.start, End: s.end}); s.calendar.HasSlots() {
			s.interval = Bucket{Slot: s.calendar.Slot(at)}
		}
	} else if string(group) == string(s.group) {
		return s.found
	}
	s.group = append(s.group[:0], group...)
	rest := len(s.top) > 0 && !s.top[Text(group)]
	if rest {
		group = nil
	}
	var known bool
	if s.found, known = s.places[place{s.interval.Start, s.interval.Slot, Text(group), rest}]; !known {
		b := s.interval
		b.Group, b.Rest, s.found = Text(group), rest, len(s.buckets)
		s.places[place{b.Start, b.Slot, b.Group, rest}], s.buckets, s.bytes = s.found, append(s.buckets, &b), s.bytes+bucketBytes+len(group)
	}
	return s.found
}

// All returns the buckets in the order in which they were added.
func (s *Series) All() []*Bucket { return s.buckets }

// Buckets returns them oldest first, then by rank, with the rest last.
func (s *Series) Buckets(rank Rank) []*Bucket {
	return slices.SortedFunc(slices.Values(s.buckets), func(a, b *Bucket) int {
		switch order := cmp.Or(cmp.Compare(a.Start, b.Start), a.Slot-b.Slot); {
		case order != 0:
			return order
		case a.Rest:
			return 1
		case b.Rest:
			return -1
		}
		return cmp.Or(rank.Compare(&a.Outcomes, &b.Outcomes), cmp.Compare(a.Group, b.Group))
	})
}
