package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
)

// lenient allows the repeated keys that an event's free-form values may have.
var lenient = jsontext.AllowDuplicateNames(true)

// parseEvent returns an event with its time cut to the microsecond, as every contender is to store it.
func parseEvent(line []byte) (*client.Event, error) {
	r := new(client.Event)
	if err := json.Unmarshal(line, r, lenient); err != nil {
		return nil, fmt.Errorf("parse an event: %w", err)
	}
	if r.ID == uuid.Nil || r.Timestamp.IsZero() {
		return nil, errors.New("every event needs an id and a timestamp, by which answers are compared")
	}
	r.Timestamp = r.Timestamp.Truncate(time.Microsecond)
	return r, nil
}

// maxSampledBytes bounds the free JSON that a sampled event keeps.
const maxSampledBytes = 4 << 10

// parseSampled returns what a query might ask of an event, with the outcome that auditapi gives it.
func parseSampled(line []byte) (*client.Event, error) {
	r, err := parseEvent(line)
	if err != nil {
		return nil, err
	}
	parsed, err := event.ParseBatch(line)
	if err != nil {
		return nil, err
	}
	r.Outcome = string(parsed[0].Values[event.Outcome])
	if r.Raw, r.Entity.BeforeValue = nil, nil; len(r.Context)+len(r.Entity.AfterValue) > maxSampledBytes {
		r.Context, r.Entity.AfterValue = nil, nil
	}
	return r, nil
}

func sessionOf(e *client.Event) string { return gjson.GetBytes(e.Actor.Context, "session_id").Str }
