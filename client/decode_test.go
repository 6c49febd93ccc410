package client

import (
	"bytes"
	stdjson "encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
)

const keysJSON = `"id":"01943c5e-7b2a-7c11-9a3e-5d1f0b6c8e21","timestamp":"2026-03-04T09:15:02.120001Z"`

// fullEvent has every field, in the order and spelling that Event marshals.
const fullEvent = `{` + keysJSON + `,"activity_id":"a\u0000\"é","activity_type":"b","activity_group":"c","activity_status":"d",` +
	`"activity_sequence":0,"outcome":"failure","error_code":"e",` +
	`"parent_flow":{"type":"f","group":"g","correlation_id":"h"},"target_flow":{"type":"i","group":"j","correlation_id":"k"},` +
	`"entity":{"type":"l","id":"m","before_value":{"z":1,"a":2,"z":3},"after_value":[1e100000,12345678901234567890123,-0,1.50]},` +
	`"actor":{"id":"n","id_type":"o","actor_type":"p","role":"q","name":"r","context":"\u00e9\/"},` +
	`"context":false,"metadata":{"a\nb":"","k":"v"},"raw":{},"seq":7,"received_at":"2026-03-04T09:15:03Z"}`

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

// typicalPage is a full page of events with the standard fields, of about 770 bytes each.
func typicalPage() []byte {
	page := []byte(`{"next_cursor":"c","total_in_scope":1000000,"as_of":1000000,"fingerprint":"f","items":[`)
	for i := range keyset.MaxLimit {
		page = fmt.Appendf(page, `{"id":"01a05a43-fc00-7eea-9416-%012x","timestamp":"2026-09-01T00:00:00.%06dZ","activity_id":"30",`+
			`"activity_type":"ORDER_CHECKED","activity_group":"Checkout","activity_status":"SUCCESS","activity_sequence":3,"outcome":"success",`+
			`"parent_flow":{"type":"PURCHASE","group":"Storefront","correlation_id":"5b1c9e70-11aa-4c3d-8e2f-%012x"},`+
			`"target_flow":{"type":"PAYMENT","group":"Checkout","correlation_id":"%08x-PAYMENT"},"entity":{"type":"Order","id":"ORD-%013d"},`+
			`"actor":{"id":"user-%d","id_type":"USER","actor_type":"CUSTOMER","role":"BUYER"},"context":{"duration_ms":%d},`+
			`"metadata":{"environment":"production","region":"eu-west-1","shop_id":"shop-12","till_id":"till-340","trace_id":"%032x"},`+
			`"seq":%d,"received_at":"2026-09-01T00:00:01.481000Z"},`, i, i, i, i, i, i, i, i, i+1)
	}
	return append(page[:len(page)-1], "]}"...)
}

func BenchmarkDecode(b *testing.B) {
	b.Run("Event", func(b *testing.B) { benchmarkDecode(b, typedForm) })
	b.Run("RawEvent", func(b *testing.B) { benchmarkDecode(b, rawForm) })
	b.Run("reflection", func(b *testing.B) {
		benchmarkPages(b, func(body []byte) error { return json.Unmarshal(body, new(Page[plainEvent]), verbatim) })
	})
}

func benchmarkDecode[T any](b *testing.B, form eventForm[T]) {
	l := list[T]{decode: form.decode}
	benchmarkPages(b, func(body []byte) error {
		return decodeAll(body, func(d *decoder) { l.envelope(d, keyset.MaxLimit, nil) })
	})
}

func benchmarkPages(b *testing.B, decode func([]byte) error) {
	body := typicalPage()
	b.SetBytes(int64(len(body)))
	b.ReportAllocs()
	for b.Loop() {
		if err := decode(body); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*keyset.MaxLimit), "ns/event")
}
