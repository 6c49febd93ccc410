package store

import (
	"bytes"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/pack"
)

// An encoder turns events into rows, and numbers new words as it goes.
type encoder struct {
	months  map[int16]bool
	dict    *dictionary
	cloned  bool
	scratch []byte
	arena   []byte // holds the values of the rows
}

// A newRow is what the table holds of an event, besides its keys.
type newRow struct {
	kind   term
	month  int16
	loose  bool
	values [len(columns)][]byte
}

func (enc *encoder) encode(e *event.Event, r *newRow) {
	kind := enc.intern(spellKind(enc.scratch[:0], e))
	if actor := e.Values[event.ActorID]; actor != nil {
		enc.number(classLabel, fieldKey(event.ActorID), actor) // for its tallies
	}
	at, timed := event.IDTime(e.ID)
	r.kind, r.month, r.loose = wordTerm(kind, event.OutcomeIndex(e.Values[event.Outcome])), partitionOf(e, enc.months), !timed || at != e.Timestamp
	for i := range columns {
		start := len(enc.arena)
		switch c := &columns[i]; c.role {
		case roleLookup:
			enc.arena = pack.Append(enc.arena, e.Values[c.field])
		case roleSession:
			enc.arena = pack.Append(enc.arena, e.Session)
		case roleLabels:
			enc.arena = enc.appendLabels(enc.arena, e, kind == noWord)
		case roleBody:
			enc.arena = enc.appendBody(enc.arena, e)
		case roleSalt:
			enc.arena = append(enc.arena, e.Salt...)
		case roleSealed:
			enc.arena = append(enc.arena, e.Values[c.field]...)
		}
		r.values[i] = enc.arena[start:]
	}
}

func spellKind(dst []byte, e *event.Event) []byte {
	var parts [len(kindFields)][]byte
	for i, f := range kindFields {
		parts[i] = e.Values[f]
	}
	return spell(dst, classKind, parts[:]...)
}

func (enc *encoder) appendLabels(dst []byte, e *event.Event, withKind bool) []byte {
	start := len(dst)
	if withKind {
		for f := range e.Present(kindSet).Fields() {
			dst = appendLabel(dst, enc.number, fieldKey(f), e.Values[f])
		}
	}
	for _, label := range e.Labels {
		dst = appendLabel(dst, enc.number, label.Key, label.Value)
	}
	if len(dst) == start {
		return dst
	}
	return append(dst, fence)
}

// number is the writer's numberer.
func (enc *encoder) number(class byte, key, value []byte) int32 {
	if class == classKey {
		return enc.intern(spell(enc.scratch[:0], class, key))
	}
	return enc.intern(spell(enc.scratch[:0], class, key, value))
}

// intern returns the number of a word, which it adds if there is room.
func (enc *encoder) intern(text []byte) int32 {
	enc.scratch = text
	if number, ok := enc.dict.numbers[string(text)]; ok || !enc.dict.admits(text) {
		return number
	}
	if !enc.cloned {
		enc.dict, enc.cloned = enc.dict.clone(), true
	}
	return enc.dict.add(bytes.Clone(text))
}
