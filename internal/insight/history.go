package insight

import (
	"slices"
	"unsafe"
)

// A History is the events of one flow, for figures that need them in order.
type History struct {
	steps    []Step
	unsorted bool

	group   Text
	grouped moment // of the event that gave it
}

// Add takes an event.
func (h *History) Add(s *Step) {
	h.unsorted = h.unsorted || len(h.steps) > 0 && !s.after(&h.steps[len(h.steps)-1].Key)
	h.steps = append(h.steps, *s)
}

// AddGroup takes the value that an event has to group by. The earliest counts.
func (h *History) AddGroup(s *Step, group Text) {
	if h.grouped.none() || h.grouped.follows(s) {
		h.group, h.grouped = group, momentOf(s)
	}
}

// Memory estimates the bytes by which events have made it grow.
func (h *History) Memory() int {
	return len(h.steps)*int(unsafe.Sizeof(Step{})+unsafe.Sizeof(Kind{})) + len(h.group)
}

// Reset forgets the events.
func (h *History) Reset() { *h = History{steps: h.steps[:0]} }

// byTime returns the events, earliest first.
func (h *History) byTime() []Step {
	if h.unsorted {
		slices.SortFunc(h.steps, func(a, b Step) int { return momentOf(&a).compare(momentOf(&b)) })
		h.unsorted = false
	}
	return h.steps
}

// byStep returns them in the order of the steps, and reports whether that is the order in time.
func (h *History) byStep() (steps []Step, same bool) {
	var highest rank
	for i := range h.byTime() {
		if own := h.steps[i].rank; own.present && own.compare(highest) < 0 {
			sortSteps(h.steps, func(s *Step) *Step { return s })
			h.unsorted = true
			return h.steps, false
		} else if own.present {
			highest = own
		}
	}
	return h.steps, true
}
