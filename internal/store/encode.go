package store

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/pack"
)

// An encoder writes events as rows in PostgreSQL's binary COPY format, and numbers new words as it goes.
type encoder struct {
	log     LogID
	months  map[int16]bool
	dict    *dictionary
	cloned  bool
	scratch []byte
}

var copySQL = "COPY events (" + wholeShape.whole + ", log, month, loose) FROM STDIN (FORMAT binary)"

const (
	copyHeader  = "PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	copyTrailer = "\xff\xff"
)

func (enc *encoder) appendRow(dst []byte, e *event.Event) []byte {
	be := binary.BigEndian
	kind := enc.intern(spellKind(enc.scratch[:0], e))
	if actor := e.Values[event.ActorID]; actor != nil {
		enc.number(classLabel, fieldKey(event.ActorID), actor) // for its tallies
	}

	dst = be.AppendUint16(dst, uint16(4+len(columns)+3))
	dst = be.AppendUint64(be.AppendUint32(dst, 8), uint64(e.Timestamp))
	dst = append(be.AppendUint32(dst, 16), e.ID[:]...)
	dst = be.AppendUint64(be.AppendUint32(dst, 8), uint64(e.Seq))
	dst = be.AppendUint32(be.AppendUint32(dst, 4), uint32(wordTerm(kind, event.OutcomeIndex(e.Values[event.Outcome]))))
	for i := range columns {
		dst = be.AppendUint32(dst, 0)
		start := len(dst)
		switch c := &columns[i]; c.role {
		case roleLookup:
			dst = pack.Append(dst, e.Values[c.field])
		case roleLabels:
			dst = enc.appendLabels(dst, e, kind == noWord)
		case roleBody:
			dst = enc.appendBody(dst, e)
		case roleSalt:
			dst = append(dst, e.Salt...)
		case roleSealed:
			dst = append(dst, e.Values[c.field]...)
		}
		be.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	dst = be.AppendUint32(be.AppendUint32(dst, 4), uint32(enc.log))
	dst = be.AppendUint16(be.AppendUint32(dst, 2), uint16(partitionOf(e, enc.months)))
	if at, ok := event.IDTime(e.ID); ok && at == e.Timestamp {
		return append(be.AppendUint32(dst, 1), 0)
	}
	return append(be.AppendUint32(dst, 1), 1)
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

// appendBody writes the milliseconds from timestamp to receipt, each of bodyFields packed behind its
// length, and the packed context.
func (enc *encoder) appendBody(dst []byte, e *event.Event) []byte {
	dst = binary.AppendVarint(dst, floor(e.ReceivedAt, millisecond)-floor(e.Timestamp, millisecond))
	for _, f := range bodyFields {
		enc.scratch = pack.Append(enc.scratch[:0], e.Values[f])
		dst = append(binary.AppendUvarint(dst, uint64(len(enc.scratch))), enc.scratch...)
	}
	return pack.Append(dst, e.Values[event.Context])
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

// A copyStream encodes rows as they are sent, so that the database works on some while we write the next.
type copyStream struct {
	enc     *encoder
	events  []newEvent
	started bool
	buf     []byte
	unread  []byte
}

func (c *copyStream) Read(p []byte) (int, error) {
	if len(c.unread) == 0 && len(c.events) > 0 {
		if c.buf = c.buf[:0]; !c.started {
			c.buf, c.started = append(c.buf, copyHeader...), true
		}
		for ; len(c.events) > 0 && len(c.buf) < len(p)/2; c.events = c.events[1:] {
			c.buf = c.enc.appendRow(c.buf, c.events[0].Event)
		}
		if len(c.events) == 0 {
			c.buf = append(c.buf, copyTrailer...)
		}
		c.unread = c.buf
	}
	n := copy(p, c.unread)
	if c.unread = c.unread[n:]; len(c.unread) == 0 && len(c.events) == 0 {
		return n, io.EOF
	}
	return n, nil
}
