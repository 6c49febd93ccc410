// Package event defines the audit event: its fields, how it is parsed, and how it is written.
//
// An [Event] holds each value in one canonical JSON spelling. So two events have the same values exactly
// when they have the same bytes, a filter is a comparison of bytes, and writing an event is a series of
// copies.
package event

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// The limits on what a producer sends.
const (
	MaxBytes       = 1 << 20  // of one event
	MaxBatchEvents = 10_000   // in one request
	MaxBatchBytes  = 32 << 20 // of one request, after gunzip
	MaxDepth       = 128      // of nesting in a free JSON value
	MaxFilterable  = 1 << 10  // bytes of a string that a filter can match
)

// An Event is one audit event.
type Event struct {
	ID         uuid.UUID
	Timestamp  Micros
	Seq        int64
	ReceivedAt Micros

	// Values holds the String, Integer and JSON fields but for Seq, with nil for those that are absent.
	// A string is held as [Escape] gives it, and any other value as compact JSON.
	Values [NumFields][]byte
	// Labels is the metadata, sorted by key.
	Labels []Label

	// Salt goes into the hash of the restricted Values. It is secret, and erased with them.
	Salt []byte
	// Seed, if it is set, gives Salt. The events of one request share it, and it is stored in place of their salts.
	Seed []byte
	// Session is a keyed hash of actor.context.session_id. It is set on the way into the store, and erased with the salt.
	Session []byte

	// Erased is the restricted fields whose values an erasure has destroyed.
	Erased Set
	// Commitment is set if and only if the event has been erased. It is the salted hash of the values
	// that it had, which is all that a proof needs of them.
	Commitment []byte
}

// A Label is one metadata entry. Both parts are escaped.
type Label struct{ Key, Value []byte }

// Label returns the metadata value for an escaped key, or nil.
func (e *Event) Label(key []byte) []byte {
	i, found := slices.BinarySearchFunc(e.Labels, key, func(l Label, key []byte) int { return bytes.Compare(l.Key, key) })
	if !found {
		return nil
	}
	return e.Labels[i].Value
}

// Present returns those of fields for which e has an entry in Values.
func (e *Event) Present(fields Set) Set {
	for f := range fields.Fields() {
		if e.Values[f] == nil {
			fields &^= f.Set()
		}
	}
	return fields
}

// Size returns the number of bytes in e's values and labels.
func (e *Event) Size() (size int) {
	for _, value := range &e.Values {
		size += len(value)
	}
	for _, label := range e.Labels {
		size += len(label.Key) + len(label.Value)
	}
	return size
}

// Weight returns the memory for a copy of e's values. Each label takes a place besides, however short it is.
func (e *Event) Weight() int { return e.Size() + 48*len(e.Labels) }

// Clone returns a copy of e that shares no memory with it.
func (e *Event) Clone() Event {
	c, buf := *e, make([]byte, 0, e.Size()+len(e.Salt)+len(e.Seed)+len(e.Session)+len(e.Commitment))
	own := func(value *[]byte) {
		if start := len(buf); *value != nil {
			buf = append(buf, *value...)
			*value = slices.Clip(buf[start:])
		}
	}
	for f := range c.Values {
		own(&c.Values[f])
	}
	c.Labels = slices.Clone(e.Labels)
	for i := range c.Labels {
		own(&c.Labels[i].Key)
		own(&c.Labels[i].Value)
	}
	own(&c.Salt)
	own(&c.Seed)
	own(&c.Session)
	own(&c.Commitment)
	return c
}

// SetWriter says who wrote some events: a key, and the site of the agent that they came through. Either may be empty.
func SetWriter(events []Event, keyID, site string) {
	for f, text := range map[Field]string{WriterKeyID: keyID, WriterSite: site} {
		if text == "" {
			continue
		}
		value := Escape(text)
		for i := range events {
			events[i].Values[f] = value
		}
	}
}

// Erase takes the restricted values out of e, and notes which it had.
func (e *Event) Erase() {
	for f := range e.Present(Restricted).Fields() {
		e.Values[f], e.Erased = nil, e.Erased|f.Set()
	}
}

// Escape returns what stands between the quotes in the canonical JSON spelling of s (RFC 8785). The
// result is valid UTF-8 and has no byte below 0x20. Invalid UTF-8 in s becomes U+FFFD.
func Escape(s string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, s)
	return quoted[1 : len(quoted)-1]
}
