package erasure

import (
	"net/url"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
)

// A Subject is an actor, or else an entity.
type Subject struct {
	ActorID    *string `json:"actor_id,omitzero"`
	EntityType *string `json:"entity_type,omitzero"` // empty for an entity that has none
	EntityID   *string `json:"entity_id,omitzero"`
}

// Shape tells a caller how to name a subject.
const Shape = `send {"actor_id": ID}, or {"entity_type": TYPE, "entity_id": ID} with "" for an entity that has no type`

// filters returns those that select the subject's events, and perhaps those of entities of other types.
func (s Subject) filters() (scope.Filters, error) {
	params := url.Values{}
	switch {
	case s.ActorID != nil && s.EntityType == nil && s.EntityID == nil:
		params.Set(event.ActorID.Filter(), *s.ActorID)
	case s.ActorID == nil && s.EntityType != nil && s.EntityID != nil:
		if params.Set(event.EntityID.Filter(), *s.EntityID); *s.EntityType != "" {
			params.Set(event.EntityType.Filter(), *s.EntityType)
		}
	default:
		return nil, problem.New(problem.InvalidBody, "an erasure is of one actor or one entity; %s", Shape)
	}
	filters, err := scope.ParseFilters(params)
	if err != nil {
		return nil, problem.New(problem.InvalidBody, "%v", err)
	}
	return filters, nil
}

// mayMeet reports whether an event of the subject could meet some filters.
func (s Subject) mayMeet(filters scope.Filters) bool {
	own, _ := s.filters() // if it has none, nothing is ruled out
	return !slices.ContainsFunc(filters, func(f scope.Filter) bool {
		return slices.ContainsFunc(own, func(o scope.Filter) bool { return o.Name == f.Name && !f.Accepts([]byte(o.Values[0])) })
	})
}

// A name is a subject as events spell it.
type name struct{ actorID, entityType, entityID string }

func (s Subject) name() name {
	if s.ActorID != nil {
		return name{actorID: string(event.Escape(*s.ActorID))}
	}
	return name{entityType: string(event.Escape(*s.EntityType)), entityID: string(event.Escape(*s.EntityID))}
}

// namesOf returns the subjects whose erasure reaches an event.
func namesOf(e *event.Event) []name {
	return []name{
		{actorID: string(e.Values[event.ActorID])},
		{entityType: string(e.Values[event.EntityType]), entityID: string(e.Values[event.EntityID])},
	}
}

// column returns a part of a subject as its row has it, and part is the inverse.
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
