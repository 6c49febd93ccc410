package insight

import (
	"cmp"
	"slices"
)

// StepStats is the figures of one activity type within a flow type.
type StepStats struct {
	Name        Text       `json:"activity_type"`
	Count       int64      `json:"count"`
	Flows       int64      `json:"flows"`
	Starts      int64      `json:"starts"`
	Outcomes    Outcomes   `json:"outcomes"`
	FailureRate float64    `json:"failure_rate"`
	Stalled     int64      `json:"stalled"`
	Durations   Durations  `json:"duration_us,omitzero"`
	Next        []NextStep `json:"next"`

	lowest   rank
	lastFlow int64       // the number of the last flow that was counted
	edges    []edge      // to the next steps
	edgeTo   map[int]int // once those are many
}

// A NextStep counts the flows that pass straight from one step to another.
type NextStep struct {
	Name  Text  `json:"activity_type"`
	Count int64 `json:"count"`
}

// An edge is a [NextStep] while it is counted.
type edge struct {
	to       int // a place among the type's steps
	flows    int64
	arrivals int64 // the flows that had not been at the next step before
	lastFlow int64
}

// placeOf returns the place of a step, and notes an activity_sequence that it has.
func (s *FlowStats) placeOf(t *TypeStats, name Text, r rank) int {
	known := len(t.steps.values)
	place := t.steps.place(name)
	if step := &t.steps.values[place]; place == known {
		step.Name, step.lowest = name, r
		s.entries++
	} else if r.compare(step.lowest) < 0 {
		step.lowest = r
	}
	return place
}

func (s *FlowStats) edgeOf(from *StepStats, to int) *edge {
	if from.edgeTo == nil {
		for i := range from.edges {
			if from.edges[i].to == to {
				return &from.edges[i]
			}
		}
	} else if i, ok := from.edgeTo[to]; ok {
		return &from.edges[i]
	}
	s.edges++
	if from.edges = append(from.edges, edge{to: to}); len(from.edges) > fewNames {
		if from.edgeTo == nil {
			from.edgeTo = map[int]int{}
		}
		for i := len(from.edgeTo); i < len(from.edges); i++ {
			from.edgeTo[from.edges[i].to] = i
		}
	}
	return &from.edges[len(from.edges)-1]
}

// addPath takes the places of one flow's steps, in order. It counts the flow once at each step and on each edge.
func (s *FlowStats) addPath(t *TypeStats, places []int) {
	t.steps.values[places[0]].Starts++
	for i, place := range places {
		step, arrivals := &t.steps.values[place], int64(0)
		if step.lastFlow != s.total {
			step.Flows, step.lastFlow, arrivals = step.Flows+1, s.total, 1
		}
		if i == 0 || places[i-1] == place {
			continue
		}
		if e := s.edgeOf(&t.steps.values[places[i-1]], place); e.lastFlow != s.total {
			e.flows, e.arrivals, e.lastFlow = e.flows+1, e.arrivals+arrivals, s.total
		}
	}
}

func (s *FlowStats) mergeSteps(t, part *TypeStats) {
	places := make([]int, len(part.steps.values))
	for i := range places {
		places[i] = s.placeOf(t, part.steps.names[i], part.steps.values[i].lowest)
	}
	for i, place := range places {
		step, from := &t.steps.values[place], &part.steps.values[i]
		step.Flows, step.Starts, step.Stalled = step.Flows+from.Flows, step.Starts+from.Starts, step.Stalled+from.Stalled
		step.Outcomes.Merge(from.Outcomes)
		s.growth += step.Durations.merge(&from.Durations)
		for _, other := range from.edges {
			e := s.edgeOf(step, places[other.to])
			e.flows, e.arrivals = e.flows+other.flows, e.arrivals+other.arrivals
		}
	}
}

// finishSteps returns the steps in the order in which flows take them.
//
// The next is always the one that the smallest share of its flows first reach from a step that is yet to come. Where all
// flows agree that share is none, so no step precedes one that leads to it. Ties go to the lowest activity_sequence.
func finishSteps(steps *byName[StepStats]) []StepStats {
	all := steps.values
	waiting, left := make([]int64, len(all)), make([]int, len(all))
	for i := range all {
		left[i] = i
		for _, e := range all[i].edges {
			waiting[e.to] += e.arrivals
		}
	}
	slices.SortFunc(left, func(a, b int) int {
		return cmp.Or(all[a].lowest.compare(all[b].lowest), cmp.Compare(all[a].Name, all[b].Name))
	})
	share := func(i int) float64 { return float64(waiting[i]) / float64(all[i].Flows) }
	ordered := make([]StepStats, 0, len(all))
	for len(left) > 0 {
		best := 0
		for i := 1; i < len(left) && waiting[left[best]] > 0; i++ {
			if share(left[i]) < share(left[best]) {
				best = i
			}
		}
		step := all[left[best]]
		left = slices.Delete(left, best, best+1)
		for _, e := range step.edges {
			waiting[e.to] -= e.arrivals
			step.Next = append(step.Next, NextStep{all[e.to].Name, e.flows})
		}
		slices.SortFunc(step.Next, func(a, b NextStep) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name)) })
		step.Count = step.Outcomes.Total()
		step.FailureRate = float64(step.Outcomes.Failure) / float64(step.Count)
		ordered = append(ordered, step)
	}
	return ordered
}
