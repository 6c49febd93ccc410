package erasure

import (
	"net/url"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/problem"
)

// A Subject is an actor, or else an entity.
type Subject struct {
	ActorID    *string `json:"actor_id,omitzero"`
	EntityType *string `json:"entity_type,omitzero"` // empty for an entity that has none
	EntityID   *string `json:"entity_id,omitzero"`
}

// Shape tells a caller how to name a subject.
const Shape = `send {"actor_id": ID}, or {"entity_type": TYPE, "entity_id": ID} with "" for an entity that has no type`

// params returns the list parameters that select the subject's events. For an entity with no type they also select
// entities of any type with the same id.
func (s Subject) params() url.Values {
	if s.ActorID != nil {
		return url.Values{event.ActorID.Filter(): {*s.ActorID}}
	}
	params := url.Values{event.EntityID.Filter(): {*s.EntityID}}
	if *s.EntityType != "" {
		params.Set(event.EntityType.Filter(), *s.EntityType)
	}
	return params
}

// filter returns the subject's params as a filter. It fails unless s names exactly one actor or one entity.
func (s Subject) filter() (filter.Filter, error) {
	if entity := s.ActorID == nil; (s.EntityType != nil) != entity || (s.EntityID != nil) != entity {
		return filter.Filter{}, problem.New(problem.InvalidBody, "an erasure is of one actor or one entity; %s", Shape)
	}
	f, err := filter.Parse(s.params())
	if err != nil {
		return f, problem.New(problem.InvalidBody, "%v", err)
	}
	return f, nil
}

// mayMeet reports whether an event of the subject could meet a filter.
func (s Subject) mayMeet(f filter.Filter) bool {
	own, _ := s.filter() // if it has none, nothing is ruled out
	return !own.Excludes(f)
}

// under returns the same entity with another id.
func (s Subject) under(id string) Subject { return Subject{EntityType: s.EntityType, EntityID: &id} }

// A name is a subject as events spell it.
type name struct{ actorID, entityType, entityID string }

func (s Subject) name() name {
	if s.ActorID != nil {
		return name{actorID: string(event.Escape(*s.ActorID))}
	}
	return name{entityType: string(event.Escape(*s.EntityType)), entityID: string(event.Escape(*s.EntityID))}
}

// A target is the events of a subject up to a seq, or of one of its aliases.
type target struct {
	Subject
	asOf  int64
	alias *alias
	index int // chosen by the caller of [targets.add]
}

// target returns what x is now erasing.
func (x *Erasure) target() target {
	if x.place.Alias == 0 {
		return target{Subject: x.Subject, asOf: x.AsOf}
	}
	a := &x.aliases[x.place.Alias-1]
	return target{Subject: x.under(a.ID), asOf: x.AsOf, alias: a}
}

type targets map[name][]target

func (ts targets) add(t target, index int) {
	t.index = index
	ts[t.name()] = append(ts[t.name()], t)
}

// subjectFields are those that say whose an event is, if there is no alias.
var subjectFields = event.ActorID.Set() | event.EntityType.Set() | event.EntityID.Set()

// covering returns the indexes of the targets that have an event.
func (ts targets) covering(e *event.Event) (indexes []int) {
	add := func(n name) {
		for _, t := range ts[n] {
			if e.Seq <= t.asOf && (t.alias == nil || t.alias.spans(e)) {
				indexes = append(indexes, t.index)
			}
		}
	}
	if id := e.Values[event.ActorID]; len(id) > 0 {
		add(name{actorID: string(id)})
	}
	if id := e.Values[event.EntityID]; id != nil {
		add(name{entityType: string(e.Values[event.EntityType]), entityID: string(id)})
	}
	return indexes
}

// column converts a field of a Subject to its bytea column, in which NULL means absent. part is the inverse.
func column(part *string) []byte {
	if part == nil {
		return nil
	}
	return append([]byte{}, *part...)
}

func part(column []byte) *string {
	if column == nil {
		return nil
	}
	return new(string(column))
}
