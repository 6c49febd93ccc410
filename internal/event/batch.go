package event

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/auditapi/auditapi/internal/problem"
)

// ParseBatch reads one event, an array of events, or a sequence of them such as NDJSON. Events without
// an id get one. They refer to body, which must not change while they are in use.
//
// The error is a *problem.Error. It names every invalid event, and quotes no value.
func ParseBatch(body []byte) ([]Event, error) {
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	p := &parser{scanner: scanner{body: body}}
	inArray, room := p.take('['), min(len(body)/512+1, MaxBatchEvents)
	if lines := bytes.Count(body, []byte("\n")) + 1; !inArray {
		room = min(room, lines)
	}
	events := make([]Event, 0, room)
	var faults []problem.Item
	for inArray && p.more(len(events) == 0, ']') || !inArray && !p.ended() {
		p.peek()
		index, start := len(events), p.at
		if index == MaxBatchEvents {
			return nil, problem.New(problem.TooLarge, "the request has more than %d events; send them in smaller batches", MaxBatchEvents)
		}
		events = slices.Grow(events, 1)[:index+1]
		fault := p.event(&events[index])
		if p.failed {
			return nil, syntaxError(body, index)
		}
		if !events[index].fits(body[start:p.at]) {
			return nil, problem.OfItems(problem.TooLarge, []problem.Item{{Index: index, Detail: "the event is larger than 1 MiB"}})
		}
		if fault != nil {
			fault.Index = index
			faults = append(faults, *fault)
		}
	}
	if p.failed || !p.ended() {
		return nil, syntaxError(body, len(events))
	}
	if len(events) == 0 && !inArray {
		return nil, problem.New(problem.InvalidBody, "the body is empty; send an event, an array of events, or NDJSON")
	}
	if err := problem.OfItems(problem.InvalidBody, faults); err != nil {
		return nil, err
	}
	return events, nil
}

// syntaxError has a decoder find the fault in a body. It describes that by position alone, as the decoder's own
// message may quote a restricted value.
func syntaxError(body []byte, index int) error {
	dec := jsontext.NewDecoder(bytes.NewBuffer(body), freeJSON)
	inArray, err := dec.PeekKind() == '[', dec.SkipValue()
	for err == nil && !inArray {
		err = dec.SkipValue()
	}
	if err == nil {
		_, err = dec.ReadToken()
	}
	at, cause := int(dec.InputOffset()), "is not valid JSON"
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		at = min(int(syntax.ByteOffset), len(body))
	}
	switch r, size := utf8.DecodeRune(body[at:]); {
	case err == nil:
		cause = "goes on after its array"
	case errors.Is(err, io.ErrUnexpectedEOF):
		cause = "ends in the middle of a JSON value"
	case r == utf8.RuneError && size == 1:
		cause = "is not valid UTF-8"
	case r == '\\':
		cause = "has an invalid escape or half a surrogate pair"
	case r == '[' || r == '{':
		cause = "is not valid JSON, or has too great a depth,"
	}
	line := bytes.Count(body[:at], []byte("\n")) + 1
	column := at - bytes.LastIndexByte(body[:at], '\n')
	detail := fmt.Sprintf("the body %s at line %d, column %d", cause, line, column)
	return problem.OfItems(problem.InvalidBody, []problem.Item{{Index: index, Detail: detail}})
}
