package insight

import (
	"cmp"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

// The limits on a series.
const (
	MaxBuckets = 10_000
	MaxTop     = 1000

	rankingBytes = 48 << 20 // for the groups among which the top ones are sought
	bucketBytes  = 128      // that one takes besides its group
)

// The errors of a series that is too large.
var (
	ErrTooManyBuckets = problem.New(problem.InvalidParameter,
		"the answer would have more than %d buckets; choose a longer interval, a shorter range, or top", MaxBuckets)
	errTooManyGroups = problem.New(problem.InvalidParameter, "group_by has too many values in this scope to rank them; narrow the scope")
)

// A Grouping puts each event in one group. The zero Grouping puts all in the same.
type Grouping struct {
	Fields event.Set // of which the first with a value names the group
	Key    []byte    // escaped; set when Fields is Metadata
}

// Of returns e's group, which is empty if it has no value.
func (g Grouping) Of(e *event.Event) []byte {
	if g.Key != nil {
		return e.Label(g.Key)
	}
	for f := range g.Fields.Fields() {
		if len(e.Values[f]) > 0 {
			return e.Values[f]
		}
	}
	return nil
}

// A Bucket counts the events of one group in one interval.
type Bucket struct {
	Start, End event.Micros
	Group      Text
	Rest       bool // it holds the groups that are not among the top ones
	Outcomes   Outcomes
}

// Count returns the number of events.
func (b *Bucket) Count() int64 { return b.Outcomes.total() }

// A Series adds up counts in buckets.
type Series struct {
	calendar Calendar
	top      map[Text]bool // nil for all
	ranking  bool

	buckets    map[place]*Bucket
	bytes      int
	start, end event.Micros // of the interval that was last asked for
	last       *Bucket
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

// NewRanking returns a series for [Series.Top]. It has no intervals, and room for many more groups.
func NewRanking() *Series {
	s := NewSeries(Calendar{Interval: NoInterval}, nil)
	s.ranking = true
	return s
}

// Interval returns the unit of the series' calendar.
func (s *Series) Interval() Interval { return s.calendar.Interval }

// Memory estimates the bytes that the series takes, with its ranking or its answer.
func (s *Series) Memory() int {
	if s.ranking {
		return s.bytes + s.bytes/2
	}
	return 3 * s.bytes
}

// Reset empties the series.
func (s *Series) Reset() {
	clear(s.buckets)
	s.bytes, s.last = 0, nil
}

// Holds reports whether the times from one, inclusive, to another, exclusive, lie in one interval.
func (s *Series) Holds(from, to event.Micros) bool {
	if from < s.start || from >= s.end {
		s.start, s.end = s.calendar.Bucket(from)
	}
	return to <= s.end
}

// Add counts n events, or with a negative n takes them back. It allows for as many buckets that will be
// taken back as for those that stay.
func (s *Series) Add(at event.Micros, group []byte, outcome int, n int64) error {
	b, err := s.bucket(at, group)
	if err == nil {
		b.Outcomes.add(outcome, n)
	}
	return err
}

func (s *Series) bucket(at event.Micros, group []byte) (*Bucket, error) {
	s.Holds(at, at)
	rest := s.top != nil && !s.top[Text(group)]
	if rest {
		group = nil
	}
	if b := s.last; b != nil && b.Start == s.start && b.Rest == rest && b.Group == Text(group) {
		return b, nil
	}
	if s.last = s.buckets[place{s.start, Text(group), rest}]; s.last != nil {
		return s.last, nil
	}
	switch s.bytes += bucketBytes + len(group); {
	case s.ranking && s.bytes > rankingBytes:
		return nil, errTooManyGroups
	case !s.ranking && len(s.buckets) == 2*MaxBuckets:
		return nil, ErrTooManyBuckets
	}
	s.last = &Bucket{Start: s.start, End: s.end, Group: Text(group), Rest: rest}
	s.buckets[place{s.start, s.last.Group, rest}] = s.last
	return s.last, nil
}

// Merge adds the counts of a series whose buckets each lie within an interval of this one.
func (s *Series) Merge(other *Series) error {
	for _, from := range other.buckets {
		b, err := s.bucket(from.Start, []byte(from.Group))
		if err != nil {
			return err
		}
		b.Outcomes.merge(from.Outcomes)
	}
	return nil
}

// Top returns the n largest groups of a ranking, with ties in the order of their names.
func (s *Series) Top(n int) map[Text]bool {
	top, ranked := map[Text]bool{}, s.sorted()
	for _, b := range ranked[:min(n, len(ranked))] {
		top[b.Group] = true
	}
	return top
}

// Buckets returns those that have events: oldest first, then largest first, with the rest last.
func (s *Series) Buckets() ([]*Bucket, error) {
	if buckets := s.sorted(); len(buckets) <= MaxBuckets {
		return buckets, nil
	}
	return nil, ErrTooManyBuckets
}

func (s *Series) sorted() []*Bucket {
	buckets := make([]*Bucket, 0, len(s.buckets))
	for _, b := range s.buckets {
		if b.Count() != 0 {
			buckets = append(buckets, b)
		}
	}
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
