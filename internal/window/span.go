package window

import (
	"cmp"
	"slices"
	"sort"

	"github.com/auditapi/auditapi/internal/event"
)

// A Span is the instants from one, included, to another.
type Span struct{ From, To event.Micros }

func (s Span) has(at event.Micros) bool { return s.From <= at && at < s.To }

// Spans are in order, and neither overlap nor touch.
type Spans []Span

// Union returns the instants that any of some spans has. It overwrites them.
func Union(spans []Span) Spans {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.From, b.From) })
	return Spans(spans).bridge(0)
}

// bridge joins, in place, the spans with a gap of at most some length between them, and drops the empty ones.
func (ss Spans) bridge(gap event.Micros) Spans {
	joined := ss[:0]
	for _, s := range ss {
		if last := len(joined) - 1; s.From < s.To && last >= 0 && s.From-joined[last].To <= gap {
			joined[last].To = max(joined[last].To, s.To)
		} else if s.From < s.To {
			joined = append(joined, s)
		}
	}
	return joined
}

// maxReads is how many spans are read one by one. Beyond it, reading the gaps between them is cheaper.
const maxReads = 32

// few returns at most maxReads spans that have every instant of ss. It overwrites ss.
func (ss Spans) few() Spans {
	for gap := event.Micros(1); len(ss) > maxReads; gap *= 4 {
		ss = ss.bridge(gap)
	}
	return ss
}

// after returns the spans that end after an instant.
func (ss Spans) after(at event.Micros) Spans {
	return ss[sort.Search(len(ss), func(i int) bool { return ss[i].To > at }):]
}

// Has reports whether one of the spans has an instant.
func (ss Spans) Has(at event.Micros) bool {
	rest := ss.after(at)
	return len(rest) > 0 && rest[0].has(at)
}

// within returns the instants that both ss and others have.
func (ss Spans) within(others ...Span) (both Spans) {
	for _, other := range others {
		for _, s := range ss.after(other.From) {
			if s.From >= other.To {
				break
			}
			both = append(both, Span{max(s.From, other.From), min(s.To, other.To)})
		}
	}
	return both
}

// Without returns the instants of ss that others lack.
func (ss Spans) Without(others Spans) (rest Spans) {
	for _, s := range ss {
		for _, cut := range others.within(s) {
			rest, s.From = append(rest, Span{s.From, cut.From}), cut.To
		}
		rest = append(rest, s)
	}
	return rest.bridge(0)
}
