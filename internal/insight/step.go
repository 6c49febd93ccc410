package insight

import (
	"cmp"
	"slices"
	"strconv"
	"unsafe"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
)

// A Step is what folds read of an event.
type Step struct {
	keyset.Key
	Name     Text // the activity type
	FlowType Text // of the parent flow
	Outcome  int
	Changes  bool // it has or had a before or an after value

	rank rank
}

// StepOf returns the step of an event, from those of its fields that are set.
func StepOf(e *event.Event) Step {
	const changeFields event.Set = 1<<event.EntityBefore | 1<<event.EntityAfter
	s := Step{
		Key: KeyOf(e), Name: Text(e.Values[event.ActivityType]), FlowType: Text(e.Values[event.ParentFlowType]),
		Outcome: event.OutcomeIndex(e.Values[event.Outcome]), Changes: e.Present(changeFields)|e.Erased&changeFields != 0,
	}
	if text := e.Values[event.ActivitySequence]; text != nil {
		s.rank.present = true
		s.rank.number, _ = strconv.ParseInt(string(text), 10, 64) // it was checked on its way in
	}
	return s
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

// A position is an event's place among the steps of its flow.
type position struct {
	rank rank
	moment
}

func positionOf(s *Step) position { return position{s.rank, momentOf(s)} }

func (p position) compare(other position) int {
	if p.rank != other.rank {
		return p.rank.compare(other.rank)
	}
	return p.moment.compare(other.moment)
}

// follows reports whether p comes after a step.
func (p *position) follows(s *Step) bool {
	if p.rank != s.rank {
		return p.rank.compare(s.rank) > 0
	}
	return p.moment.follows(s)
}

// byName is a map for what is usually a handful of names, which are quicker to compare than to hash.
type byName[V any] struct {
	names  []Text
	values []V
	places map[Text]int // once there are many
	memory int
}

const fewNames = 16

// get returns the value of a name, or nil. It is valid until the next add.
func (m *byName[V]) get(name Text) *V {
	if m.places != nil {
		if i, ok := m.places[name]; ok {
			return &m.values[i]
		}
	} else if i := slices.Index(m.names, name); i >= 0 {
		return &m.values[i]
	}
	return nil
}

// add is get, but gives a new name a zero value.
func (m *byName[V]) add(name Text) *V {
	if v := m.get(name); v != nil {
		return v
	}
	var zero V
	m.names, m.values = append(m.names, name), append(m.values, zero)
	m.memory += len(name) + 2*int(unsafe.Sizeof(zero)+unsafe.Sizeof(name))
	if len(m.names) > fewNames {
		if m.places == nil {
			m.places = map[Text]int{}
		}
		for i := len(m.places); i < len(m.names); i++ {
			m.places[m.names[i]] = i
		}
	}
	return &m.values[len(m.values)-1]
}

func (m *byName[V]) reset() { *m = byName[V]{names: m.names[:0], values: m.values[:0]} }
