package insight

import (
	"cmp"
	"maps"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

// FlowStats sums up flows by their type. It takes them one after another, and each one's events in order
// of time.
type FlowStats struct {
	FinalSteps []Text

	types map[Text]*TypeStats
	total int64
	size  int // types and steps
	cells int // in the distributions of steps

	id      []byte
	flow    Flow
	waiting []timedStep // events of the flow that no type has taken yet
	names   int         // bytes of their names
}

// TypeStats is the figures of one flow type.
type TypeStats struct {
	Type           Text         `json:"type"`
	Count          int64        `json:"count"`
	Completed      int64        `json:"completed"`
	Failed         int64        `json:"failed"`
	Unfinished     int64        `json:"unfinished"`
	CompletionRate float64      `json:"completion_rate"`
	Durations      Durations    `json:"duration_us,omitzero"`
	Steps          []*StepStats `json:"steps"`

	steps map[Text]*StepStats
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

type timedStep struct {
	name    Text
	rank    rank
	outcome int
	micros  int64 // since the event before; negative for the first
}

// These bound the memory of a FlowStats.
const (
	maxCells   = 1 << 20
	maxWaiting = 1 << 17
	maxNames   = 16 << 20
)

var errTooManySteps = problem.New(problem.InvalidParameter, "the flows in scope have more than %d types and steps, "+
	"or are too large to sum up; narrow the scope, as with flow_type", MaxBuckets)

// Add takes an event that has [FlowFields] and its flow's id.
func (s *FlowStats) Add(e *event.Event) error {
	if id := e.Values[event.ParentCorrelationID]; string(id) != string(s.id) {
		s.endFlow()
		s.id = append(s.id[:0], id...)
	}
	step := timedStep{Text(e.Values[event.ActivityType]), positionOf(e).rank, OutcomeOf(e), -1}
	if s.flow.Events > 0 {
		step.micros = int64(e.Timestamp - s.flow.Last.Timestamp)
	}
	s.flow.Add(e)
	s.names += len(step.name)
	if s.waiting = append(s.waiting, step); s.flow.Type != "" { // no later event can change it
		s.settle()
	}
	if s.size > MaxBuckets || s.cells > maxCells || len(s.waiting) > maxWaiting || s.names > maxNames {
		return errTooManySteps
	}
	return nil
}

// Memory estimates the bytes that the figures take, with their answer.
func (s *FlowStats) Memory() int {
	return s.size*(4<<10) + s.cells*40 + cap(s.waiting)*64 + s.names
}

// settle gives the waiting events to the flow's type, and returns that.
func (s *FlowStats) settle() *TypeStats {
	t := at(&s.types, []byte(s.flow.Type))
	if t.steps == nil {
		t.Type = s.flow.Type
		s.size++
	}
	for _, w := range s.waiting {
		step := at(&t.steps, []byte(w.name))
		if step.Count++; step.Count == 1 {
			step.Name, step.lowest = w.name, w.rank
			s.size++
		} else if w.rank.compare(step.lowest) < 0 {
			step.lowest = w.rank
		}
		step.Outcomes.add(w.outcome, 1)
		if before := len(step.Durations.counts); w.micros >= 0 {
			step.Durations.add(w.micros)
			s.cells += len(step.Durations.counts) - before
		}
	}
	s.waiting, s.names = s.waiting[:0], 0
	return t
}

func (s *FlowStats) endFlow() {
	if s.flow.Events == 0 {
		return
	}
	t := s.settle()
	t.Count++
	s.total++
	switch s.flow.Status(s.FinalSteps) {
	case Completed:
		t.Completed++
		t.Durations.add(s.flow.Duration())
	case Failed:
		t.Failed++
	default:
		t.Unfinished++
		t.steps[s.flow.LastStep].Stalled++
	}
	clear(s.flow.steps)
	s.flow = Flow{steps: s.flow.steps}
}

// Finish returns the types by name, and the number of flows.
func (s *FlowStats) Finish() ([]*TypeStats, int64, error) {
	if s.endFlow(); s.size > MaxBuckets {
		return nil, 0, errTooManySteps
	}
	types := slices.SortedFunc(maps.Values(s.types), func(a, b *TypeStats) int { return cmp.Compare(a.Type, b.Type) })
	for _, t := range types {
		t.CompletionRate = float64(t.Completed) / float64(t.Count)
		t.Steps = slices.SortedFunc(maps.Values(t.steps), func(a, b *StepStats) int {
			return cmp.Or(a.lowest.compare(b.lowest), cmp.Compare(a.Name, b.Name))
		})
		for _, step := range t.Steps {
			step.FailureRate = float64(step.Outcomes.Failure) / float64(step.Count)
		}
	}
	return types, s.total, nil
}
