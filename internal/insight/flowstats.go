package insight

import (
	"cmp"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

// FlowStats sums up flows by their type and group.
type FlowStats struct {
	FinalSteps *FinalSteps
	IdleSince  event.Micros // a flow with no event since is stalled, if it is unfinished
	Grouped    bool

	types   byName[byName[TypeStats]] // and then by group
	total   int64
	entries int // of types and steps
	edges   int // from a step to a next one
	growth  int // in bytes, of the durations and the names of groups

	flow   Flow  // scratch
	places []int // likewise
}

// TypeStats is the figures of the flows with one type and group.
type TypeStats struct {
	Type           Text        `json:"type"`
	Group          *Text       `json:"group,omitzero"`
	Count          int64       `json:"count"`
	Completed      int64       `json:"completed"`
	Failed         int64       `json:"failed"`
	Unfinished     int64       `json:"unfinished"`
	CompletionRate float64     `json:"completion_rate"`
	Durations      Durations   `json:"duration_us,omitzero"`
	Steps          []StepStats `json:"steps"`

	steps byName[StepStats]
}

// The limits on a FlowStats, besides [MaxBuckets] for its types and steps.
const (
	maxEdges  = 100_000
	maxGrowth = 48 << 20
)

var errTooManySteps = problem.New(problem.InvalidParameter, "the flows in scope have more than %d types and steps, "+
	"counting those of each group, or are too large to sum up; narrow the scope, as with flow_type", MaxBuckets)

func (s *FlowStats) check() error {
	if s.entries > MaxBuckets || s.edges > maxEdges || s.growth > maxGrowth {
		return errTooManySteps
	}
	return nil
}

// typeOf returns the figures of a type and group, to which it adds so many flows.
func (s *FlowStats) typeOf(typ, group Text, flows int64) *TypeStats {
	t := s.types.add(typ).add(group)
	if t.Count == 0 {
		s.entries, s.growth = s.entries+1, s.growth+2*len(group)
	}
	t.Count, s.total = t.Count+flows, s.total+flows
	return t
}

// Add takes a whole flow.
func (s *FlowStats) Add(h *History) error {
	h.sortByTime()
	steps := h.steps
	s.flow.Reset()
	var step Step
	for _, e := range steps {
		step.Timestamp, step.Seq, step.Kind = e.at, e.seq, e.Kind
		s.flow.Add(&step)
	}
	t := s.typeOf(s.flow.Type, h.group, 1)
	s.places = s.places[:0]
	for i := range steps {
		e := &steps[i]
		place := s.placeOf(t, e.Name, e.rank)
		if s.places = append(s.places, place); s.entries > MaxBuckets {
			return errTooManySteps
		}
		step := &t.steps.values[place]
		if step.Outcomes.Add(e.Outcome, 1); i > 0 {
			s.growth += step.Durations.add(int64(e.at - steps[i-1].at))
		}
	}
	if h.sortByStep() {
		for i := range steps {
			s.places[i] = t.steps.find(steps[i].Name)
		}
	}
	s.addPath(t, s.places)
	switch s.flow.Status(s.FinalSteps) {
	case Completed:
		t.Completed++
		s.growth += t.Durations.add(s.flow.Duration())
	case Failed:
		t.Failed++
	default:
		if t.Unfinished++; s.flow.Last.Timestamp < s.IdleSince {
			t.steps.get(s.flow.LastStep()).Stalled++
		}
	}
	return s.check()
}

// Part returns empty figures that answer the same question, for [FlowStats.Merge].
func (s *FlowStats) Part() *FlowStats {
	return &FlowStats{FinalSteps: s.FinalSteps, IdleSince: s.IdleSince, Grouped: s.Grouped}
}

// Merge adds the figures of other flows.
func (s *FlowStats) Merge(part *FlowStats) error {
	for i, groups := range part.types.values {
		for j := range groups.values {
			from := &groups.values[j]
			t := s.typeOf(part.types.names[i], groups.names[j], from.Count)
			t.Completed, t.Failed, t.Unfinished = t.Completed+from.Completed, t.Failed+from.Failed, t.Unfinished+from.Unfinished
			s.growth += t.Durations.merge(&from.Durations)
			s.mergeSteps(t, from)
		}
	}
	return s.check()
}

// Memory estimates the bytes that the figures take, with their answer.
func (s *FlowStats) Memory() int { return s.entries*(4<<10) + s.edges*256 + s.growth }

// Has reports whether a flow has an event of an activity type.
func (s *FlowStats) Has(step Text) bool {
	return slices.ContainsFunc(s.types.values, func(groups byName[TypeStats]) bool {
		return slices.ContainsFunc(groups.values, func(t TypeStats) bool { return t.steps.find(step) >= 0 })
	})
}

// Finish returns the figures by type and then group, and the number of flows.
func (s *FlowStats) Finish() ([]TypeStats, int64) {
	types := []TypeStats{}
	for i, groups := range s.types.values {
		for j, t := range groups.values {
			if t.Type = s.types.names[i]; s.Grouped {
				t.Group = &groups.names[j]
			}
			t.CompletionRate, t.Steps = float64(t.Completed)/float64(t.Count), finishSteps(&t.steps)
			types = append(types, t)
		}
	}
	slices.SortFunc(types, func(a, b TypeStats) int {
		if a.Type == b.Type && s.Grouped {
			return cmp.Compare(*a.Group, *b.Group)
		}
		return cmp.Compare(a.Type, b.Type)
	})
	return types, s.total
}
