package insight

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
)

// A Step is what folds read of an event.
type Step struct {
	keyset.Key
	*Kind
}

// A Kind is the part of a step that many events share. It never changes.
type Kind struct {
	Name     Text // the activity type
	FlowType Text // of the parent flow
	Outcome  int
	Changes  bool // it has or had a before or an after value

	rank rank
}

// StepOf returns the step of an event, from those of its fields that are set.
func StepOf(e *event.Event) Step {
	k := &Kind{
		Name: Text(e.Values[event.ActivityType]), FlowType: Text(e.Values[event.ParentFlowType]),
		Outcome: event.OutcomeIndex(e.Values[event.Outcome]), Changes: e.Present(ChangeFields)|e.Erased&ChangeFields != 0,
	}
	if text := e.Values[event.ActivitySequence]; text != nil {
		k.rank.present = true
		k.rank.number, _ = strconv.ParseInt(string(text), 10, 64) // it was checked on its way in
	}
	return Step{KeyOf(e), k}
}

// after reports whether s is later than the event with a key. Any is later than the zero key.
func (s *Step) after(key *keyset.Key) bool {
	return key.Seq == 0 || s.Timestamp > key.Timestamp || s.Timestamp == key.Timestamp && s.Seq > key.Seq
}

// A moment is an event's place in time. The zero moment is that of no event.
type moment struct {
	at  event.Micros
	seq int64
}

func momentOf(s *Step) moment { return moment{s.Timestamp, s.Seq} }

func (m moment) compare(other moment) int {
	if m.at != other.at {
		return cmp.Compare(m.at, other.at)
	}
	return cmp.Compare(m.seq, other.seq)
}

// follows reports whether m is later than a step.
func (m *moment) follows(s *Step) bool {
	return m.at > s.Timestamp || m.at == s.Timestamp && m.seq > s.Seq
}

func (m moment) after(other moment) bool {
	return m.at > other.at || m.at == other.at && m.seq > other.seq
}

func (m moment) none() bool { return m.seq == 0 }

// A rank is an activity_sequence. An absent one comes before all others.
type rank struct {
	number  int64
	present bool
}

func (r rank) compare(other rank) int {
	switch {
	case r.present == other.present:
		return cmp.Compare(r.number, other.number)
	case r.present:
		return 1
	}
	return -1
}

// An occurrence is an event without its id. The zero occurrence is that of no event.
type occurrence struct {
	moment
	*Kind
}

func occurrenceOf(s *Step) occurrence { return occurrence{momentOf(s), s.Kind} }

// sortSteps puts some events of a flow in the order of its steps: by activity_sequence, and then by time. One without
// an activity_sequence counts as having the highest of those before it in time.
func sortSteps[T any](items []T, occurrenceOf func(T) occurrence) {
	type ranked struct {
		rank rank
		item T
	}
	slices.SortFunc(items, func(a, b T) int { return occurrenceOf(a).compare(occurrenceOf(b).moment) })
	all, highest := make([]ranked, len(items)), rank{}
	for i, item := range items {
		own := occurrenceOf(item).rank
		if own.compare(highest) > 0 {
			highest = own
		} else if !own.present {
			own = highest
		}
		all[i] = ranked{own, item}
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return a.rank.compare(b.rank) })
	for i := range all {
		items[i] = all[i].item
	}
}

func sortOccurrences(occurrences []occurrence) {
	sortSteps(occurrences, func(m occurrence) occurrence { return m })
}
