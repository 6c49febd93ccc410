package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func (f *fixture) eventOfSize(bytes int) event {
	return f.plain(event{"context": `"` + strings.Repeat("x", bytes) + `"`})
}

func TestEachFormatCarriesEveryEventWithinItsLimits(t *testing.T) {
	f := startSending(t)
	f.add(f.events(1200)...)
	f.add(f.plain(event{"timestamp": stamp(time.Now()), "activity_type": "a \"b\"\n\\ é", "context": `{"n":12345678901234567890.10,"s":"\\\"\u0000"}`}),
		f.plain(event{"timestamp": "1969-07-20T20:17:40.000000Z"}))
	for range 16 { // more than one turn takes
		f.add(f.eventOfSize(300 << 10))
	}
	want, collectors := f.all("sort=seq"), map[string]*collector{}
	for format := range providers {
		collectors[format] = f.stream(format, map[string]any{"batch": 1000})
	}
	few := f.stream("otlp", map[string]any{"batch": 7, "fields": []string{"actor.id"}, "scope": map[string]string{"filter": `activity_type = "r*"`}})
	for format, c := range collectors {
		if w := f.caughtUp(c.receiver); w.Deliveries["delivered"] != len(want) {
			t.Errorf("%s: the webhook is %+v", format, w)
		}
		c.has(t, format, want)
		for _, r := range c.all() {
			if r.events == 0 || r.events > 1000 || len(r.body) > 1_000_000 || !r.signedBy(c.Secret) || len(c.all()) > 12 {
				t.Errorf("%s: one of %d requests has %d events in %d bytes, or is not signed", format, len(c.all()), r.events, len(r.body))
			}
		}
	}
	f.caughtUp(few.receiver)
	few.has(t, "a part of the log", f.all("sort=seq&activity_type=red&fields=actor.id"))
	if n := len(few.events()); len(few.all()) != (n+6)/7 {
		t.Errorf("%d events came in %d requests", n, len(few.all()))
	}
	if seen := string(dump(t, f.site)) + f.server.Output() + string(f.Get("/v1/webhooks").Body) + string(f.Get("/v1/events?log=system").Body); strings.Contains(seen, collectorToken) {
		t.Error("a header's value can be read")
	}
}

func TestOnlyTheEventsAtFaultAreParked(t *testing.T) {
	f := startSending(t, "--webhook-retry", "1ms")
	events := f.plainEvents(40)
	events[12]["activity_type"], events[39]["activity_type"] = "POISON", "POISON"
	f.add(events...)
	want := f.all("sort=seq&activity_type=PLAIN")
	for format, parked := range map[string]string{
		"standard": "[13,40] [2,2]", "ndjson": "[13,40] [2,2]", "splunk": "[13,40] [1,1]", "datadog": "[13,40] [1,1]",
		"otlp": "[1,21] [1,1]", // it does not say which, and must not be sent them again
	} {
		c := f.stream(format, map[string]any{"batch": 20})
		w := f.caughtUp(c.receiver)
		c.has(t, format, want)
		page := gjson.ParseBytes(f.Get(c.path + "/deliveries?state=parked").Body)
		if got := page.Get("items.#.seq").Raw + " " + page.Get("items.#.attempts").Raw; got != parked || w.Deliveries["parked"]+w.Deliveries["delivered"] != 40 {
			t.Errorf("%s: %+v has parked %s", format, w, page.Raw)
		}
		if n := call[map[string]int](f.caller, post(c.path+"/deliveries:discard", nil))["count"]; n != w.Deliveries["parked"] {
			t.Errorf("%s: %d were discarded of %+v", format, n, w)
		}
	}
}

func TestAnEventThatDatadogWouldCutIsParked(t *testing.T) {
	f := startSending(t)
	f.add(f.plain(nil), f.eventOfSize(1_010_000), f.plain(nil))
	c := f.stream("datadog", nil)
	if w := f.caughtUp(c.receiver); w.Deliveries["parked"] != 1 || len(c.events()) != 2 || !strings.Contains(w.LastError, "fewer fields") {
		t.Errorf("the webhook is %+v", w)
	}
	call[any](f.caller, patch(c.path, `{"fields":["outcome"]}`))
	call[any](f.caller, post(c.path+"/deliveries/2:retry", nil))
	if f.caughtUp(c.receiver); len(c.events()) != 3 {
		t.Errorf("with fewer fields, %d events came", len(c.events()))
	}
}

func TestAWebhookIsEditedPausedAndGivenANewSecretWithoutAGap(t *testing.T) {
	f := startSending(t, "--webhook-retry", "1h")
	c := f.stream("splunk", map[string]any{"headers": map[string]string{"Authorization": "Splunk wrong"}})
	more := func() {
		f.add(f.plainEvents(5)...)
		f.caughtUp(c.receiver)
	}
	f.add(f.plainEvents(5)...)
	f.awaitWebhook(c.receiver, "the token is refused", func(w webhook) bool { return strings.Contains(w.LastError, "403, with code 4") })
	call[any](f.caller, patch(c.path, string(encode(map[string]any{"headers": providers["splunk"].headers, "url": c.url}))))
	more()

	second := call[webhook](f.caller, post(c.path+":rotateSecret", nil)).Secret
	if more(); !c.last().signedBy(c.Secret) || !c.last().signedBy(second) || second == c.Secret {
		t.Error("both secrets must sign")
	}
	third := call[webhook](f.caller, post(c.path+":rotateSecret", []byte(`{"overlap":"0s"}`))).Secret
	if more(); c.last().signedBy(c.Secret) || c.last().signedBy(second) || !c.last().signedBy(third) {
		t.Error("only the last secret must sign")
	}

	call[any](f.caller, post(c.path+":pause", nil))
	f.add(f.plainEvents(5)...)
	f.caughtUp(f.stream("ndjson", nil).receiver)
	next := newCollector(t, takeNDJSON)
	if w := call[webhook](f.caller, patch(c.path, `{"url":"`+next.url+`","format":"ndjson","batch":null}`)); w.State != "paused" || w.Behind != 5 {
		t.Errorf("the webhook is %+v", w)
	}
	call[any](f.caller, post(c.path+":resume", nil))
	f.caughtUp(c.receiver)
	c.has(t, "before the pause", f.all("sort=seq&as_of=20"))
	if next.has(t, "after it", f.all("sort=seq&after_seq=20")); next.last().header.Get("Authorization") != "" {
		t.Error("a secret header followed the webhook to another URL")
	}

	for body, cause := range map[string]string{`{"url":null}`: "url", `{"log":"system"}`: "log", `{"batch":10001}`: "batch", `{"scope":{"session_id":["s"]}}`: "restricted"} {
		f.refused(patch(c.path, body), "invalid_body", cause)
	}
	f.refused(post(c.path+":rotateSecret", []byte(`{"overlap":"-1s"}`)), "invalid_body", "overlap")
	var done []string
	for _, e := range f.all("log=system&sort=seq&entity_id=" + c.ID) {
		done = append(done, strings.TrimPrefix(e["activity_type"], "webhook_"))
	}
	if got := strings.Join(done, " "); got != "created edited secret_rotated secret_rotated paused edited resumed" {
		t.Errorf("the system log has %s", got)
	}
}

func TestRestrictedFieldsAreStreamedOnRecordAndOnlyWhileTheirKeyLasts(t *testing.T) {
	f := startSending(t)
	f.add(times(30, func(int) event { return f.full() })...)
	made := created[madeKey](f.caller, makingKey(`"can":["admin","read","restricted"]`))
	maker, admin := as(t, f.server, made.Key), f.newKey("acme", "admin,read")
	onRecord := func() (ids []string) {
		for _, e := range f.all("log=system&sort=seq&activity_type=restricted_read&actor_id=" + made.ID) {
			for _, id := range gjson.Get(e["context"], "ids").Array() {
				ids = append(ids, id.Str)
			}
		}
		return ids
	}
	c := newCollector(t, func(t *testing.T, w http.ResponseWriter, r *http.Request, body []byte) []string {
		events, recorded := takeNDJSON(t, w, r, body), onRecord()
		if slices.ContainsFunc(events, func(e string) bool { return !slices.Contains(recorded, gjson.Get(e, "id").Str) }) {
			t.Error("a value has left before it was on record")
		}
		return events
	})
	asking := post("/v1/webhooks", []byte(`{"url":"`+c.url+`","format":"ndjson","batch":10,"after_seq":0,"fields":["actor.name"]}`))
	admin.refused(asking, "forbidden", "restricted")
	c.path = "/v1/webhooks/" + created[webhook](maker, asking).ID
	plain := maker.stream("ndjson", nil)
	f.caughtUp(c.receiver)
	c.has(t, "the names", f.all("sort=seq&fields=actor.name"))
	for _, r := range []harness.Request{
		patch(c.path, `{"url":"`+plain.url+`"}`), patch(c.path, `{"fields":[]}`), post(c.path+":resume", nil), post(c.path+":rotateSecret", nil),
		patch(plain.path, `{"fields":["raw"]}`),
	} {
		admin.refused(r, "forbidden", "restricted")
	}

	f.site.Run("keys", "revoke", made.ID)
	f.awaitWebhook(c.receiver, "it has stopped", func(w webhook) bool { return w.State == "disabled" && strings.Contains(w.LastError, "revoked") })
	f.add(f.full())
	call[any](admin, post(c.path+"/deliveries:retry", nil))
	f.awaitWebhook(c.receiver, "it has stopped again", func(w webhook) bool { return w.State == "disabled" })
	if f.caughtUp(plain.receiver); len(c.events()) != 30 || len(onRecord()) != 30 || f.count("log=system&activity_type=webhook_disabled") != 2 {
		t.Errorf("after the revocation it has sent %d events, of which %d are on record", len(c.events()), len(onRecord()))
	}
}

func TestAWebhookStopsWhenItsKeyExpiresUntilAnotherResumesIt(t *testing.T) {
	f := startSending(t)
	ends := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	c := as(t, f.server, created[madeKey](f.caller, makingKey(`"can":["admin","read"],"expires_at":"`+ends+`"`)).Key).stream("ndjson", nil)
	if shown := gjson.GetBytes(f.Get(c.path).Body, "expires_at").Time().UTC().Format(time.RFC3339); shown != ends {
		t.Errorf("it expires at %s, and its key at %s", shown, ends)
	}
	execute(t, connect(t, f.site.DatabaseURL), `UPDATE webhooks SET expires_at = now()`)
	f.add(f.plainEvents(3)...)
	w := f.awaitWebhook(c.receiver, "it has stopped", func(w webhook) bool { return w.State == "disabled" })
	if !strings.Contains(w.LastError, "expired") || len(c.all()) > 0 || f.count("log=system&activity_type=webhook_disabled") != 1 {
		t.Errorf("after %d requests the webhook is %+v", len(c.all()), w)
	}
	resumed := gjson.ParseBytes(f.Post(c.path+":resume", nil).Body)
	if resumed.Get("expires_at").Exists() || resumed.Get("created_by").Str != f.keys("acme")[0].ID {
		t.Errorf("once resumed it is %s", resumed.Raw)
	}
	f.caughtUp(c.receiver)
	c.has(t, "what had waited", f.all("sort=seq"))
}

func TestABatchThatIsPurgedInPartIsAccountedFor(t *testing.T) {
	f := startSending(t, "--webhook-retry", "1h")
	f.add(times(100, func(i int) event { return f.plain(event{"activity_group": []string{"Brief", "Lasting"}[i%2]}) })...)
	c := f.stream("splunk", map[string]any{"headers": nil, "batch": 30})
	f.awaitWebhook(c.receiver, "the token is missed", func(w webhook) bool { return w.State == "failing" })
	f.site.Run("retention", "set", "--tenant", "acme", "--activity-group", "Brief", "--keep", "2s")
	harness.Eventually(t, "half of the events are purged", func() bool {
		f.site.Run("retention", "run")
		return f.count("retained_only=true") == 50
	})
	call[any](f.caller, patch(c.path, string(encode(map[string]any{"headers": providers["splunk"].headers}))))
	w := f.caughtUp(c.receiver)
	c.has(t, "what was left", f.all("sort=seq&retained_only=true"))
	var lost []int64
	for _, e := range f.all("log=system&activity_type=webhook_deliveries_purged") {
		for _, seq := range gjson.Get(e["context"], "seqs").Array() {
			lost = append(lost, seq.Int())
		}
	}
	if slices.Sort(lost); fmt.Sprint(lost) != fmt.Sprint(times(50, func(i int) int { return 2*i + 1 })) || w.Deliveries["purged"] != 50 {
		t.Errorf("%v are on record as purged, and the webhook is %+v", lost, w)
	}
}

func TestAKilledSenderRepeatsABatchUnderTheSameID(t *testing.T) {
	f := startSending(t)
	f.add(append(f.plainEvents(300), f.eventOfSize(600<<10), f.eventOfSize(600<<10))...)
	var requests atomic.Int32
	doomed := f.server
	c := newCollector(t, func(t *testing.T, w http.ResponseWriter, r *http.Request, body []byte) []string {
		if requests.Add(1) == 3 {
			doomed.Kill()
		}
		return takeNDJSON(t, w, r, body)
	})
	c.path = "/v1/webhooks/" + created[webhook](f.caller, post("/v1/webhooks", []byte(`{"url":"`+c.url+`","format":"ndjson","batch":80,"after_seq":0}`))).ID
	harness.Eventually(t, "the sender is killed", func() bool { return len(c.all()) >= 3 })
	execute(t, connect(t, f.site.DatabaseURL), `UPDATE webhooks SET due_at = now()`)
	f.serveWebhooks()
	if w := f.caughtUp(c.receiver); w.Deliveries["delivered"] != 302 || len(c.all()) < 5+3 {
		t.Errorf("after %d requests the webhook is %+v", len(c.all()), w)
	}
	c.has(t, "what came, once for each id", f.all("sort=seq"))
}
