package insight

// A Flow sums up the events of one flow.
type Flow struct {
	Activity
	Type           Text  // of the earliest event that has one
	FailedChildren int64 // is for the caller to set, since other flows decide it

	typed      moment     // of the event that gave Type
	last       occurrence // by activity_sequence, absent first, and then by time
	steps      byName[stepResults]
	unnumbered bool // a success or failure has no activity_sequence
}

// keepLast sets m to a step, unless m has a higher activity_sequence, or the same and is later.
func (m *occurrence) keepLast(s *Step) {
	if m.none() || m.rank == s.rank && !m.follows(s) || m.rank.compare(s.rank) < 0 {
		*m = occurrenceOf(s)
	}
}

// stepResults are the successes and failures of one activity type.
type stepResults struct {
	settled      occurrence // the last
	unnumbered   occurrence // the last without an activity_sequence
	firstFailure occurrence // in time
	succeeded    bool
}

// Add takes an event of the flow.
func (f *Flow) Add(s *Step) {
	f.Activity.Add(s)
	if s.FlowType != "" && (f.Type == "" || f.typed.follows(s)) {
		f.Type, f.typed = s.FlowType, momentOf(s)
	}
	f.last.keepLast(s)
	step := f.steps.add(s.Name)
	if s.Outcome != Success && s.Outcome != Failure {
		return
	}
	if step.settled.keepLast(s); !s.rank.present {
		step.unnumbered.keepLast(s)
		f.unnumbered = true
	}
	if s.Outcome == Success {
		step.succeeded = true
	} else if step.firstFailure.none() || step.firstFailure.follows(s) {
		step.firstFailure = occurrenceOf(s)
	}
}

// Memory estimates the bytes by which events have made it grow.
func (f *Flow) Memory() int { return f.steps.memory }

// Reset forgets the events.
func (f *Flow) Reset() {
	f.steps.reset()
	f.Activity, f.Type, f.FailedChildren, f.last, f.unnumbered = Activity{}, "", 0, occurrence{}, false
}

// Has reports whether the flow has an event of an activity type.
func (f *Flow) Has(step Text) bool { return f.steps.find(step) >= 0 }

// Duration returns the microseconds from the earliest event to the latest.
func (f *Flow) Duration() int64 { return int64(f.Last.Timestamp - f.First.Timestamp) }

// ending returns the event that says how a flow stands, which must have one.
//
// That is its last, except that pending gives way to a success or failure of the same step. Events without an
// activity_sequence are often remarks, which must not hide how the numbered steps ended. So a later one counts only
// if it is a failure that still stands, or a success of the last step's activity type.
func (f *Flow) ending() *Kind {
	end := f.last.Kind
	if end.Outcome == Pending {
		if s := f.steps.get(end.Name).settled; !s.none() && s.rank == end.rank {
			end = s.Kind
		}
	}
	if !f.unnumbered || !end.rank.present {
		return end
	}
	if retry := f.steps.get(end.Name).unnumbered; !retry.none() && retry.after(f.last.moment) {
		end = retry.Kind
	}
	latest := f.last.moment
	for i := range f.steps.values {
		if s := f.steps.values[i].unnumbered; !s.none() && s.Outcome == Failure && s.after(latest) {
			end, latest = s.Kind, s.moment
		}
	}
	return end
}

// LastStep returns the activity type at which the flow stands.
func (f *Flow) LastStep() Text { return f.ending().Name }

// Outcome returns the outcome of the flow's last step.
func (f *Flow) Outcome() int { return f.ending().Outcome }

// MaxFailedSteps is the most that an answer gives of one flow.
const MaxFailedSteps = 10_000

// FailedSteps returns each activity type that has failed, in the order of their first failures.
func (f *Flow) FailedSteps() []Text {
	var failures []occurrence
	for i := range f.steps.values {
		if first := f.steps.values[i].firstFailure; !first.none() {
			failures = append(failures, first)
		}
	}
	sortOccurrences(failures)
	names := make([]Text, len(failures))
	for i, s := range failures {
		names[i] = s.Name
	}
	return names
}
