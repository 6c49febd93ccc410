package window

import (
	"slices"

	"github.com/auditapi/auditapi/internal/event"
)

// A Read counts, in slices of some width, the events of one snapshot that have timestamps in a span. It may leave out
// the groups that are not wanted.
type Read func(during Span, width event.Micros, wanted func(group []byte) bool) (Timelines, error)

// Whole is the width of a read that needs no slices.
const Whole = event.MaxTime - event.MinTime

// finer is how many slices one is cut into when its tallies leave a doubt.
var finer event.Micros = 4096

// A search finds, for some groups, exactly the instants whose windows have more events than a rule's limit.
type search struct {
	Rule
	over   map[string]Spans // in no order until the search is finished
	doubts map[string]Spans
}

func (r Rule) newSearch() *search {
	return &search{Rule: r, over: map[string]Spans{}, doubts: map[string]Spans{}}
}

// examine settles those of some instants that a group's timeline can, and notes the others as doubts.
func (s *search) examine(group string, t Timeline, instants Spans) {
	surely := t.least(s.Length).over(s.limit()).within(instants...)
	s.over[group] = append(s.over[group], surely...)
	if doubts := t.most(s.Length).over(s.limit()).within(instants...).Without(surely); len(doubts) > 0 {
		s.doubts[group] = append(s.doubts[group], doubts...)
	}
}

// finish reads ever finer slices until no doubt is left. That ends, since a slice of one instant leaves none.
func (s *search) finish(read Read) (map[string]Spans, error) {
	for width := s.Width(); len(s.doubts) > 0; {
		width = max(width/finer, 1)
		doubts := s.doubts
		s.doubts = map[string]Spans{}
		var all []Span
		for _, spans := range doubts {
			all = append(all, spans...)
		}
		for _, span := range Union(all).few() {
			timelines, err := s.readWindows(read, span, width, func(group []byte) bool { return doubts[string(group)] != nil })
			if err != nil {
				return nil, err
			}
			for group, t := range timelines {
				s.examine(group, t, doubts[group].within(span))
			}
		}
	}
	for group, spans := range s.over {
		s.over[group] = Union(spans)
	}
	return s.over, nil
}

// readWindows reads the events of all the windows that end in a span. Those that every one of them has need no slices.
func (r Rule) readWindows(read Read, ends Span, width event.Micros, wanted func([]byte) bool) (Timelines, error) {
	all, shared := Span{r.Window(ends.From).From, ends.To}, Span{r.Window(ends.To - 1).From, ends.From + 1}
	if shared.From >= shared.To {
		return read(all, width, wanted)
	}
	timelines, err := read(shared, Whole, wanted)
	for _, edge := range (Spans{all}).Without(Spans{shared}) {
		if err != nil {
			break
		}
		var more Timelines
		more, err = read(edge, width, wanted)
		for group, t := range more {
			timelines[group] = slices.Concat(timelines[group], t)
		}
	}
	return timelines, err
}
