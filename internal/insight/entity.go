package insight

import (
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
)

// An Activity is how many events there are, and from when to when.
type Activity struct {
	First, Last      keyset.Key
	Events, Failures int64
}

// Add takes an event that has its outcome.
func (a *Activity) Add(e *event.Event) {
	key := KeyOf(e)
	if a.Events++; a.Events == 1 || Later(a.First, key) {
		a.First = key
	}
	if Later(key, a.Last) {
		a.Last = key
	}
	if OutcomeOf(e) == Failure {
		a.Failures++
	}
}

// Memory returns the bytes by which events have made it grow, which is none.
func (*Activity) Memory() int { return 0 }

// stepBytes is what a fold takes for an activity type, besides its name.
const stepBytes = 192

// RecoveryFields is what a [Recovery] reads.
const RecoveryFields event.Set = 1<<event.ActivityType | 1<<event.Outcome

// A Recovery finds failures that no success of their activity type has followed.
type Recovery struct {
	latest map[Text]*attempt
	memory int
}

type attempt struct {
	keyset.Key
	failed bool
}

// Add takes a success or a failure.
func (r *Recovery) Add(e *event.Event) {
	latest := at(&r.latest, e.Values[event.ActivityType])
	if latest.Seq == 0 {
		r.memory += stepBytes + len(e.Values[event.ActivityType])
	}
	if Later(KeyOf(e), latest.Key) {
		*latest = attempt{KeyOf(e), OutcomeOf(e) == Failure}
	}
}

// Memory estimates the bytes by which events have made it grow.
func (r *Recovery) Memory() int { return r.memory }

// Pending reports whether there is such a failure.
func (r *Recovery) Pending() bool {
	for _, latest := range r.latest {
		if latest.failed {
			return true
		}
	}
	return false
}
