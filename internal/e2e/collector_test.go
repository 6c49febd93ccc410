package e2e

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/plog"
)

// A collector is the other end of a stream, and keeps to what its provider documents. It refuses an event whose
// activity type is POISON, in the provider's own way.
type collector struct {
	*receiver
	url string

	mu       sync.Mutex
	requests []collected
}

type collected struct {
	header http.Header
	body   []byte
	events int // that were kept
}

// A provider answers a request, and returns the JSON of the events that it keeps.
type provider func(t *testing.T, w http.ResponseWriter, r *http.Request, body []byte) []string

const collectorToken = "token-in-a-header"

var providers = map[string]struct {
	take    provider
	headers map[string]string
}{
	"standard": {takeStandard, nil},
	"ndjson":   {takeNDJSON, nil},
	"splunk":   {takeSplunk, map[string]string{"Authorization": "Splunk " + collectorToken}},
	"datadog":  {takeDatadog, map[string]string{"DD-API-KEY": collectorToken}},
	"otlp":     {takeOTLP, nil},
}

func newCollector(t *testing.T, take provider) *collector {
	c := &collector{receiver: &receiver{accepted: map[string]event{}}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the sender was killed
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		kept := take(t, w, r, body)
		c.requests = append(c.requests, collected{r.Header, body, len(kept)})
		c.receiver.mu.Lock()
		defer c.receiver.mu.Unlock()
		for _, text := range kept { // so that one that comes twice, but not in the same message, shows
			e := decode[event](t, []byte(text))
			c.accepted[r.Header.Get("Webhook-Id")+e["seq"]] = e
		}
	}))
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

// stream makes a webhook of a format, with a request's other members, to a new collector.
func (c caller) stream(format string, request map[string]any) *collector {
	c.t.Helper()
	to := newCollector(c.t, providers[format].take)
	body := map[string]any{"url": to.url, "format": format, "headers": providers[format].headers, "after_seq": 0}
	maps.Copy(body, request)
	to.webhook = created[webhook](c, post("/v1/webhooks", encode(body)))
	to.path = "/v1/webhooks/" + to.ID
	return to
}

func (c *collector) all() []collected {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.requests)
}

func (c *collector) last() collected { return c.all()[len(c.all())-1] }

func (r collected) signedBy(secret string) bool {
	verifier, err := standardwebhooks.NewWebhook(secret)
	return err == nil && verifier.Verify(r.body, r.header) == nil
}

func poisoned(event string) bool { return gjson.Get(event, "activity_type").Str == "POISON" }

// allOrNone keeps events unless one is poisoned.
func allOrNone(w http.ResponseWriter, events []string, status int) []string {
	if slices.ContainsFunc(events, poisoned) {
		events, status = nil, http.StatusBadRequest
	}
	w.WriteHeader(status)
	return events
}

func takeStandard(t *testing.T, w http.ResponseWriter, _ *http.Request, body []byte) (events []string) {
	for _, message := range gjson.ParseBytes(body).Array() {
		if events = append(events, message.Get("data").Raw); message.Get("type").Str != "audit.event" || !gjson.ValidBytes(body) {
			t.Errorf("a message is %.200s", message.Raw)
		}
	}
	return allOrNone(w, events, http.StatusOK)
}

func takeNDJSON(t *testing.T, w http.ResponseWriter, r *http.Request, body []byte) []string {
	if r.Header.Get("Content-Type") != "application/x-ndjson" || !bytes.HasSuffix(body, []byte("}\n")) {
		t.Errorf("%v with %.200s", r.Header, body)
	}
	return allOrNone(w, slices.Collect(strings.Lines(string(body))), http.StatusOK)
}

// takeSplunk indexes the events before the first invalid one.
func takeSplunk(t *testing.T, w http.ResponseWriter, r *http.Request, body []byte) (events []string) {
	switch {
	case r.Header.Get("Authorization") != "Splunk "+collectorToken:
		http.Error(w, `{"text":"Invalid token","code":4}`, http.StatusForbidden)
		return nil
	case len(body) > 1_000_000:
		w.WriteHeader(http.StatusRequestEntityTooLarge)
		return nil
	}
	for d := jsontext.NewDecoder(bytes.NewReader(body), jsontext.AllowDuplicateNames(true)); d.PeekKind() != 0; {
		value, _ := d.ReadValue()
		item := gjson.ParseBytes(value.Clone())
		if poisoned(item.Get("event").Raw) || !item.Get("event").Exists() {
			http.Error(w, fmt.Sprintf(`{"text":"Invalid data format","code":6,"invalid-event-number":%d}`, len(events)), http.StatusBadRequest)
			return events
		}
		at := item.Get("event.timestamp").Time()
		if want := fmt.Sprintf("%d.%06d", at.Unix(), at.Nanosecond()/1000); at.Unix() >= 0 && item.Get("time").Raw != want {
			t.Errorf("the time of %.200s is not %s", value, want)
		}
		events = append(events, item.Get("event").Raw)
	}
	fmt.Fprint(w, `{"text":"Success","code":0}`)
	return events
}

// takeDatadog fails the test where Datadog would answer 202, and drop or cut a log.
func takeDatadog(t *testing.T, w http.ResponseWriter, r *http.Request, body []byte) (events []string) {
	logs := gjson.ParseBytes(body).Array()
	switch {
	case r.Header.Get("Dd-Api-Key") != collectorToken:
		w.WriteHeader(http.StatusForbidden)
		return nil
	case len(body) > 5_000_000 || len(logs) > 1000 || !gjson.ValidBytes(body):
		t.Errorf("a request has %d logs in %d bytes, or is not JSON", len(logs), len(body))
	}
	for _, log := range logs {
		date, age := cmp.Or(log.Get("date").Str, log.Get("timestamp").Str), time.Since(log.Get("audit.timestamp").Time())
		if len(log.Raw) > 1_000_000 || date != "" && (age > 18*time.Hour || age < -2*time.Hour) || date == "" && age.Abs() < time.Minute {
			t.Errorf("Datadog would cut, drop or misdate %.200s", log.Raw)
		}
		events = append(events, log.Get("audit").Raw)
	}
	return allOrNone(w, events, http.StatusAccepted)
}

// takeOTLP decodes as the OpenTelemetry collector does, and keeps the records that are not poisoned.
func takeOTLP(t *testing.T, w http.ResponseWriter, r *http.Request, body []byte) (events []string) {
	logs, err := (&plog.JSONUnmarshaler{}).UnmarshalLogs(body)
	if err != nil || r.Header.Get("Content-Type") != "application/json" {
		t.Errorf("%v in %.300s", err, body)
		return nil
	}
	for _, record := range logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().All() {
		e := gjson.Parse(record.Body().Str())
		uid, _ := record.Attributes().Get("log.record.uid")
		at := e.Get("timestamp").Time()
		if at.Unix() < 0 {
			at = time.Unix(0, 0)
		}
		if uid.Str() != e.Get("id").Str || !record.Timestamp().AsTime().Equal(at) || record.EventName() != e.Get("activity_type").Str ||
			(record.SeverityNumber() == plog.SeverityNumberError) != (e.Get("outcome").Str == "failure") {
			t.Errorf("the record of %.300s has %v, %v, %q and %v", e.Raw, uid.Str(), record.Timestamp(), record.EventName(), record.SeverityNumber())
		}
		if !poisoned(e.Raw) {
			events = append(events, e.Raw)
		}
	}
	fmt.Fprintf(w, `{"partialSuccess":{"rejectedLogRecords":"%d"}}`, logs.LogRecordCount()-len(events))
	return events
}
