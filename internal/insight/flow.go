package insight

import (
	"slices"

	"github.com/auditapi/auditapi/internal/event"
)

// A result is the outcome of the last of some events.
type result struct {
	position
	outcome int
}

// take makes a step the result if it is the last so far, and reports whether it is.
func (r *result) take(s *Step) bool {
	if !r.none() && r.follows(s) {
		return false
	}
	r.rank, r.at, r.seq, r.outcome = s.rank, s.Timestamp, s.Seq, s.Outcome
	return true
}

// A Flow sums up the events of one flow.
type Flow struct {
	Activity
	Type     Text // of the earliest event that has one
	LastStep Text

	typed moment // of the event that gave Type
	last  result
	steps byName[stepResults]
}

// stepResults are the successes and failures of one activity type.
type stepResults struct {
	settled      result
	firstFailure position
	succeeded    bool
}

// Add takes an event of the flow.
func (f *Flow) Add(s *Step) {
	f.Activity.Add(s)
	if s.FlowType != "" && (f.Type == "" || f.typed.follows(s)) {
		f.Type, f.typed = s.FlowType, momentOf(s)
	}
	if f.last.take(s) {
		f.LastStep = s.Name
	}
	if s.Outcome != Success && s.Outcome != Failure {
		return
	}
	step := f.steps.add(s.Name)
	step.settled.take(s)
	if s.Outcome == Success {
		step.succeeded = true
	} else if step.firstFailure.none() || step.firstFailure.follows(s) {
		step.firstFailure = positionOf(s)
	}
}

// Memory estimates the bytes by which events have made it grow.
func (f *Flow) Memory() int { return f.steps.memory }

// Reset forgets the events.
func (f *Flow) Reset() {
	f.steps.reset()
	*f = Flow{steps: f.steps}
}

// Duration returns the microseconds from the earliest event to the latest.
func (f *Flow) Duration() int64 { return int64(f.Last.Timestamp - f.First.Timestamp) }

// Outcome returns that of the last event, except that pending gives way to a success or failure of its step.
func (f *Flow) Outcome() int {
	if f.last.outcome == Pending {
		if s := f.steps.get(f.LastStep); s != nil && s.settled.rank == f.last.rank {
			return s.settled.outcome
		}
	}
	return f.last.outcome
}

// MaxFailedSteps is the most that an answer gives of one flow.
const MaxFailedSteps = 10_000

// FailedSteps returns each activity type that has failed, in the order of their first failures.
func (f *Flow) FailedSteps() []Text {
	first := func(name Text) position { return f.steps.get(name).firstFailure }
	failed := slices.DeleteFunc(append([]Text{}, f.steps.names...), func(name Text) bool { return first(name).none() })
	slices.SortFunc(failed, func(a, b Text) int { return first(a).compare(first(b)) })
	return failed
}

// The statuses of a flow.
const (
	Completed  Text = "completed"
	Failed     Text = "failed"
	Unfinished Text = "unfinished"
)

// Status says how far the flow has come, given the activity types whose success completes it. With none,
// any last step does.
func (f *Flow) Status(finalSteps []Text) Text {
	succeeded := func(name Text) bool { return f.steps.get(name) != nil && f.steps.get(name).succeeded }
	switch outcome := f.Outcome(); {
	case len(finalSteps) == 0 && outcome == Success, slices.ContainsFunc(finalSteps, succeeded):
		return Completed
	case outcome == Failure:
		return Failed
	}
	return Unfinished
}

// A FlowFilter selects flows by their figures. An empty list allows any value.
type FlowFilter struct {
	FinalSteps                 []Text
	Statuses, Types, LastSteps []Text
	IdleSince                  event.Micros // or event.MaxTime
}

// Narrows reports whether the filter may leave out a flow.
func (ff *FlowFilter) Narrows() bool {
	return len(ff.Statuses)+len(ff.Types)+len(ff.LastSteps) > 0 || ff.IdleSince != event.MaxTime
}

// Keeps reports whether the filter selects f.
func (ff *FlowFilter) Keeps(f *Flow) bool {
	among := func(values []Text, value Text) bool { return len(values) == 0 || slices.Contains(values, value) }
	return f.Last.Timestamp < ff.IdleSince &&
		among(ff.Statuses, f.Status(ff.FinalSteps)) && among(ff.Types, f.Type) && among(ff.LastSteps, f.LastStep)
}
