package e2e

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func init() {
	one := "/v1/webhooks/" + uuid.Nil.String()
	destination := "/v1/destinations/" + uuid.Nil.String()
	for name, r := range map[string]harness.Request{
		"editWebhook": patch(one, `{}`), "pauseWebhook": post(one+":pause", nil), "resumeWebhook": post(one+":resume", nil),
		"rotateWebhookSecret": post(one+":rotateSecret", nil),
		"listDestinations":    get("/v1/destinations"), "getDestination": get(destination), "listNotices": get(destination + "/deliveries"),
		"retryNotice": post(destination+"/deliveries/1:retry", nil), "discardNotice": post(destination+"/deliveries/1:discard", nil),
		"retryParkedNotices": post(destination+"/deliveries:retry", nil), "discardParkedNotices": post(destination+"/deliveries:discard", nil),
		"createWebhook": post("/v1/webhooks", []byte(`{}`)), "listWebhooks": get("/v1/webhooks"),
		"getWebhook": get(one), "deleteWebhook": {Method: http.MethodDelete, Target: one}, "listDeliveries": get(one + "/deliveries"),
		"retryDelivery": post(one+"/deliveries/1:retry", nil), "discardDelivery": post(one+"/deliveries/1:discard", nil),
		"retryParked": post(one+"/deliveries:retry", nil), "discardParked": post(one+"/deliveries:discard", nil),
	} {
		routes[name] = route{request: func(event) harness.Request { return r }, needs: "admin", apart: true}
	}
}

func patch(target, body string) harness.Request {
	r := post(target, []byte(body))
	r.Method = http.MethodPatch
	return r
}

// startSending is start with a server that may reach the tests' receivers.
func startSending(t *testing.T, flags ...string) *fixture {
	t.Helper()
	return start(t, append(flags, "--webhook-allow", "127.0.0.1/32")...)
}

func (f *fixture) plainEvents(n int) (events []event) {
	for range n {
		events = append(events, f.plain(nil))
	}
	return events
}

type deliveryPage struct {
	Total *int `json:"total_in_scope"`
	Items []struct {
		Seq       int    `json:"seq"`
		State     string `json:"state"`
		Attempts  int    `json:"attempts"`
		LastError string `json:"last_error"`
	} `json:"items"`
}

func TestAWebhookGetsItsScopeAndNothingRestricted(t *testing.T) {
	f := startSending(t)
	f.add(f.events(30)...)
	everything, later := f.subscribe(map[string]any{"after_seq": 0}, nil), f.subscribe(nil, nil)
	some := f.subscribe(map[string]any{
		"after_seq": 0, "fields": []string{"actor"}, "scope": map[string][]string{"outcome": {"failure"}, "actor_id": {"u-7", "u-8"}},
	}, nil)
	system := f.subscribe(map[string]any{"after_seq": 0, "log": "system"}, nil)
	for i := range 8 {
		f.add(f.plain(event{"actor.id": fmt.Sprint("u-", 6+i%4), "outcome": []string{"failure", "success"}[i/4]}))
	}
	f.add(f.events(600)...)
	for range 5 { // more than one turn takes
		f.add(f.plain(event{"context": `"` + strings.Repeat("x", 300<<10) + `"`}))
	}
	for r, query := range map[*receiver]string{
		everything: "", later: "&after_seq=30", system: "&log=system", some: "&outcome=failure&actor_id=u-7&actor_id=u-8&fields=actor",
	} {
		w, want := f.caughtUp(r), f.all("sort=seq"+query)
		r.has(t, "what was sent of "+query, want)
		page := call[deliveryPage](f.caller, get(r.path+"/deliveries"))
		if len(want) == 0 || w.Deliveries["delivered"] != len(want) || *page.Total != len(want) || w.Missed != 0 || w.Secret != "" {
			t.Errorf("after %d events of %s: %+v, with %d deliveries", len(want), query, w, *page.Total)
		}
	}

	last := call[webhook](f.caller, harness.Request{Method: http.MethodDelete, Target: later.path})
	f.refused(get(later.path), "not_found", "webhook")
	if n := scalar[int](t, f.site, `SELECT count(*) FROM deliveries WHERE webhook = '`+last.ID+`'`); n != 0 {
		t.Errorf("a deleted webhook left %d deliveries", n)
	}
	if listed := f.Get("/v1/webhooks"); !bytes.Contains(listed.Body, []byte(`"total_in_scope":3`)) {
		t.Errorf("the list is %v", listed)
	}
	if n := f.count("log=system&activity_type=webhook_deleted&actor_type=key&entity_id=" + last.ID); n != 1 {
		t.Errorf("the deletion has %d records", n)
	}
}

func TestAWebhookIsRefusedWhatItMayNotHave(t *testing.T) {
	f := startSending(t)
	r := f.subscribe(nil, nil)
	creating := func(members string) harness.Request {
		return post("/v1/webhooks", []byte(`{"url":"`+r.Origin+`"`+members+`}`))
	}
	for members, cause := range map[string]string{
		`,"scope":{"session_id":["s"]}`: "restricted", `,"fields":["actor.name"],"log":"system"`: "restricted",
		`,"format":"xml"`: "splunk", `,"format":"datadog","batch":1001`: "1000", `,"batch":-1`: "batch",
		`,"headers":{"host":"a"}`: "Host", `,"headers":{"A":"1\r\nB: 2"}`: "printable", `,"headers":{"A b":"1"}`: "name", `,"headers":{"a":"1","A":"2"}`: "twice",
		`,"scope":{"actor_id":[]}`: "actor_id", `,"scope":{"colour":["red"]}`: "colour", `,"after_seq":1`: "head", `,"log":"x"`: "log",
		`,"secret":"mine"`: "secret",
	} {
		f.refused(creating(members), "invalid_body", cause)
	}
	f.newKey("acme", "admin").refused(creating(""), "forbidden", "read")
	f.newKey("acme", everyPermission, "actor_id=u-7").refused(creating(""), "outside_pin", "actor_id")
	f.refused(post(r.path+"/deliveries:discard", []byte(`{"seqs":[1]}`)), "invalid_body", "seqs")
	stranger := f.newKey("other", everyPermission)
	for _, request := range []harness.Request{get(r.path), get(r.path + "/deliveries"), {Method: http.MethodDelete, Target: r.path}} {
		stranger.refused(request, "not_found", "webhook")
	}
	for range 31 {
		created[webhook](f.caller, creating(`,"scope":{"actor_id":["nobody"]}`))
	}
	if res := f.Do(creating("")); res.Status != http.StatusConflict {
		t.Errorf("the 33rd webhook: %v", res)
	}

	f.server.Stop()
	f.serve() // which allows no range
	f.refused(creating(""), "invalid_body", "--webhook-allow")
	f.add(f.full())
	f.awaitWebhook(r, "the address is refused", func(w webhook) bool { return strings.Contains(w.LastError, "not public") })
	if got := r.events(); len(got) > 0 {
		t.Errorf("the receiver got %v", got)
	}
	seen := string(dump(t, f.site)) + f.server.Output() + string(f.Get("/v1/webhooks").Body) + string(f.Get(r.path+"/deliveries").Body) +
		string(f.Get("/v1/events?log=system").Body)
	for _, secret := range []string{credential, strings.TrimPrefix(r.Secret, "whsec_")} {
		if strings.Contains(seen, secret) || strings.Contains(seen, hex.EncodeToString([]byte(secret))) {
			t.Errorf("%s can be read", secret)
		}
	}
}

func TestARefusedEventIsParkedForAnAdministrator(t *testing.T) {
	f := startSending(t, "--webhook-retry", "1ms,1ms")
	r := f.subscribe(nil, func(_ *http.Request, e event) int {
		if e["seq"] <= "4" {
			return http.StatusUnprocessableEntity
		}
		return http.StatusNoContent
	})
	f.add(f.plainEvents(6)...)
	f.caughtUp(r)
	page := call[deliveryPage](f.caller, get(r.path+"/deliveries?state=parked"))
	if len(page.Items) != 4 || page.Total != nil || page.Items[0].Attempts != 3 || !strings.Contains(page.Items[0].LastError, "422") {
		t.Fatalf("parked: %+v", page)
	}

	r.acceptAll()
	for _, action := range []string{"/1:discard", "/1:discard", "/2:retry", ":retry", ":discard"} {
		call[any](f.caller, post(r.path+"/deliveries"+action, nil))
	}
	if w := f.caughtUp(r); fmt.Sprint(w.Deliveries) != "map[delivered:5 discarded:1 parked:0 pending:0 purged:0]" {
		t.Errorf("the webhook is %+v", w)
	}
	r.has(t, "what was accepted", f.all("sort=seq&after_seq=1"))
	f.refused(post(r.path+"/deliveries/7:retry", nil), "not_found", "seq 7")
	if res := f.Post(r.path+"/deliveries/5:discard", nil); res.Status != http.StatusConflict {
		t.Errorf("discarding what was delivered: %v", res)
	}
	var records []string
	for _, e := range f.all("log=system&sort=seq&entity_id=" + r.ID + "&actor_id=" + f.keys("acme")[0].ID)[1:] {
		records = append(records, strings.TrimPrefix(e["activity_type"], "webhook_deliveries_")+e["context"])
	}
	if got := strings.Join(records, " "); got != `discarded{"seqs":[1]} retried{"seqs":[2]} retried{"seqs":[3,4]}` {
		t.Errorf("the system log has %s", got)
	}
}

func TestFinishedDeliveriesAreCleared(t *testing.T) {
	f := startSending(t, "--webhook-keep", "1ms", "--webhook-retry", "1ms")
	r := f.subscribe(nil, func(_ *http.Request, e event) int {
		if e["seq"] == "2" {
			return http.StatusBadRequest
		}
		return http.StatusNoContent
	})
	f.add(f.plainEvents(5)...)
	f.caughtUp(r)
	harness.Eventually(t, "only the parked delivery is left", func() bool {
		return scalar[string](t, f.site, `SELECT string_agg(state, ' ') FROM deliveries`) == "parked"
	})
	if w := f.caughtUp(r); w.Deliveries["delivered"] != 4 {
		t.Errorf("the webhook is %+v", w)
	}
}
