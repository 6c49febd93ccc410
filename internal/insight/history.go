package insight

import (
	"slices"
	"unsafe"

	"github.com/auditapi/auditapi/internal/keyset"
)

// A History is the events of one flow, for figures that need them in order.
type History struct {
	steps []occurrence

	group   Text
	grouped moment // of the event that gave it
}

// usualSteps is as many as most flows have.
const usualSteps = 8

// Add takes an event.
func (h *History) Add(s *Step) {
	if h.steps == nil {
		h.steps = make([]occurrence, 0, usualSteps)
	}
	h.steps = append(h.steps, occurrenceOf(s))
}

// AddGroup takes the value that an event has to group by. The earliest counts.
func (h *History) AddGroup(key keyset.Key, group Text) {
	if at := (moment{key.Timestamp, key.Seq}); h.grouped.none() || h.grouped.after(at) {
		h.group, h.grouped = group, at
	}
}

// Memory estimates the bytes by which events have made it grow.
func (h *History) Memory() int {
	return len(h.steps)*int(unsafe.Sizeof(occurrence{})+unsafe.Sizeof(Kind{})) + len(h.group)
}

// Reset forgets the events.
func (h *History) Reset() { *h = History{steps: h.steps[:0]} }

// sortByTime puts the earliest event first.
func (h *History) sortByTime() {
	steps := h.steps
	if len(steps) > 2*usualSteps {
		slices.SortFunc(steps, func(a, b occurrence) int { return a.compare(b.moment) })
		return
	}
	for i := 1; i < len(steps); i++ { // several times quicker, for so few
		for j := i; j > 0 && steps[j-1].after(steps[j].moment); j-- {
			steps[j-1], steps[j] = steps[j], steps[j-1]
		}
	}
}

// sortByStep puts events that are in order of time into that of the steps, and reports whether any has moved.
func (h *History) sortByStep() bool {
	var highest rank
	for _, step := range h.steps {
		if step.rank.present && step.rank.compare(highest) < 0 {
			sortOccurrences(h.steps)
			return true
		} else if step.rank.present {
			highest = step.rank
		}
	}
	return false
}
