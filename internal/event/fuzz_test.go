package event_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/event"
)

// decoded is an event as encoding/json reads it.
type decoded struct {
	Timestamp    time.Time          `json:"timestamp"`
	ActivityType string             `json:"activity_type"`
	ErrorCode    *string            `json:"error_code"`
	Sequence     *int64             `json:"activity_sequence"`
	Context      any                `json:"context"`
	Raw          any                `json:"raw"`
	Metadata     map[string]*string `json:"metadata"`
	Entity       struct {
		ID    *string `json:"id"`
		After any     `json:"after_value"`
	} `json:"entity"`
}

func decode(text []byte) (d decoded, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&d)
	labels := map[string]*string{}
	for key, value := range d.Metadata {
		if value != nil {
			labels[key] = value
		}
	}
	d.Timestamp, d.Metadata = time.UnixMicro(d.Timestamp.UnixMicro()), labels
	return d, err
}

// To another decoder, an event that is accepted says the same before and after.
func FuzzEventAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		full, start + `,"error_code":"\u0041\/\u0000\ud83d\ude00","activity_sequence":-0,"metadata":{"a":null,"\n":""}}`,
		start + `,"context":{"a":1e400,"a":[-0.10, "\u2028"]},"entity":{"id":"","after_value":null}}`,
		`{"activity_type":"A","timestamp":"1969-12-31T23:59:59.9999999-00:30"}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		events, err := event.ParseBatch(body)
		if err != nil || len(events) != 1 || bytes.TrimSpace(body)[0] != '{' {
			return
		}
		want, err := decode(body)
		if !json.Valid(body) {
			t.Fatalf("accepted, though it is not JSON: %v", err)
		} else if err != nil { // a leap second or a lower-case T, which RFC 3339 allows and package time does not
			return
		}
		text := events[0].AppendSent(nil)
		if got, err := decode(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("came back as %s, %v", text, err)
		}
	})
}

// Whatever is wrong in or after a restricted value, the refusal does not quote it.
func FuzzRefusalsQuoteNoRestrictedValue(f *testing.F) {
	for _, seed := range [][2]string{
		{`"`, `"}`}, {`"`, "\xff\"}}"}, {`{"`, `":1,}}}`}, {`{"`, `":"\ud800"}}}`}, {``, `}`}, {`["`, `"]}}`}, {`"`, `\x"}`},
		{`{"session_id":{"`, `":1}}}}`}, {`{"`, `":` + strings.Repeat("[", 200)},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		const value = "classified"
		if strings.Contains(before+after, value) || endsAValue(before) {
			return
		}
		for _, field := range []string{`"raw":`, `"actor":{"name":`, `"actor":{"context":`, `"entity":{"before_value":`, `"entity":{"after_value":`} {
			if _, err := event.ParseBatch([]byte(start + "," + field + before + value + after)); err != nil && strings.Contains(err.Error(), value) {
				t.Errorf("in %s: %v", field, err)
			}
		}
	})
}

// endsAValue reports whether text begins with a whole JSON value, so that what follows is no part of it.
func endsAValue(text string) bool {
	return json.NewDecoder(strings.NewReader(text)).Decode(new(json.RawMessage)) == nil
}
