package store

import (
	"bytes"
	"encoding/binary"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/pack"
)

// The body column holds what no filter matches: the milliseconds from timestamp to receipt, each of
// bodyFields, and the pieces of the context. A piece is the number of a member's name, or noWord, and the
// text up to the next numbered name. Texts are packed, and stand behind their lengths.

var bodyFields = [...]event.Field{event.ActivityID, event.ActivitySequence}

// maxSplitContext is the size above which a context is one piece, and is left for PostgreSQL to compress.
const maxSplitContext = 1024

func (enc *encoder) appendBody(dst []byte, e *event.Event) []byte {
	dst = binary.AppendVarint(dst, floor(e.ReceivedAt, millisecond)-floor(e.Timestamp, millisecond))
	for _, f := range bodyFields {
		dst = enc.appendText(dst, e.Values[f])
	}
	context, name, from := e.Values[event.Context], int32(noWord), 0
	appendPiece := func(end int) {
		if name != noWord || end > from {
			dst = enc.appendText(binary.AppendUvarint(dst, uint64(name)), context[from:end])
		}
	}
	// What only looks like a name, inside a string, does no harm: the pieces still make up the text.
	for at := 0; len(context) <= maxSplitContext; {
		length := bytes.Index(context[at:], []byte(`":`))
		if length < 0 {
			break
		}
		start, end := at+bytes.LastIndexByte(context[at:at+length], '"')-1, at+length+len(`":`)
		if start >= at {
			if next := enc.intern(spell(enc.scratch[:0], className, context[start:end])); next != noWord {
				appendPiece(start)
				name, from = next, end
			}
		}
		at = end
	}
	appendPiece(len(context))
	return dst
}

func (enc *encoder) appendText(dst, text []byte) []byte {
	enc.scratch = pack.Append(enc.scratch[:0], text)
	return append(binary.AppendUvarint(dst, uint64(len(enc.scratch))), enc.scratch...)
}

// readBody is the inverse of appendBody, and reports whether body was well formed.
func (dec *decoder) readBody(e *event.Event, body []byte) (ok bool) {
	delay, n := binary.Varint(body)
	if n <= 0 {
		return false
	}
	e.ReceivedAt, body = nth(floor(e.Timestamp, millisecond)+delay, millisecond).from, body[n:]
	for _, f := range bodyFields {
		if e.Values[f], body, ok = dec.readText(body); !ok {
			return false
		}
	}
	e.Values[event.Context], dec.context = nil, dec.context[:0]
	for len(body) > 0 {
		number, n := binary.Uvarint(body)
		name := dec.dict.word(int32(number), className)
		var text []byte
		if text, body, ok = dec.readText(body[max(n, 0):]); !ok || name == nil && number != noWord {
			return false
		}
		if name != nil {
			dec.context = append(dec.context, name[0]...)
		}
		dec.context = append(dec.context, text...)
		e.Values[event.Context] = dec.context
	}
	return true
}

func (dec *decoder) readText(body []byte) (text, rest []byte, ok bool) {
	size, n := binary.Uvarint(body)
	if n <= 0 || size > uint64(len(body)-n) {
		return nil, nil, false
	}
	return pack.Unpack(&dec.scratch, body[n:][:size]), body[n:][size:], true
}
