package insight

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/auditapi/auditapi/internal/problem"
)

// A History is the events of one flow, for figures that need them in order of time.
type History struct{ steps []Step }

// Add takes an event.
func (h *History) Add(s *Step) { h.steps = append(h.steps, *s) }

// Memory returns the bytes by which events have made it grow.
func (h *History) Memory() int { return len(h.steps) * int(unsafe.Sizeof(Step{})) }

// Reset forgets the events.
func (h *History) Reset() { h.steps = h.steps[:0] }

// FlowStats sums up flows by their type.
type FlowStats struct {
	FinalSteps []Text

	types byName[TypeStats]
	total int64
	size  int  // types and steps
	cells int  // in the distributions of steps
	flow  Flow // scratch
}

// TypeStats is the figures of one flow type.
type TypeStats struct {
	Type           Text        `json:"type"`
	Count          int64       `json:"count"`
	Completed      int64       `json:"completed"`
	Failed         int64       `json:"failed"`
	Unfinished     int64       `json:"unfinished"`
	CompletionRate float64     `json:"completion_rate"`
	Durations      Durations   `json:"duration_us,omitzero"`
	Steps          []StepStats `json:"steps"`

	steps byName[StepStats]
}

// StepStats is the figures of one activity type within a flow type.
type StepStats struct {
	Name        Text      `json:"activity_type"`
	Count       int64     `json:"count"`
	Outcomes    Outcomes  `json:"outcomes"`
	FailureRate float64   `json:"failure_rate"`
	Stalled     int64     `json:"stalled"`
	Durations   Durations `json:"duration_us,omitzero"`

	lowest rank
}

// maxCells bounds the memory of a FlowStats.
const maxCells = 1 << 20

var errTooManySteps = problem.New(problem.InvalidParameter, "the flows in scope have more than %d types and steps, "+
	"or are too large to sum up; narrow the scope, as with flow_type", MaxBuckets)

// Add takes a whole flow.
func (s *FlowStats) Add(h *History) error {
	slices.SortFunc(h.steps, func(a, b Step) int { return momentOf(&a).compare(momentOf(&b)) })
	s.flow.Reset()
	for i := range h.steps {
		s.flow.Add(&h.steps[i])
	}
	t := s.types.add(s.flow.Type)
	if t.Count++; t.Count == 1 {
		t.Type = s.flow.Type
		s.size++
	}
	for i := range h.steps {
		e := &h.steps[i]
		step := t.steps.add(e.Name)
		if step.Count++; step.Count == 1 {
			step.Name, step.lowest = e.Name, e.rank
			s.size++
		} else if e.rank.compare(step.lowest) < 0 {
			step.lowest = e.rank
		}
		if step.Outcomes.Add(e.Outcome, 1); i > 0 {
			s.cells += step.Durations.add(int64(e.Timestamp - h.steps[i-1].Timestamp))
		}
		if s.size > MaxBuckets || s.cells > maxCells {
			return errTooManySteps
		}
	}
	switch s.total++; s.flow.Status(s.FinalSteps) {
	case Completed:
		t.Completed++
		s.cells += t.Durations.add(s.flow.Duration())
	case Failed:
		t.Failed++
	default:
		t.Unfinished++
		t.steps.get(s.flow.LastStep).Stalled++
	}
	return nil
}

// Memory estimates the bytes that the figures take, with their answer.
func (s *FlowStats) Memory() int { return s.size*(4<<10) + s.cells*40 }

// Finish returns the types by name, and the number of flows.
func (s *FlowStats) Finish() ([]TypeStats, int64) {
	types := append([]TypeStats{}, s.types.values...)
	slices.SortFunc(types, func(a, b TypeStats) int { return cmp.Compare(a.Type, b.Type) })
	for i := range types {
		t := &types[i]
		t.CompletionRate, t.Steps = float64(t.Completed)/float64(t.Count), t.steps.values
		slices.SortFunc(t.Steps, func(a, b StepStats) int { return cmp.Or(a.lowest.compare(b.lowest), cmp.Compare(a.Name, b.Name)) })
		for j := range t.Steps {
			t.Steps[j].FailureRate = float64(t.Steps[j].Outcomes.Failure) / float64(t.Steps[j].Count)
		}
	}
	return types, s.total
}
