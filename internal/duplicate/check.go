// Package duplicate decides what a producer is told when it sends an id that is already stored.
//
// The same values are a duplicate and others a conflict, so the answer tests a guess at the stored values.
// Anyone who reads can copy the standard ones. For the restricted ones, a request therefore makes at most one
// guess an event, each wrong guess is recorded and counted, and past a limit the answer no longer depends on them.
// Until a [Judge] has ruled, a right guess and a wrong one take the same path, and nothing is stored.
package duplicate

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

// A Likeness is how two events with one id compare.
type Likeness int

// The likenesses.
const (
	Different Likeness = iota // in a standard field
	Equal                     // and there are no restricted values to compare
	Match                     // in the restricted values too
	Mismatch                  // in restricted values alone
)

// Compare returns the likeness of two events. If either has been
// erased, only the standard values count: nothing is left with which to compare the others.
func Compare(a, b *event.Event) Likeness {
	same := func(fields event.Set) bool {
		sent := event.Projection{Fields: event.Sent & fields}
		return bytes.Equal(a.AppendJSON(nil, sent), b.AppendJSON(nil, sent))
	}
	switch {
	case !same(event.Standard):
		return Different
	case a.Commitment != nil || b.Commitment != nil || a.Present(event.Restricted)|b.Present(event.Restricted) == 0:
		return Equal
	case same(event.Restricted):
		return Match
	}
	return Mismatch
}

// RoughSize returns an event's size, rounded down to 4 KiB. A bound on the stored events that a request may have
// compared must count that, or the point at which it is reached would show the length of their restricted values.
func RoughSize(e *event.Event) int { return e.Weight() &^ (4<<10 - 1) }

// A Check follows one request through its tries at being stored.
type Check struct {
	events  []event.Event
	trusted bool

	guesses   map[uuid.UUID]bool // since the last ruling; true for a wrong one
	holding   uuid.UUID          // the guess for which the try is refused
	ruled     map[uuid.UUID]bool // true for one whose restricted values do not count
	conflicts map[uuid.UUID]bool // with a stored event
	twins     map[uuid.UUID]bool // whose copies in the request differ from each other
}

// NewCheck returns the check of a request's events. A trusted caller may read restricted values, and is always told.
func NewCheck(events []event.Event, trusted bool) *Check {
	return &Check{
		events: events, trusted: trusted,
		guesses: map[uuid.UUID]bool{}, ruled: map[uuid.UUID]bool{}, conflicts: map[uuid.UUID]bool{}, twins: map[uuid.UUID]bool{},
	}
}

// Same tells a store whether to take an event as a duplicate of another with its id. own says that the other is an
// earlier copy in the same request.
func (c *Check) Same(id uuid.UUID, likeness Likeness, own bool) bool {
	_, ruled := c.ruled[id]
	switch {
	case likeness == Equal, likeness == Match && (own || c.trusted):
		return true
	case own:
		c.twins[id] = true
		return false
	case likeness == Different:
		c.conflicts[id] = true
		return false
	case ruled:
		return true
	}
	if len(c.guesses) == 0 {
		c.holding = id
	}
	c.guesses[id] = c.guesses[id] || likeness == Mismatch
	return id != c.holding // one is enough, and a store may stop comparing after many
}

// A Judge calls [Guesses.Rule] and puts the ruling on record, durably. Its calls for one log take turns.
type Judge func(Guesses) (Ruling, error)

// Run calls store, which must ask [Check.Same] about each id that it has met before, until the request is stored or
// refused. It returns the ids whose restricted values were not compared.
func (c *Check) Run(store func() error, judge Judge) (notCompared []uuid.UUID, err error) {
	for {
		if err = store(); problem.CodeOf(err) != problem.IDConflict {
			if len(c.ruled) > 0 {
				notCompared = c.inOrder(func(id uuid.UUID) bool { return c.ruled[id] })
			}
			return notCompared, err
		}
		if len(c.guesses) == 0 {
			return nil, c.refusal(err)
		}
		ids := c.inOrder(func(id uuid.UUID) bool { _, ok := c.guesses[id]; return ok })
		ruling, failure := judge(Guesses{ids: ids, wrong: c.guesses, trusted: c.trusted})
		if failure != nil {
			return nil, failure
		}
		for _, id := range ids {
			c.ruled[id] = false
		}
		for _, id := range ruling.NotCompared {
			c.ruled[id] = true
		}
		for _, id := range ruling.Told {
			c.conflicts[id] = true
		}
		if clear(c.guesses); len(c.conflicts) > 0 {
			return nil, c.refusal(err)
		}
	}
}

// inOrder returns each of the request's ids that meets a condition, once.
func (c *Check) inOrder(wanted func(uuid.UUID) bool) (ids []uuid.UUID) {
	seen := map[uuid.UUID]bool{}
	for i := range c.events {
		if id := c.events[i].ID; wanted(id) && !seen[id] {
			ids, seen[id] = append(ids, id), true
		}
	}
	return ids
}

// refusal lists every copy of an id that conflicts with a stored event, so that the copies get one verdict.
// Among the copies of a new id, it lists those that the store did.
func (c *Check) refusal(byStore error) error {
	listed := map[int]bool{}
	if refused, ok := errors.AsType[*problem.Error](byStore); ok {
		for _, item := range refused.Items {
			listed[item.Index] = true
		}
	}
	var items []problem.Item
	for i := range c.events {
		if id := c.events[i].ID; c.conflicts[id] || c.twins[id] && listed[i] {
			items = append(items, Conflict(i, id))
		}
	}
	if items == nil {
		return byStore
	}
	return problem.OfItems(problem.IDConflict, items)
}

// Conflict says that the event at an index of a request has the id of another.
func Conflict(index int, id uuid.UUID) problem.Item {
	return problem.Item{Index: index, Field: event.ID.String(), Detail: fmt.Sprintf(
		"%v is already in use by an event with other values; give this one a new id", id)}
}
