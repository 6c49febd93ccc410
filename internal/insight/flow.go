package insight

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
)

// A position is an event's place among the steps of its flow.
type position struct {
	rank
	keyset.Key
}

// A rank is an activity_sequence. An absent one comes before all others.
type rank struct{ present, number int64 }

func (r rank) compare(other rank) int {
	return cmp.Or(cmp.Compare(r.present, other.present), cmp.Compare(r.number, other.number))
}

func positionOf(e *event.Event) position {
	p := position{Key: KeyOf(e)}
	if text := e.Values[event.ActivitySequence]; text != nil {
		p.present = 1
		p.number, _ = strconv.ParseInt(string(text), 10, 64) // it was checked on its way in
	}
	return p
}

func (p position) compare(other position) int {
	return cmp.Or(p.rank.compare(other.rank), compareTimes(p.Key, other.Key))
}

func (p position) none() bool { return p.Seq == 0 }

// A result is the outcome of the last of some events.
type result struct {
	position
	outcome int
}

func (r *result) take(p position, outcome int) bool {
	last := r.none() || p.compare(r.position) > 0
	if last {
		*r = result{p, outcome}
	}
	return last
}

// FlowFields is what a [Flow] reads.
const FlowFields = RecoveryFields | 1<<event.ActivitySequence | 1<<event.ParentFlowType

// A Flow sums up the events of one flow.
type Flow struct {
	Activity
	Type     Text // of the earliest event that has one
	LastStep Text

	typed  keyset.Key // the event that gave Type
	last   result
	steps  map[Text]*step // by activity type
	memory int
}

// A step is the successes and failures of one activity type.
type step struct {
	settled      result
	firstFailure position
	succeeded    bool
}

// Add takes an event of the flow.
func (f *Flow) Add(e *event.Event) {
	f.Activity.Add(e)
	p, outcome, name := positionOf(e), OutcomeOf(e), e.Values[event.ActivityType]
	if typ := e.Values[event.ParentFlowType]; len(typ) > 0 && (f.Type == "" || Later(f.typed, p.Key)) {
		f.Type, f.typed = Text(typ), p.Key
	}
	if f.last.take(p, outcome) {
		f.LastStep = Text(name)
	}
	if outcome != Success && outcome != Failure {
		return
	}
	s := at(&f.steps, name)
	if s.settled.none() {
		f.memory += stepBytes + len(name)
	}
	s.settled.take(p, outcome)
	if outcome == Success {
		s.succeeded = true
	} else if s.firstFailure.none() || p.compare(s.firstFailure) < 0 {
		s.firstFailure = p
	}
}

// Memory estimates the bytes by which events have made it grow.
func (f *Flow) Memory() int { return f.memory }

// Duration returns the microseconds from the earliest event to the latest.
func (f *Flow) Duration() int64 { return int64(f.Last.Timestamp - f.First.Timestamp) }

// Outcome returns that of the last event, except that pending gives way to a success or failure of its step.
func (f *Flow) Outcome() int {
	if s := f.steps[f.LastStep]; f.last.outcome == Pending && s != nil && s.settled.rank == f.last.rank {
		return s.settled.outcome
	}
	return f.last.outcome
}

// MaxFailedSteps is the most that an answer gives of one flow.
const MaxFailedSteps = 10_000

// FailedSteps returns each activity type that has failed, in the order of their first failures.
func (f *Flow) FailedSteps() []Text {
	failed := slices.AppendSeq([]Text{}, maps.Keys(f.steps))
	failed = slices.DeleteFunc(failed, func(name Text) bool { return f.steps[name].firstFailure.none() })
	slices.SortFunc(failed, func(a, b Text) int { return f.steps[a].firstFailure.compare(f.steps[b].firstFailure) })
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
	succeeded := func(name Text) bool { return f.steps[name] != nil && f.steps[name].succeeded }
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
