package insight

import (
	"slices"

	"github.com/auditapi/auditapi/internal/event"
)

// The statuses of a flow.
const (
	Completed  Text = "completed"
	Failed     Text = "failed"
	Unfinished Text = "unfinished"
)

// FinalSteps are the activity types whose success completes a flow. nil stands for none.
type FinalSteps struct {
	Names []Text

	// Types are the flow types that have one of them anywhere in the snapshot, and whose flows must therefore reach
	// one. While no type has any, all must.
	Types map[Text]bool
}

// Given returns the names, if there are any.
func (fs *FinalSteps) Given() []Text {
	if fs == nil {
		return nil
	}
	return fs.Names
}

// Unmatched returns the names that some flows lack, given a way to tell which they have.
func (fs *FinalSteps) Unmatched(has func(step Text) bool) []Text {
	return slices.DeleteFunc(slices.Clone(fs.Given()), has)
}

// Status says how far the flow has come. If no final step applies to its type, any last step completes it.
func (f *Flow) Status(final *FinalSteps) Text {
	for _, name := range final.Given() {
		if step := f.steps.get(name); step != nil && step.succeeded {
			return Completed
		}
	}
	switch outcome := f.Outcome(); {
	case outcome == Failure:
		return Failed
	case outcome == Success && (final == nil || len(final.Types) > 0 && !final.Types[f.Type]):
		return Completed
	}
	return Unfinished
}

// A FlowFilter selects flows by their figures. An empty list allows any value.
type FlowFilter struct {
	FinalSteps                 *FinalSteps
	Statuses, Types, LastSteps []Text
	Typed, Untyped             bool         // a flow must have a type, or must have none
	IdleSince                  event.Micros // or event.MaxTime
}

// Narrows reports whether the filter may leave out a flow.
func (ff *FlowFilter) Narrows() bool {
	return len(ff.Statuses)+len(ff.Types)+len(ff.LastSteps) > 0 || ff.Typed || ff.Untyped || ff.IdleSince != event.MaxTime
}

// Keeps reports whether the filter selects f.
func (ff *FlowFilter) Keeps(f *Flow) bool {
	return f.Last.Timestamp < ff.IdleSince && (!ff.Typed || f.Type != "") && (!ff.Untyped || f.Type == "") &&
		(len(ff.Statuses) == 0 || slices.Contains(ff.Statuses, f.Status(ff.FinalSteps))) &&
		(len(ff.Types) == 0 || slices.Contains(ff.Types, f.Type)) &&
		(len(ff.LastSteps) == 0 || slices.Contains(ff.LastSteps, f.LastStep()))
}
