package e2e

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

var filteredReads = []string{"/v1/events", "/v1/entities", "/v1/flows", "/v1/stats/events", "/v1/stats/flows"}

// extracting returns the body of a run or an export.
func extracting(resource, format string, scope url.Values) string {
	return string(encode(map[string]any{"resource": resource, "format": format, "scope": scope}))
}

func TestARestrictedPathNeedsPermissionWhereverItStands(t *testing.T) {
	f := start(t)
	f.add(f.documented(50)...)
	plain := f.newKey("acme", "read,write,export,admin")
	tokenOf := func(body string) caller { return as(t, f.server, call[token](f.caller, minting(body)).Token) }
	bare, names := tokenOf(`{"pin":{}}`), tokenOf(`{"pin":{},"restricted":["actor.name"],"subject":"ann"}`)
	for _, text := range []string{
		`raw:"x"`, `raw:*`, `NOT raw.v = 1`, `changed()`, `session_id = s`, `actor.context.ip > 1`, `"raw".v:*`, `entity."after_value":x`,
		`outcome = failure OR (seq < 0 AND entity.before_value.n = (1 OR 2))`, `id:"never" AND raw:*`, `actor.name:* AND raw:*`,
	} {
		query := filtering(text, "")
		for _, c := range []caller{plain, bare, names} {
			for _, path := range filteredReads {
				c.refused(get(path+"?"+query.Encode()), "forbidden", "restricted")
			}
		}
		plain.refused(ordering(extracting("events", "csv", query)), "forbidden", "restricted")
		plain.refused(exporting(extracting("events", "csv", query)), "forbidden", "restricted")
	}
	for _, query := range []string{"group_by=raw.v", "group_by=outcome&group_by=session_id", "measure=distinct(raw)", "measure=max(entity.after_value.n)"} {
		for _, c := range []caller{plain, bare, names} {
			c.refused(get("/v1/stats/events?"+query), "forbidden", "restricted")
		}
		plain.refused(ordering(extracting("stats", "csv", over(query).query)), "forbidden", "restricted")
	}
	// A search of everything, or of an object, looks at no restricted value, and an erasure does not show in it.
	f.erase(`{"actor_id":"n-0"}`)
	for _, text := range []string{quote(private), "actor:" + quote(private), `entity:"timed"`} {
		for _, c := range []caller{plain, names, f.caller} {
			f.shows(c.look("/v1/events?as_of=40&"+filtering(text, "").Encode()), "[total_in_scope,unjudged]", "[0]")
		}
	}
	if records := f.restrictedReads(); len(records) != 0 {
		t.Errorf("reads that learned nothing restricted left %v", records)
	}
	f.log.erase(having("actor.id", "n-0"))
	named := termAt("actor.name", ":*", present)
	f.log.only(named).check(t, names.finish(&walk{query: filtering(named.text, "")}))
}

// Two tenants have the same events inside a pin. One also has others, with erasures, and numbers that cannot be summed.
func TestAPinnedKeyLearnsNothingOfOtherEvents(t *testing.T) {
	f := start(t)
	const pin = "metadata.region=red"
	events, twin := f.documented(500), f.newKey("twin", everyPermission)
	others := slices.Clone(events)
	for i, e := range events {
		if e["metadata.region"] != "red" {
			others[i] = f.plain(nil)
			events[i] = e.with(event{"actor.id": pick(f.generator, "gone", "n-1"), "context": pick(f.generator, f.document(), `{"n":1e999,"v":1e999}`)})
		}
	}
	f.add(events...)
	twin.append(others...)
	f.erase(`{"actor_id":"gone"}`)
	pinned, alone := f.newKey("acme", "read,restricted", pin), f.newKey("twin", "read,restricted", pin)
	viewer := as(t, f.server, call[token](f.caller, minting(`{"pin":{"metadata.region":["red"]},"restricted":`+string(encode(restricted))+`,"subject":"ann"}`)).Token)

	told := func(c caller, target string) string {
		res := c.Get(target)
		if res.Status != http.StatusOK {
			t.Errorf("%s: %v", target, res)
		}
		return gjson.GetBytes(res.Body, "{items,buckets,total_in_scope,unjudged,purged}").Raw
	}
	for range 40 {
		query := filtering(f.clause(f.log, 2, true).text, pin+pick(f.generator, "", "&as_of=400"))
		for _, target := range []string{"/v1/" + pick(f.generator, "events?fields=id&", "entities?fields=all&", "flows?fields=correlation_id&") + query.Encode(), "/v1/stats/events?" + f.breakdown(query).Encode()} {
			if got, want := told(pick(f.generator, pinned, viewer), target), told(alone, target); got != want {
				t.Errorf("%s\n got %.600s\nwant %.600s", target, got, want)
			}
		}
	}
	for _, text := range []string{pin, pin + " OR outcome = failure", "metadata.region:red", "metadata.region != green"} {
		for _, path := range []string{"/v1/events?", "/v1/entities?", "/v1/stats/events?"} {
			pinned.refused(get(path+filtering(text, "").Encode()), "outside_pin", "region")
			viewer.refused(get(path+filtering(text, "metadata.region=green").Encode()), "outside_pin", "region")
		}
	}
	f.refused(minting(`{"pin":{"filter":["outcome = failure"]}}`), "invalid_body", "filter")
}

func TestARestrictedFilterIsOnRecordWithoutItsValues(t *testing.T) {
	f := start(t)
	const sought = "sought-0123456789"
	f.add(times(5, func(int) event { return f.plain(event{"raw": `{"ip":"` + sought + `"}`, "entity.id": "e"}) })...)
	text := `raw.ip = ("` + sought + `" OR ` + sought + `*) OR actor.name:'` + sought + `' OR session_id = ` + sought
	for _, target := range []string{"/v1/events?limit=0&", "/v1/events?", "/v1/entities?", "/v1/flows?", "/v1/stats/events?", "/v1/stats/flows?"} {
		for _, nothing := range []string{"", "outcome=failure"} {
			before := len(f.restrictedReads())
			f.look(target + filtering(text, nothing).Encode())
			if records := f.recordsOf("activity_type=restricted_read")[before:]; len(records) != 1 {
				t.Errorf("%s%s left %v", target, nothing, records)
			} else {
				f.shows(records[0], "[fields,filters]", `[["actor.name","actor.context","raw"],["actor.name","raw.ip","session_id"]]`)
			}
		}
	}
	f.look("/v1/stats/events?group_by=raw.ip&measure=sum(entity.after_value.n)&outcome=failure")
	f.shows(f.recordsOf("activity_type=restricted_read&after_seq=0")[12], "fields", `["entity.after_value","raw"]`)

	kept := map[string][]byte{}
	cursor := *f.step(&walk{query: filtering(text, "")}, 1).first.NextCursor
	kept["a cursor"], _ = base64.RawURLEncoding.DecodeString(cursor)
	f.refused(get("/v1/events?cursor="+cursor+"&"+filtering(strings.Replace(text, sought+"*", quote(sought+"*"), 1), "").Encode()), "invalid_cursor", "")
	for _, resource := range []string{"events", "stats"} {
		run := f.order(ordering(extracting(resource, "csv", filtering(text, ""))))
		f.resultOf(run)
		kept["a run of "+resource], kept["the manifest of "+resource] = f.Get(run.path("")).Body, f.Get(run.path("/manifest")).Body
	}
	kept["an export"] = []byte(f.send(exporting(extracting("events", "ndjson", filtering(text, "")))).String())
	for _, r := range []harness.Request{get("/v1/events?" + filtering(text+" )", "").Encode()), ordering(extracting("events", "csv", filtering(text+" OR", ""))), placingHold(filtering(text, ""))} {
		kept["the refusal of "+r.Target[:9]] = f.send(r).Body
	}
	kept["the system log"], kept["the database"] = encode(f.all("log=system&fields="+everyField)), dump(t, f.site)
	kept["the server's log"] = []byte(f.server.Output())
	for what, text := range kept {
		if len(text) == 0 || holds(text, sought) {
			t.Errorf("%s is empty or has the value: %.600q", what, text)
		}
	}
	if !bytes.Contains(kept["a run of events"], []byte(`raw.ip = (\"(restricted)\"`)) {
		t.Errorf("a run does not show its paths: %s", kept["a run of events"])
	}
}

func TestAnErasureEndsWhatDependedOnItsValues(t *testing.T) {
	f := start(t)
	for _, actor := range []string{"ann", "ann", "bob", "bob", "bob"} {
		f.add(f.plain(event{"actor.id": actor, "raw": `{"ip":"` + private + actor + `"}`, "entity.id": actor + "'s"}))
	}
	query, bobs := filtering("raw.ip:"+private, "sort=seq"), filtering("raw.ip:"+private, "actor_id=bob")
	begun, spared, clear := f.step(&walk{query: query}, 1), f.step(&walk{query: bobs}, 1), f.step(&walk{query: filtering("actor.id:a", "")}, 1)
	entities := f.step(&walk{resource: "entities", query: query}, 1)
	runs := []reportRun{
		f.order(ordering(extracting("events", "csv", query))), f.order(ordering(extracting("stats", "csv", over("group_by=raw.ip").query))),
		f.order(ordering(extracting("stats", "csv", over("measure=distinct(raw.ip)").query))), f.order(ordering(extracting("entities", "csv", filtering("NOT raw:*", "")))),
		f.order(ordering(extracting("events", "csv", clear.query))),
	}
	for _, run := range runs {
		f.resultOf(run)
	}
	f.erase(`{"actor_id":"ann"}`)

	for _, r := range []harness.Request{
		begun.next(1), entities.next(1), get("/v1/events?as_of=3&" + query.Encode()), get("/v1/stats/events?as_of=5&group_by=raw.ip"),
		get("/v1/events?as_of=5&fingerprint=" + begun.first.Fingerprint + "&" + query.Encode()),
	} {
		f.refused(r, "erased", "erasure")
	}
	if len(f.finish(spared).items) != 3 || len(f.finish(clear).items) != 2 {
		t.Errorf("walks that did not depend on the values gave %v and %v", spared.items, clear.items)
	}
	for _, run := range runs[:4] {
		f.refused(get(run.path("/result")), "expired", "erasure")
	}
	f.resultOf(runs[4])

	later := f.step(&walk{query: query}, 1)
	for f.step(later, 1); !later.done(); f.step(later, 1) {
		f.add(f.plain(nil))
	}
	if len(later.items) != 3 || later.last.Unjudged != 2 {
		t.Errorf("a later walk has %d events and %d unjudged", len(later.items), later.last.Unjudged)
	}
	f.shows(f.look("/v1/stats/events?group_by=raw.ip&as_of=5&fingerprint="+later.first.Fingerprint), "[buckets.#.[group,count],unjudged]", `[[["private-bob",3],["",2]],2]`)
	run := f.order(ordering(extracting("events", "csv", query)))
	f.resultOf(run)
	f.shows(f.look(run.path("")), "[rows_total,unjudged]", "[3,2]")
	if manifest := f.Get(run.path("/manifest")).Body; !bytes.Contains(manifest, []byte("unjudged")) {
		t.Errorf("the manifest is %s", manifest)
	}
}
