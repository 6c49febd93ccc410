// Package insight turns events into what auditors ask about: entities, flows, and counts over time.
//
// Each figure is a fold: it takes events one at a time and keeps only what the answer needs. Unless a
// fold says otherwise, the order in which they come does not matter. So a figure depends on the set of
// events alone, and is the same for a snapshot whenever and however it is read.
//
// Of two events with one timestamp, the later is the one with the greater seq.
package insight

import (
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
)

// Text is a string as [event.Escape] spells it.
type Text string

// MarshalJSON returns t between quotes.
func (t Text) MarshalJSON() ([]byte, error) { return []byte(`"` + t + `"`), nil }

// A Subject is an entity or a flow. Flows, and entities that have no type, have an empty Type.
type Subject struct {
	Type Text `json:"type"`
	ID   Text `json:"id"`
}

// A Class is a sort of subject.
type Class uint8

// The classes.
const (
	Entities Class = iota
	Flows
)

// ID returns the field that holds a subject's id.
func (c Class) ID() event.Field {
	if c == Flows {
		return event.ParentCorrelationID
	}
	return event.EntityID
}

// Fields returns the fields that [Class.Name] reads.
func (c Class) Fields() event.Set {
	if c == Flows {
		return c.ID().Set()
	}
	return c.ID().Set() | event.EntityType.Set()
}

// Name returns the type and id of e's subject. The id is nil if it has none.
func (c Class) Name(e *event.Event) (typ, id []byte) {
	if c == Entities {
		typ = e.Values[event.EntityType]
	}
	return typ, e.Values[c.ID()]
}

// Of returns e's subject, if it has one.
func (c Class) Of(e *event.Event) (Subject, bool) {
	typ, id := c.Name(e)
	return Subject{Text(typ), Text(id)}, id != nil
}

// The positions in [event.Outcomes].
const (
	Success = iota
	Failure
	Pending
	Unknown
)

// KeyOf returns e's place in every order.
func KeyOf(e *event.Event) keyset.Key {
	return keyset.Key{Timestamp: e.Timestamp, ID: e.ID, Seq: e.Seq}
}

// Outcomes counts events by outcome.
type Outcomes struct {
	Success int64 `json:"success"`
	Failure int64 `json:"failure"`
	Pending int64 `json:"pending"`
	Unknown int64 `json:"unknown"`
}

// Add counts n events with an outcome.
func (o *Outcomes) Add(outcome int, n int64) {
	*[...]*int64{&o.Success, &o.Failure, &o.Pending, &o.Unknown}[outcome] += n
}

// Merge adds other counts.
func (o *Outcomes) Merge(other Outcomes) {
	*o = Outcomes{o.Success + other.Success, o.Failure + other.Failure, o.Pending + other.Pending, o.Unknown + other.Unknown}
}

// Total returns the number of events.
func (o *Outcomes) Total() int64 { return o.Success + o.Failure + o.Pending + o.Unknown }
