package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func latestOf(members string) harness.Request {
	return post("/v1/entities:batchGet", []byte(`{"ids":[{"type":"red","id":"n-0"},{"type":"green","id":"n-0"}]`+members+`}`))
}

func TestInsightsRefuseBadRequests(t *testing.T) {
	f := start(t)
	for target, cause := range map[string]string{
		"entities?fields=activity_type": "activity_type", "entities?unrecovered=yes": "unrecovered", "entities?final_step=a": "final_step",
		"flows?flow_status=stuck": "flow_status", "flows?idle_since=soon": "idle_since", "flows?final_step=": "final_step",
		"flows?limit=201": "limit", "flows?as_of=1": "as_of", "flows?unrecovered=true": "unrecovered",
		"flows:tree": "correlation_id", "flows:tree?correlation_id=a&correlation_id=b": "correlation_id", "flows:tree?correlation_id=a&from=today": "from",
		"stats/events?interval=year": "interval", "stats/events?group_by=colour": "group_by", "stats/events?group_by=actor": "object",
		"stats/events?top=3": "group_by", "stats/events?group_by=outcome&top=0": "top", "stats/events?limit=5": "limit",
		"stats/events?after_seq=0": "only for lists", "stats/flows?interval=day": "interval", "stats/flows?flow_status=failed": "flow_status",
	} {
		f.refused(get("/v1/"+target), "invalid_parameter", cause)
	}
	for members, cause := range map[string]string{`,"to":"soon"`: "to", `,"as_of":-1`: "as_of", `,"fields":["x"]`: "fields", `,"from":"today"`: "from"} {
		f.refused(latestOf(members), "invalid_body", cause)
	}
	f.refused(post("/v1/entities:batchGet", []byte(`{"ids":[{"type":"a"}]}`)), "invalid_body", "id is required")
	f.refused(post("/v1/entities:batchGet", encode(map[string]any{"ids": make([]entityKey, 501)})), "invalid_body", "500")
}

func TestFiguresStayInsideThePin(t *testing.T) {
	f := start(t)
	f.add(f.events(600)...)
	const pin = "metadata.region=red"
	pinned, stranger := f.newKey("acme", "read", pin), f.newKey("other", "read")
	f.log.checkSubjects(t, pinned.finish(overList("entities", pin+"&fields=all")))
	f.log.checkSubjects(t, pinned.finish(overList("flows", pin+"&fields=correlation_id")))
	tile := call[struct {
		Total int `json:"total_in_scope"`
	}](pinned, get("/v1/flows?limit=0&"+pin)) // which has no figure
	if want := len(f.log.flows(over(pin).query, len(f.log))); tile.Total != want {
		t.Errorf("a pinned key counts %d flows, want %d", tile.Total, want)
	}
	pinned.eventStats(over(pin+"&group_by=actor_id").query).check(t, f.log)
	for _, target := range []string{
		"entities", "stats/events", "flows?fields=correlation_id", "entities?unrecovered=true&" + pin, "flows?" + pin,
		"flows?limit=0&flow_status=failed&" + pin, "stats/flows?" + pin, "flows:tree?correlation_id=n-0",
	} {
		pinned.refused(get("/v1/"+target), "outside_pin", pin)
		f.newKey("acme", "write").refused(get("/v1/"+target), "forbidden", "read")
	}
	pinned.refused(latestOf(""), "outside_pin", pin)
	stranger.refused(latestOf(`,"fields":["state"]`), "forbidden", "restricted")
	stranger.refused(get("/v1/flows:tree?correlation_id=n-0"), "not_found", "")
	if got := call[states](stranger, latestOf("")); len(got.Items)+len(stranger.finish(overList("entities", "")).items) != 0 {
		t.Errorf("another tenant sees %v", got)
	}

	// A pin on the entity itself holds whole histories.
	ofType := f.newKey("acme", "read", "entity_type=red")
	f.log.checkSubjects(t, ofType.finish(overList("entities", "entity_type=red&unrecovered=true")))
	if got := call[states](ofType, latestOf("")); len(got.Items) != 1 || !slices.Equal(got.Missing, []entityKey{{"green", "n-0"}}) {
		t.Errorf("a key for red entities got %+v", got)
	}

	got := call[states](f.caller, latestOf(`,"fields":["state"]`))
	if records := f.all("log=system&activity_type=restricted_read"); len(records) != 1 || !strings.Contains(records[0]["context"], got.Items[0].StateID) {
		t.Errorf("the read of the state in event %s is recorded as %v", got.Items[0].StateID, records)
	}
}

func TestSessionFilter(t *testing.T) {
	f := start(t)
	const session = private + "session"
	contexts := []string{
		`{"session_id":"` + session + `"}`, `{"ip":1,"session_id":"\u0070` + session[1:] + `"}`, `{"session_id":42}`, // these three match
		`{"session_id":"other"}`, `{"inner":{"session_id":"` + session + `"}}`, `"` + session + `"`, `{"session_id":null}`,
	}
	events := f.events(1400)
	for i, e := range events {
		e["actor.context"] = contexts[i%len(contexts)]
	}
	f.add(events...)
	journey := slices.DeleteFunc(slices.Clone(f.log), func(e event) bool { return slices.Index(contexts, e["actor.context"]) > 2 })
	const filter = "session_id=" + session + "&session_id=42"
	w := f.finish(over(filter))
	sameEvents(t, filter, w.items, project(journey.ordered(nil, len(journey)), "standard"))
	sameEvents(t, filter, f.finish(overList("entities", filter+"&fields=all")).items, journey.entities(over("fields=all").query, len(journey)))
	if got := f.eventStats(over(filter).query).Total; got != len(journey) {
		t.Errorf("the stats of a session count %d events, want %d", got, len(journey))
	}

	before := f.count("log=system")
	for _, target := range []string{"events", "entities", "flows", "stats/events", "stats/flows"} {
		f.newKey("other", "read").refused(get("/v1/"+target+"?"+filter), "forbidden", "restricted")
		f.Get("/v1/" + target + "?session_id=nobody")
	}
	records := f.all("log=system&sort=seq")
	sameJSON(t, "the records of reads that found nothing", times(len(records)-before, func(i int) string { return records[before+i]["context"] }),
		slices.Repeat([]string{`{"fields":["actor.context"],"filters":["session_id"],"ids":[]}`}, 5))
	if strings.Contains(string(encode(records)), session) {
		t.Error("the system log has the session's id")
	}

	f.newKey("other", "write").append(events[0])
	hashes := map[string]bool{}
	for _, e := range append(storedEvents(t, f.site, "acme", "events"), storedEvents(t, f.site, "other", "events")...) {
		if e.Session != nil {
			hashes[string(e.Session)] = true
		}
	}
	if len(hashes) != 4 {
		t.Errorf("three sessions, and one of them in another tenant, have %d hashes", len(hashes))
	}
	if result := f.site.Try("keys", "create", "--tenant", "acme", "--can", "read", "--pin", "session_id=s"); result.ExitCode == 0 {
		t.Error("a key was pinned to a session")
	}
}

type token struct {
	Token string              `json:"token"`
	Pin   map[string][]string `json:"pin"`
}

func minting(body string) harness.Request { return post("/v1/tokens", []byte(body)) }

func TestTokens(t *testing.T) {
	f := start(t)
	f.add(f.events(300)...)
	key := f.site.Key("acme", everyPermission, "metadata.region=red", "metadata.region=green", "actor_role=red")
	backEnd := as(t, f.server, key)
	made := call[token](backEnd, minting(`{"pin":{"metadata.region":["red"],"outcome":["failure"]}}`))
	sameJSON(t, "the pin", made.Pin, over("metadata.region=red&outcome=failure&actor_role=red").query)
	browser := as(t, f.server, made.Token)
	const inside = "metadata.region=red&outcome=failure&actor_role=red"
	f.log.check(t, browser.finish(over(inside)))
	browser.refused(get("/v1/events?metadata.region=red&outcome=failure"), "outside_pin", "actor_role")
	browser.refused(get("/v1/events?metadata.region=green&"+inside), "outside_pin", "region")
	browser.refused(get("/v1/events?fields=restricted&"+inside), "forbidden", "restricted")
	browser.refused(get("/v1/events?log=system&"+inside), "forbidden", "admin")
	browser.refused(appending(f.plain(nil)), "forbidden", "write")
	browser.refused(minting(`{"pin":{}}`), "forbidden", "token")

	backEnd.refused(minting(`{"pin":{"metadata.region":["red","Red"]}}`), "outside_pin", "region")
	f.newKey("acme", "write").refused(minting(`{"pin":{}}`), "forbidden", "read")
	for body, cause := range map[string]string{
		`{}`: "pin is required", `{"pin":{"actor_role":[]}}`: "no value", `{"pin":{"colour":["red"]}}`: "colour", `{"pin":{"session_id":["s"]}}`: "restricted",
		`{"pin":{},"expires_in":3601}`: "expires_in", `{"pin":{},"expires_in":0}`: "expires_in", `{"pin":{},"can":["write"]}`: "can",
	} {
		backEnd.refused(minting(body), "invalid_body", cause)
	}

	// The terms of a wider token do not pass under this one's signature.
	wide := call[token](f.caller, minting(`{"pin":{},"expires_in":1}`)).Token
	parts := strings.Split(made.Token, ".")
	parts[2] = strings.Split(wide, ".")[2]
	as(t, f.server, strings.Join(parts, ".")).refused(get("/v1/events"), "unauthorized", "unknown")

	f.site.Run("keys", "revoke", strings.Split(key, "_")[1])
	for what, c := range map[string]caller{"its key is revoked": browser, "it has expired": as(t, f.server, wide)} {
		harness.Eventually(t, "a token ends once "+what, func() bool { return c.Get("/v1/events?"+inside).Status == http.StatusUnauthorized })
	}
}

func TestAllowedOrigins(t *testing.T) {
	f := start(t)
	const app = "https://app.example.com"
	allowing := f.site.With("AUDITAPI_ALLOWED_ORIGINS=http://localhost:3000, " + app).Serve()
	for _, c := range []struct {
		server       *harness.Server
		origin, want string
	}{{f.server, app, ""}, {allowing, app, app}, {allowing, app + ".example.org", ""}} {
		for _, method := range []string{http.MethodOptions, http.MethodGet} { // a preflight, and a 401
			req, _ := http.NewRequestWithContext(t.Context(), method, c.server.URL+"/v1/entities?limit=0", nil)
			req.Header = http.Header{"Origin": {c.origin}, "Access-Control-Request-Method": {"GET"}, "Access-Control-Request-Headers": {"authorization"}}
			res, err := http.DefaultClient.Do(req)
			if err != nil {
				t.Fatal(err)
			}
			if res.Body.Close(); res.Header.Get("Access-Control-Allow-Origin") != c.want {
				t.Errorf("%s from %s: %v, want the origin %q allowed", method, c.origin, res.Header, c.want)
			}
		}
	}
	for _, bad := range []string{"*", "https://*.example.com", app + "/", "app.example.com"} {
		if result := f.site.With("AUDITAPI_ALLOWED_ORIGINS="+bad).Try("serve", "--addr", "127.0.0.1:0"); !strings.Contains(result.Stderr, "must be an origin") {
			t.Errorf("serve with the origin %q: %+v", bad, result)
		}
	}
}
