package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func TestABadParameterIsNamed(t *testing.T) {
	f := start(t)
	f.add(f.events(3)...)

	for cause, queries := range map[string][]string{
		"colour":        {"colour=red", "colour"},
		"Limit":         {"Limit=5"},
		"limit":         {"limit=-1", "limit=ten", "limit=1.5", "limit=", "limit", "limit=1&limit=2", "limit=99999999999999999999"},
		"from":          {"from=", "from=soon", "from=2026-03-04T09:15:02", "from=2026-02-30", "from=-3y", "from=-99999999999999999d"},
		"to":            {"to=", "to=1700000000", "from=2026-03-05&to=2026-03-04", "to=today&to=yesterday"},
		"timezone":      {"timezone=Mars/Olympus", "timezone=", "timezone=Local", "timezone=%2B02:00"},
		"sort":          {"sort=id", "sort=-seq", "sort="},
		"as_of":         {"as_of=-1", "as_of=4", "as_of=head", "as_of="},
		"after_seq":     {"after_seq=1", "sort=timestamp&after_seq=1", "sort=seq&after_seq=-1", "sort=seq&after_seq=4", "sort=seq&after_seq=2&as_of=1"},
		"fingerprint":   {"fingerprint=" + f.step(over(""), 0).first.Fingerprint, "as_of=1&fingerprint=", "as_of=1&fingerprint=!"},
		"include_total": {"include_total=maybe", "include_total="},
		"retained_only": {"retained_only=maybe"},
		"fields":        {"fields=", "fields=colour", "fields=id,,seq", "fields=entity.colour", "fields=context.attempt"},
		"log":           {"log=other", "log="},
		"outcome":       {"outcome=great", "outcome=success,failure", "outcome="},
		"entity_id":     {"entity_id=", "entity_id=a&entity_id=", "entity_id=%ff", "entity_id=" + strings.Repeat("x", 1025)},
		"metadata":      {"metadata=x", "metadata.=x", "metadata.region="},
		"cursor":        {"cursor="},
		"%zz":           {"entity_id=%zz"},
		"":              {"entity_id=a;actor_id=b", "=x"},
	} {
		for _, query := range queries {
			f.refused(get("/v1/events?"+query), "invalid_parameter", cause)
		}
	}
	f.refused(get("/v1/events?cursor=nonsense"), "invalid_cursor", "cursor")

	id := f.log[0]["id"]
	for target, cause := range map[string]string{
		"not-an-id": "id", id + "?limit=1": "limit", id + "?fields=colour": "colour", id + "?log=other": "log", id + "?fields=": "fields",
	} {
		f.refused(get("/v1/events/"+target), "invalid_parameter", cause)
	}
	f.refused(post("/v1/events:batchGet?fields=raw", []byte(`{"ids":[]}`)), "invalid_parameter", "fields")
	f.refused(post("/v1/events?dry_run=true", encode(f.full())), "invalid_parameter", "dry_run")
}

func TestEachBadItemIsNamedByIndexAndField(t *testing.T) {
	f := start(t)
	const valid = `"timestamp":"2026-03-04T09:15:02Z","activity_type":"A"`
	cases := []struct{ field, members string }{
		{"timestamp", `"activity_type":"A"`},
		{"timestamp", `"activity_type":"A","timestamp":null`},
		{"timestamp", `"activity_type":"A","timestamp":1700000000`},
		{"timestamp", `"activity_type":"A","timestamp":"2026-03-04T09:15:02"`},
		{"timestamp", `"activity_type":"A","timestamp":"2026-03-04"`},
		{"timestamp", `"activity_type":"A","timestamp":"2026-02-30T09:15:02Z"`},
		{"activity_type", `"timestamp":"2026-03-04T09:15:02Z"`},
		{"activity_type", `"timestamp":"2026-03-04T09:15:02Z","activity_type":""`},
		{"activity_type", valid + `,"activity_type":"B"`},
		{"id", valid + `,"id":"42"`},
		{"id", valid + `,"id":""`},
		{"seq", valid + `,"seq":1`},
		{"received_at", valid + `,"received_at":"2026-03-04T09:15:02Z"`},
		{"colour", valid + `,"colour":"red"`},
		{"Outcome", valid + `,"Outcome":"success"`},
		{"actor.id", valid + `,"actor.id":"u-7"`},
		{"outcome", valid + `,"outcome":"great"`},
		{"activity_id", valid + `,"activity_id":40`},
		{"activity_sequence", valid + `,"activity_sequence":"4"`},
		{"activity_sequence", valid + `,"activity_sequence":4.5`},
		{"activity_sequence", valid + `,"activity_sequence":9223372036854775808`},
		{"entity", valid + `,"entity":"V-1"`},
		{"entity.colour", valid + `,"entity":{"colour":"red"}`},
		{"actor.name", valid + `,"actor":{"name":7}`},
		{"parent_flow.type", valid + `,"parent_flow":{"type":[]}`},
		{"metadata", valid + `,"metadata":["a"]`},
		{"metadata.attempt", valid + `,"metadata":{"attempt":2}`},
		{"metadata.a", valid + `,"metadata":{"a":"1","a":"2"}`},
	}

	// Good and bad items alternate in one request.
	var items []string
	for _, c := range cases {
		f.refused(post("/v1/events", []byte("{"+c.members+"}")), "invalid_body", c.field)
		items = append(items, "{"+valid+"}", "{"+c.members+"}")
	}
	for _, r := range []harness.Request{
		post("/v1/events", []byte("["+strings.Join(items, ",")+"]")), postLines([]byte(strings.Join(items, "\n"))),
	} {
		var got, want []string
		for _, e := range f.refused(r, "invalid_body", "").Errors {
			got = append(got, fmt.Sprint(e.Index, " ", e.Field))
		}
		for i, c := range cases {
			want = append(want, fmt.Sprint(2*i+1, " ", c.field))
		}
		if !sameSet(got, want) {
			t.Errorf("errors are\n%q, want\n%q", got, want)
		}
	}
	f.agreeOnAll()
}

func TestABodyThatCannotBeReadIsRefused(t *testing.T) {
	f := start(t)
	good := string(encode(f.plain(nil)))
	for _, body := range []string{
		"", " ", "null", "7", `"text"`, "[7]", "[null]", "[[" + good + "]]", "{", good[:len(good)-1], "[" + good, "[" + good + ",]",
		good + "x", "[" + good + "]" + good, strings.Replace(good, "PLAIN", "\xff", 1), strings.Replace(good, "PLAIN", `\ud800`, 1),
	} {
		f.refused(post("/v1/events", []byte(body)), "invalid_body", "")
	}
	f.refused(postLines([]byte(good+"\n"+good+"\nnot JSON\n")), "invalid_body", "line 3")

	cut := gzipped(post("/v1/events", []byte(good)))
	cut.Body = cut.Body[:len(cut.Body)-4]
	f.refused(cut, "invalid_body", "gzip")
	f.refused(withHeader(post("/v1/events", []byte(good)), "Content-Encoding", "gzip"), "invalid_body", "gzip")

	for _, r := range []harness.Request{post("/v1/events", []byte(good)), batchGetting([]string{})} {
		for _, mediaType := range []string{"text/plain", "application/x-www-form-urlencoded", "", "application/json; charset=utf-16"} {
			f.refused(withHeader(r, "Content-Type", mediaType), "unsupported_media_type", "Content-Type")
		}
		f.refused(withHeader(r, "Content-Encoding", "br"), "unsupported_media_type", "Content-Encoding")
	}
	f.agreeOnAll()
}

func TestABadBatchGetIsNamed(t *testing.T) {
	f := start(t)
	for body, cause := range map[string]string{
		``: "", `[]`: "", `{"ids":[]} {}`: "", `{}`: "ids", `{"ids":null}`: "ids", `{"ids":"x"}`: "ids", `{"ids":["42"]}`: "ids",
		`{"ids":[null]}`: "ids", `{"ids":[],"ids":[]}`: "ids", `{"ids":[],"colour":1}`: "colour",
		`{"ids":[],"fields":["colour"]}`: "colour", `{"ids":[],"fields":"raw"}`: "fields", `{"ids":[],"fields":[""]}`: "fields",
	} {
		f.refused(post("/v1/events:batchGet", []byte(body)), "invalid_body", cause)
	}
}

func TestAnEventCannotBeChangedOrDeleted(t *testing.T) {
	f := start(t)
	f.add(f.full())
	for _, method := range []string{http.MethodPut, http.MethodPatch, http.MethodDelete} {
		for _, target := range []string{"/v1/events", "/v1/events/" + f.log[0]["id"]} {
			res := f.Do(harness.Request{Method: method, Target: target, Body: []byte("{}")})
			if p := decode[problem](t, res.Body); p.Status != http.StatusMethodNotAllowed {
				t.Errorf("%s %s: %v", method, target, res)
			}
		}
	}
	f.refused(get("/v1/event"), "not_found", "path")
	f.agreeOnAll()
}
