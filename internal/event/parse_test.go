package event_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

const (
	id    = `"id":"01943c5e-7b2a-7c11-9a3e-5d1f0b6c8e21"`
	stamp = `"timestamp":"2026-03-04T09:15:02.120000Z"`
	start = `{` + id + `,` + stamp + `,"activity_type":"A"`
	full  = `{` + id + `,` + stamp + `,"activity_id":"40","activity_type":"PRICE_FETCHED","activity_group":"Inventory",` +
		`"activity_status":"FAILURE","activity_sequence":4,"outcome":"failure","error_code":"TIMEOUT",` +
		`"parent_flow":{"type":"FEED_SYNC","group":"Ingestion","correlation_id":"txn-81"},` +
		`"target_flow":{"type":"PRICING","group":"Enrichment","correlation_id":"price-17"},` +
		`"entity":{"type":"Vehicle","id":"V-1042","before_value":{"price":100},"after_value":{"price":90}},` +
		`"actor":{"id":"u-7","id_type":"USER","actor_type":"DEALER","role":"EDITOR","name":"Dealer 7","context":{"ip":"192.0.2.1"}},` +
		`"context":{"attempt":2},"metadata":{"environment":"prod","partner_id":"p-2"},"raw":[1]}`
)

func parseOne(t *testing.T, text string) *event.Event {
	t.Helper()
	events, err := event.ParseBatch([]byte(text))
	if err != nil || len(events) != 1 {
		t.Fatalf("ParseBatch(%s) = %d events, %v", text, len(events), err)
	}
	return &events[0]
}

func TestEventsAreWrittenInOneSpelling(t *testing.T) {
	const plain = start + `,"outcome":"unknown"`
	for in, want := range map[string]string{
		full: full,
		start + `,"entity":null,"actor":{"id":null},"context":null,"metadata":{"a":null},"seq":null}`: plain + `}`,
		start + `,"entity":{"id":""},"metadata":{"b":"","a":"1"}}`:                                    plain + `,"entity":{"id":""},"metadata":{"a":"1","b":""}}`,
		start + `,"error_code":"\u0041\/\u0000\u000a\ud83d\ude00"}`:                                   plain + `,"error_code":"A/\u0000\n😀"}`,
		start + `,"\u0063ontext": { "b" : 1e400, "a":"\u0041 b", "a":-0.10 }}`:                        plain + `,"context":{"b":1e400,"a":"\u0041 b","a":-0.10}}`,
		start + `,"activity_status":"Timed_Out","activity_sequence":-0}`:                              start + `,"activity_status":"Timed_Out","activity_sequence":0,"outcome":"failure"}`,
		start + `,"activity_status":"OK","outcome":"pending"}`:                                        start + `,"activity_status":"OK","outcome":"pending"}`,
		"\ufeff[" + start + "}]\r\n":                                                                  plain + `}`,
	} {
		if got := string(parseOne(t, in).AppendSent(nil)); got != want {
			t.Errorf("%s\n got %s\nwant %s", in, got, want)
		}
	}
}

func TestTimesAreTruncated(t *testing.T) {
	for in, want := range map[string]string{
		"2026-03-04T10:15:02.9999999+01:00": "2026-03-04T09:15:02.999999Z",
		"1969-12-31T23:59:59.9999999Z":      "1969-12-31T23:59:59.999999Z",
		"0000-01-01T00:00:00.000001Z":       "0000-01-01T00:00:00.000001Z",
		"9999-12-31T23:59:59Z":              "9999-12-31T23:59:59.000000Z",
		"2026-03-04t09:15:02z":              "2026-03-04T09:15:02.000000Z",
		"2016-12-31T23:59:60.5Z":            "2016-12-31T23:59:59.999999Z",
	} {
		if got, err := event.ParseTime([]byte(in)); err != nil || got.String() != want {
			t.Errorf("ParseTime(%s) = %v, %v; want %s", in, got, err, want)
		}
	}
	for _, in := range []string{"2026-03-04T09:15:02", "2026-03-04", "2026-02-30T00:00:00Z", "9999-12-31T23:00:00-01:00", "2026-03-04T09:15:61Z", "",
		"2026-03-04T9:15:02Z", "2026-03-04T09:15:02,5Z", "2026-03-04T09:15:02+24:00", "2026-03-04T09:15:02+01:60"} {
		if got, err := event.ParseTime([]byte(in)); err == nil {
			t.Errorf("ParseTime(%s) = %v, want an error", in, got)
		}
	}
}

func TestFaultsNameTheirItemAndField(t *testing.T) {
	deep := strings.Repeat("[", event.MaxDepth+1) + strings.Repeat("]", event.MaxDepth+1)
	for in, field := range map[string]string{
		`7`:                                     "",
		`{"activity_type":"A"}`:                 "timestamp",
		`{` + stamp + `,"activity_type":""}`:    "activity_type",
		`{"id":7,` + stamp + `}`:                "id",
		start + `,"Context":1}`:                 "Context",
		start + `,"entity":{"name":"x"}}`:       "entity.name",
		start + `,"entity":"x"}`:                "entity",
		start + `,"activity_type":"A"}`:         "activity_type",
		start + `,"activity_sequence":1.5}`:     "activity_sequence",
		start + `,"outcome":"Success"}`:         "outcome",
		start + `,"seq":1}`:                     "seq",
		start + `,"metadata":{"a":1}}`:          "metadata.a",
		start + `,"metadata":{"":"x"}}`:         "metadata",
		start + `,"metadata":{"a":"","a":"x"}}`: "metadata.a",
		start + `,"raw":` + deep + `}`:          "raw",
		start + `,"actor":{"id":"` + strings.Repeat("é", 513) + `"}}`: "actor.id",
	} {
		_, err := event.ParseBatch([]byte(full + "\n" + in + "\n" + full + in))
		p, _ := errors.AsType[*problem.Error](err)
		if p == nil || p.Code != problem.InvalidBody || len(p.Items) != 2 || p.Items[0].Index != 1 || p.Items[1].Index != 3 || p.Items[0].Field != field {
			t.Errorf("%.100s: got %#v, want faults at 1 and 3 in %q", in, err, field)
		}
	}
}

func TestSyntaxErrorsQuoteNothing(t *testing.T) {
	for in, want := range map[string]string{
		start + `,"raw":{"private":tru}}`:      "not valid JSON at line 2",
		start + `,"raw":{"private":"\ud800"}}`: "surrogate",
		start + `,"raw":{"private":"` + "\xff": "UTF-8",
		start + `,"raw":{"private":`:           "ends in the middle",
		`}`:                                    "not valid JSON",
	} {
		_, err := event.ParseBatch([]byte(full + "\n" + in))
		if problem.CodeOf(err) != problem.InvalidBody || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "private") {
			t.Errorf("%s: got %v, want %q", in, err, want)
		}
	}
}

func TestProjection(t *testing.T) {
	e := parseOne(t, full)
	e.Seq = 9
	for names, want := range map[string]string{
		"id":                           ``,
		"entity":                       `,"entity":{"type":"Vehicle","id":"V-1042"}`,
		"actor.name,entity.id":         `,"entity":{"id":"V-1042"},"actor":{"name":"Dealer 7"}`,
		"metadata.partner_id,actor.id": `,"actor":{"id":"u-7"},"metadata":{"partner_id":"p-2"}`,
		"metadata.none":                ``,
		"metadata.none,metadata":       `,"metadata":{"environment":"prod","partner_id":"p-2"}`,
	} {
		p, err := event.ParseProjection(strings.Split(names, ","))
		want = `{` + id + `,` + stamp + want + `,"seq":9}`
		if got := string(e.AppendJSON(nil, p)); err != nil || got != want {
			t.Errorf("fields=%s: %v\n got %s\nwant %s", names, err, got, want)
		}
	}
}

func TestNewIDHoldsTheTimestamp(t *testing.T) {
	at := time.Date(2026, 3, 4, 9, 15, 2, 120_000_000, time.UTC)
	if got, ok := event.IDTime(event.NewID(at)); !ok || got != event.MicrosOf(at) {
		t.Errorf("IDTime = %v, %v; want %v", got, ok, at)
	}
}

// Whatever is accepted is written as JSON that is accepted in turn, and means the same.
func FuzzParseBatch(f *testing.F) {
	for _, seed := range []string{full, "[" + full + "," + full + "]", start + `,"metadata":{"\u0000":"\""}}`, start + `,"raw": [ {} ]}`, `[{]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		events, err := event.ParseBatch(body)
		if err != nil && problem.CodeOf(err) == "" {
			t.Fatalf("%v is not a problem", err)
		}
		for _, e := range events {
			first := string(e.AppendSent(nil))
			if second := string(parseOne(t, first).AppendSent(nil)); second != first {
				t.Errorf("%s came back as %s", first, second)
			}
		}
	})
}

func BenchmarkParseBatch(b *testing.B) {
	body := []byte(strings.Repeat(full+"\n", 1000))
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		if _, err := event.ParseBatch(body); err != nil {
			b.Fatal(err)
		}
	}
}
