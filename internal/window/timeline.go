package window

import (
	"cmp"
	"slices"
	"sort"

	"github.com/auditapi/auditapi/internal/event"
)

// A Tally counts some events whose timestamps lie from First to Last, both included.
type Tally struct {
	First, Last event.Micros
	Count       int64
}

// A Timeline counts each of a group's events in one tally. They are in no order.
type Timeline []Tally

// Timelines has a timeline for each group.
type Timelines map[string]Timeline

// SliceStart returns the first instant of the slice that contains a time. Time is cut into slices of one width.
func SliceStart(at, width event.Micros) event.Micros { return at - (at%width+width)%width }

// Add appends a tally, or adds it to the last if they lie in the same slice.
func (t Timeline) Add(next Tally, width event.Micros) Timeline {
	if len(t) == 0 || SliceStart(t[len(t)-1].First, width) != SliceStart(next.First, width) {
		return append(t, next)
	}
	last := &t[len(t)-1]
	*last = Tally{min(last.First, next.First), max(last.Last, next.Last), last.Count + next.Count}
	return t
}

// Merge adds other timelines to ts, and leaves it one tally for each slice within some spans.
func (ts Timelines) Merge(others Timelines, within Spans, width event.Micros) {
	for group, t := range others {
		ts[group] = append(ts[group], t...)
	}
	for group, t := range ts {
		slices.SortFunc(t, func(a, b Tally) int { return cmp.Compare(a.First, b.First) })
		kept := t[:0]
		for _, tally := range t {
			if within.Has(tally.First) {
				kept = kept.Add(tally, width)
			}
		}
		if len(kept) == 0 {
			delete(ts, group)
		} else if len(kept) < len(t) {
			ts[group] = kept
		}
	}
}

// The bytes that a tally takes, with room to grow, and that a group takes besides its name and its tallies.
const (
	TallyBytes = 40
	GroupBytes = 96
)

// Memory estimates the bytes that ts takes.
func (ts Timelines) Memory() (bytes int) {
	for group, t := range ts {
		bytes += GroupBytes + len(group) + TallyBytes*len(t)
	}
	return bytes
}

// Total returns the number of events.
func (t Timeline) Total() (events int64) {
	for _, tally := range t {
		events += tally.Count
	}
	return events
}

// A curve gives a count for each instant: that of the last step at or before it, or else 0.
type curve []step

type step struct {
	at    event.Micros
	count int64
}

// most returns, for each instant, how many events the window of some length that ends there may have.
func (t Timeline) most(length event.Micros) curve {
	return t.curve(func(t Tally) Span { return Span{t.First, t.Last + length} })
}

// least is how many it surely has.
func (t Timeline) least(length event.Micros) curve {
	return t.curve(func(t Tally) Span { return Span{t.Last, t.First + length} })
}

func (t Timeline) curve(counted func(Tally) Span) curve {
	changes := make(curve, 0, 2*len(t))
	for _, tally := range t {
		if s := counted(tally); s.From < s.To {
			changes = append(changes, step{s.From, tally.Count}, step{s.To, -tally.Count})
		}
	}
	slices.SortFunc(changes, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	c, count := changes[:0], int64(0)
	for i, change := range changes {
		if count += change.count; i+1 == len(changes) || changes[i+1].at > change.at {
			c = append(c, step{change.at, count})
		}
	}
	return c
}

// over returns the instants whose count is above a limit of 0 or more.
func (c curve) over(limit int64) (spans Spans) {
	for i, s := range c {
		if s.count > limit { // so it is not the last, which is 0
			spans = append(spans, Span{s.at, c[i+1].at})
		}
	}
	return spans.bridge(0)
}

// peak returns the first instant of a span with its greatest count, if that is above a limit, or else its start.
func (c curve) peak(during Span, limit int64) event.Micros {
	best := step{during.From, limit}
	for _, s := range c[max(0, sort.Search(len(c), func(i int) bool { return c[i].at > during.From })-1):] {
		if s.at >= during.To {
			break
		} else if s.count > best.count {
			best = step{max(s.at, during.From), s.count}
		}
	}
	return best.at
}
