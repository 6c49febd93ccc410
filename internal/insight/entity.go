package insight

import (
	"slices"

	"github.com/auditapi/auditapi/internal/keyset"
)

// An Activity is how many events there are, and from when to when.
type Activity struct {
	First, Last      keyset.Key
	Events, Failures int64
}

// Add takes an event.
func (a *Activity) Add(s *Step) {
	if a.Events++; a.Events == 1 || !s.after(&a.First) {
		a.First = s.Key
	}
	if s.after(&a.Last) {
		a.Last = s.Key
	}
	if s.Outcome == Failure {
		a.Failures++
	}
}

// SortFigures returns the figures by which a list of a class can be sorted.
func (c Class) SortFigures() []string {
	if c == Flows {
		return []string{"event_count", "failure_count", "duration_us", "start", "last_timestamp"}
	}
	return []string{"event_count", "failure_count", "first_timestamp", "last_timestamp"}
}

// Figure returns one of [Class.SortFigures] as a number.
func (a *Activity) Figure(name string) int64 {
	switch name {
	case "event_count":
		return a.Events
	case "failure_count":
		return a.Failures
	case "duration_us":
		return int64(a.Last.Timestamp - a.First.Timestamp)
	case "last_timestamp":
		return int64(a.Last.Timestamp)
	}
	return int64(a.First.Timestamp)
}

// Memory returns the bytes by which events have made it grow, which is none.
func (*Activity) Memory() int { return 0 }

// Reset forgets the events.
func (a *Activity) Reset() { *a = Activity{} }

// A Latest finds an entity's latest event, and its latest change.
type Latest struct{ Event, Change keyset.Key }

// Add takes an event.
func (l *Latest) Add(s *Step) {
	if s.after(&l.Event) {
		l.Event = s.Key
	}
	if s.Changes && s.after(&l.Change) {
		l.Change = s.Key
	}
}

// Memory returns the bytes by which events have made it grow, which is none.
func (*Latest) Memory() int { return 0 }

// Reset forgets the events.
func (l *Latest) Reset() { *l = Latest{} }

// A Recovery finds failures that no success of their activity type has followed.
type Recovery struct{ latest byName[attempt] }

type attempt struct {
	moment
	failed bool
}

// Add takes a success or a failure.
func (r *Recovery) Add(s *Step) {
	if latest := r.latest.add(s.Name); latest.none() || !latest.follows(s) {
		*latest = attempt{momentOf(s), s.Outcome == Failure}
	}
}

// Memory estimates the bytes by which events have made it grow.
func (r *Recovery) Memory() int { return r.latest.memory }

// Reset forgets the events.
func (r *Recovery) Reset() { r.latest.reset() }

// Pending reports whether there is such a failure.
func (r *Recovery) Pending() bool {
	return slices.ContainsFunc(r.latest.values, func(a attempt) bool { return a.failed })
}
