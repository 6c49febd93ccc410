package insight

import (
	"cmp"
	"maps"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

// The limits on a series.
const (
	MaxBuckets = 10_000
	MaxTop     = 1000
)

// bucketBytes is what one takes besides its group.
const bucketBytes = 128

var errTooManyBuckets = problem.New(problem.InvalidParameter,
	"the answer would have more than %d buckets; choose a longer interval, a shorter range, or top", MaxBuckets)

// A Grouping puts each event in one group. The zero Grouping puts all in the same.
type Grouping struct {
	Fields event.Set // of which the first with a value names the group
	Key    []byte    // escaped; set when Fields is Metadata
}

// A Bucket counts the events of one group in one interval.
type Bucket struct {
	Start, End event.Micros
	Group      Text
	Rest       bool // it holds the groups that are not among the top ones
	Outcomes   Outcomes
}

// Count returns the number of events.
func (b *Bucket) Count() int64 { return b.Outcomes.Total() }

// A Series adds up counts in buckets.
type Series struct {
	calendar Calendar
	top      map[Text]bool // nil for all

	buckets    map[place]*Bucket
	bytes      int
	start, end event.Micros // of the interval that was last added to
}

type place struct {
	start event.Micros
	group Text
	rest  bool
}

// NewSeries returns an empty series. Unless top is nil, other groups count as the rest.
func NewSeries(calendar Calendar, top map[Text]bool) *Series {
	return &Series{calendar: calendar, top: top, buckets: map[place]*Bucket{}}
}

// Memory estimates the bytes that the series takes, with its answer.
func (s *Series) Memory() int { return 3 * s.bytes }

// Add counts n events, at least one.
func (s *Series) Add(at event.Micros, group []byte, outcome int, n int64) error {
	if at < s.start || at >= s.end {
		s.start, s.end = s.calendar.Bucket(at)
	}
	rest := s.top != nil && !s.top[Text(group)]
	if rest {
		group = nil
	}
	b := s.buckets[place{s.start, Text(group), rest}]
	if b == nil {
		if len(s.buckets) == MaxBuckets {
			return errTooManyBuckets
		}
		b = &Bucket{Start: s.start, End: s.end, Group: Text(group), Rest: rest}
		s.buckets[place{s.start, b.Group, rest}], s.bytes = b, s.bytes+bucketBytes+len(group)
	}
	b.Outcomes.Add(outcome, n)
	return nil
}

// Buckets returns them oldest first, then largest first, with the rest last.
func (s *Series) Buckets() []*Bucket {
	buckets := slices.Collect(maps.Values(s.buckets))
	size := func(b *Bucket) int64 {
		if b.Rest {
			return 0
		}
		return b.Count()
	}
	slices.SortFunc(buckets, func(a, b *Bucket) int {
		if a.Start != b.Start {
			return cmp.Compare(a.Start, b.Start)
		}
		return cmp.Or(cmp.Compare(size(b), size(a)), cmp.Compare(a.Group, b.Group))
	})
	return buckets
}
