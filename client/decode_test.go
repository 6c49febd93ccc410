package client

import (
	"bytes"
	stdjson "encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/auditapi/auditapi/internal/event"
)

const keysJSON = `"id":"01943c5e-7b2a-7c11-9a3e-5d1f0b6c8e21","timestamp":"2026-03-04T09:15:02.120001Z"`

// fullEvent has every field, in the order and spelling that Event marshals.
const fullEvent = `{` + keysJSON + `,"activity_id":"a\u0000\"é","activity_type":"b","activity_group":"c","activity_status":"d",` +
	`"activity_sequence":0,"outcome":"failure","error_code":"e",` +
	`"parent_flow":{"type":"f","group":"g","correlation_id":"h"},"target_flow":{"type":"i","group":"j","correlation_id":"k"},` +
	`"entity":{"type":"l","id":"m","before_value":{"z":1,"a":2,"z":3},"after_value":[1e100000,12345678901234567890123,-0,1.50]},` +
	`"actor":{"id":"n","id_type":"o","actor_type":"p","role":"q","name":"r","context":"\u00e9\/"},` +
	`"context":false,"metadata":{"a\nb":"","k":"v"},"raw":{},"seq":7,"received_at":"2026-03-04T09:15:03Z","writer":{"key_id":"s","site":"t"}}`

func decodeEvent(text []byte) (e Event, err error) {
	err = decodeAll(text, func(d *decoder) { d.event(&e) })
	return e, err
}

func TestEventKeepsItsTokens(t *testing.T) {
	marshalers := map[string]func(any) ([]byte, error){
		"encoding/json":      stdjson.Marshal,
		"go-json-experiment": func(v any) ([]byte, error) { return json.Marshal(v) },
	}
	unmarshalers := map[string]func([]byte, any) error{
		"encoding/json":      stdjson.Unmarshal,
		"go-json-experiment": func(data []byte, v any) error { return json.Unmarshal(data, v) },
	}
	for _, text := range []string{fullEvent, `{` + keysJSON + `,"seq":1}`} {
		var raw RawEvent
		e, err := decodeEvent([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		for name, marshal := range marshalers {
			var again Event
			if err := unmarshalers[name]([]byte(text), &again); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if diff := cmp.Diff(e, again); diff != "" {
				t.Errorf("%s and the walk's decoder differ:\n%s", name, diff)
			}
			if err := unmarshalers[name]([]byte(text), &raw); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			for _, v := range []any{e, &e, raw} {
				if got, err := marshal(map[string][]any{"k": {v}}); err != nil || string(got) != `{"k":[`+text+`]}` {
					t.Errorf("%s of %T = %s, %v\nwant %s", name, v, got, err, text)
				}
			}
		}
	}
}

// A field that joins the catalogue fails here until fullEvent has it, and then
// in TestEventKeepsItsTokens until Event and its decoder do.
func TestFullEventHasEveryField(t *testing.T) {
	var members map[string]stdjson.RawMessage
	if err := stdjson.Unmarshal([]byte(fullEvent), &members); err != nil {
		t.Fatal(err)
	}
	for field := range event.All.Fields() {
		parent := members
		if group := field.Group(); group != "" {
			parent = nil
			if err := stdjson.Unmarshal(members[group], &parent); err != nil {
				t.Fatal(err)
			}
		}
		if parent[field.Name()] == nil {
			t.Errorf("fullEvent lacks %s", field)
		}
	}
}

func TestDecodeRefusesWithoutQuoting(t *testing.T) {
	for _, members := range []string{
		``, `,"seq":null`, `,"seq":1.5`, `,"seq":"1"`, `,"seq":1,"id":"secret"`, `,"seq":1,"timestamp":"secret"`,
		`,"seq":1,"actor":"secret"`, `,"seq":1,"actor":{"name":["secret"]}`, `,"seq":1,"metadata":{"k":1}`,
		`,"seq":1,"raw":{"secret":tru}`, `,"seq":1,"outcome":"secret` + "\xff" + `"`, `,"seq":1}{`,
	} {
		_, err := decodeEvent([]byte(`{` + keysJSON + members + `}`))
		if err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: error = %v", members, err)
		}
	}
}

// Whatever the walk's decoder accepts, it reads as the JSON library does.
func FuzzDecodeEvent(f *testing.F) {
	f.Add([]byte(fullEvent))
	f.Add([]byte("{\r\n " + keysJSON + `, "s\u0065q" : 1, "newer":{"id":1}, "entity":null, "actor":{"newer":[]}, "outcome":null}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		before := bytes.Clone(text)
		var raw RawEvent
		e, err := decodeEvent(text)
		rawErr := raw.UnmarshalJSON(text)
		if !bytes.Equal(text, before) {
			t.Fatal("decoding changed its input")
		}
		if err != nil {
			return
		}
		if rawErr != nil || e.ID != raw.ID || bytes.ContainsAny(raw.JSON, "\r\n") || !stdjson.Valid(raw.JSON) {
			t.Fatalf("raw form = %s, %v", raw.JSON, rawErr)
		}
		var want Event
		// Strict, because the two may differ on a repeated key, and on a null, which no server sends.
		if json.Unmarshal(text, (*plainEvent)(&want)) == nil && !bytes.Contains(text, []byte("null")) && !reflect.DeepEqual(e, want) {
			t.Fatal(cmp.Diff(want, e))
		}
	})
}
