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
	p := newParser(body)
	inArray := p.dec.PeekKind() == '['
	if inArray {
		p.skipToken()
	}
	events := make([]Event, 0, min(len(body)/512+1, MaxBatchEvents))
	var faults []problem.Item
	for p.more() {
		index, start := len(events), p.nextOffset()
		if index == MaxBatchEvents {
			return nil, problem.New(problem.TooLarge, "the request has more than %d events; send them in smaller batches", MaxBatchEvents)
		}
		events = slices.Grow(events, 1)[:index+1]
		fault := p.event(&events[index])
		if p.err != nil {
			return nil, p.syntaxError(index)
		}
		if !events[index].fits(body[start:p.offset()]) {
			return nil, problem.OfItems(problem.TooLarge, []problem.Item{{Index: index, Detail: "the event is larger than 1 MiB"}})
		}
		if fault != nil {
			fault.Index = index
			faults = append(faults, *fault)
		}
	}
	if inArray {
		p.skipToken()
	}
	if p.err != nil {
		return nil, p.syntaxError(len(events))
	}
	if _, p.err = p.dec.ReadToken(); !errors.Is(p.err, io.EOF) {
		return nil, p.syntaxError(len(events))
	}
	if len(events) == 0 && !inArray {
		return nil, problem.New(problem.InvalidBody, "the body is empty; send an event, an array of events, or NDJSON")
	}
	if err := problem.OfItems(problem.InvalidBody, faults); err != nil {
		return nil, err
	}
	return events, nil
}

// syntaxError describes p.err by position alone, as the decoder's own message may quote a restricted value.
func (p *parser) syntaxError(index int) error {
	at, cause := p.offset(), "is not valid JSON"
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](p.err); ok {
		at = min(int(syntax.ByteOffset), len(p.body))
	}
	switch r, size := utf8.DecodeRune(p.body[at:]); {
	case p.err == nil:
		cause = "goes on after its array"
	case errors.Is(p.err, io.ErrUnexpectedEOF):
		cause = "ends in the middle of a JSON value"
	case r == utf8.RuneError && size == 1:
		cause = "is not valid UTF-8"
	case r == '\\':
		cause = "has an invalid escape or half a surrogate pair"
	case r == '[' || r == '{':
		cause = "is not valid JSON, or has too great a depth,"
	}
	line := bytes.Count(p.body[:at], []byte("\n")) + 1
	column := at - bytes.LastIndexByte(p.body[:at], '\n')
	detail := fmt.Sprintf("the body %s at line %d, column %d", cause, line, column)
	return problem.OfItems(problem.InvalidBody, []problem.Item{{Index: index, Detail: detail}})
}
