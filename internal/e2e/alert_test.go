package e2e

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func init() {
	const absent = "/v1/alerts/00000000-0000-4000-8000-000000000000"
	for name, r := range map[string]harness.Request{
		"createAlert": alerting(`"name":"a","log":"system","window":"1m","below":1`), "listAlerts": get("/v1/alerts"),
		"getAlert": get(absent), "deleteAlert": deleting(absent),
	} {
		routes[name] = route{request: func(event) harness.Request { return r }, needs: "admin", apart: true}
	}
	exampleVariables["ALERT"] = madeBy("createAlert")
}

func alerting(members ...string) harness.Request {
	return post("/v1/alerts", []byte("{"+strings.Join(members, ",")+"}"))
}

// alert makes one, and returns its path.
func (c caller) alert(members ...string) string {
	c.t.Helper()
	return "/v1/alerts/" + created[madeResource](c, alerting(members...)).ID
}

// evaluated returns an alert once a round has taken in all events so far.
func (c caller) evaluated(path string) gjson.Result {
	c.t.Helper()
	head, now := c.look("/v1/events?limit=0").Get("as_of").Int(), time.Now()
	return c.awaitLook(path, "the alert is evaluated", func(a gjson.Result) bool {
		return a.Get("as_of").Int() >= head && a.Get("evaluated_at").Time().After(now)
	})
}

// failures returns those of an actor, at some times after a start.
func (g generator) failures(actor string, start time.Time, after ...time.Duration) []event {
	return times(len(after), func(i int) event {
		return g.plain(event{"timestamp": stamp(start.Add(after[i])), "actor.id": actor, "outcome": "failure"})
	})
}

// linked fails the test unless a notice's link lists just some events, and its count is theirs.
func (c caller) linked(notice gjson.Result, want []event) {
	c.t.Helper()
	_, query, _ := strings.Cut(notice.Get("link").Str, "/?tenant=acme#/events?")
	got := slices.Sorted(slices.Values(idsOf(c.all(query))))
	if !slices.Equal(got, slices.Sorted(slices.Values(idsOf(want)))) || int(notice.Get("data.count").Int()) != len(want) || query != notice.Get("data.query").Str {
		c.t.Errorf("%s lists %v, want %v", notice.Raw, got, idsOf(want))
	}
}

func TestAnAlertFiresAndResolvesOnceForEachBurst(t *testing.T) {
	f := startSending(t)
	in, ago := f.inbox(), time.Now().Add(-time.Hour).Truncate(time.Second)
	f.add(f.failures("before", ago, 0, 1e3, 2e3)...) // which was over when the alert was made
	path := f.alert(`"name":"Failures","scope":{"outcome":"failure"},"window":"1m","above":2,"group_by":"actor_id"`, in.to)

	// A late event completes a burst, and one more adds none. Events a whole window apart share none.
	late := f.failures(`a "b" & é`, ago, 0, time.Second, time.Minute-time.Microsecond)
	f.add(slices.Concat(late[:2], f.failures("apart", ago, 0, time.Second, time.Minute), []event{f.plain(event{"timestamp": stamp(ago), "actor.id": `a "b" & é`})})...)
	f.shows(f.evaluated(path), "state", "ok")
	f.add(late[2])
	notices := f.awaitNotices(in, 2)
	f.shows(notices[0], "[type,data.group,data.as_of]", `["audit.alert_fired","a \"b\" & é",10]`)
	f.linked(notices[0], late)
	f.shows(notices[1], "[type,data.id]", `["audit.alert_resolved",`+notices[0].Get("data.id").Raw+`]`)
	f.linked(notices[1], late[1:])
	f.add(f.failures(`a "b" & é`, ago, 2*time.Second)...)

	// One burst is about to leave its window, and the other has only begun.
	lasting, fading := f.failures("lasting", time.Now(), -3e3, -2e3, -1e3, 0), f.failures("fading", time.Now().Add(2*time.Second-time.Minute), 0, 1e3, 2e3)
	f.add(slices.Concat(fading, lasting)...)
	notices = f.awaitNotices(in, 5)
	var told []string
	for _, n := range notices[2:] {
		if told = append(told, n.Get("subject").Str); n.Get("data.group").Str == "lasting" {
			f.linked(n, lasting)
		}
	}
	if slices.Sort(told); fmt.Sprint(told) != "[Firing: Failures (actor_id: fading) Firing: Failures (actor_id: lasting) Resolved: Failures (actor_id: fading)]" {
		t.Errorf("got %q", told)
	}
	f.shows(f.evaluated(path), "[state,firing_count,firings.#.group,firings.0.count]", `["firing",1,["lasting"],4]`)
	f.shows(f.look("/v1/alerts?state=firing"), "items.#.name", `["Failures"]`)
	f.shows(f.look("/v1/alerts?state=ok"), "items.#", "0")
	if records := f.recordsOf("activity_type=alert_fired&activity_type=alert_resolved"); len(records) != 5 {
		t.Errorf("the system log has %v", records)
	}
	call[map[string]any](f.caller, deleting(path))
	f.refused(get(path), "not_found", "alert")
}

func TestAFiringLinksToJustTheEventsOfItsGroup(t *testing.T) {
	f := startSending(t)
	now := func(fields event) event {
		return f.plain(fields.with(event{"timestamp": stamp(time.Now()), "outcome": "failure"}))
	}
	parent, both := now(event{"parent_flow.type": "A*"}), now(event{"parent_flow.type": "AB", "target_flow.type": "A*", "metadata.a b": "x"})
	target, neither := now(event{"target_flow.type": "A*", "context": `{"by":{"team":7}}`}), now(event{"context": `{"by":{"team":"\"t\""}}`})
	f.add(parent, both, target, neither, f.plain(event{"timestamp": stamp(time.Now())}))
	for groupBy, groups := range map[string]map[string][]event{
		"flow_type":       {"A*": {parent, target}, "AB": {both}, "": {neither}},
		"context.by.team": {"7": {target}, `"t"`: {neither}, "": {parent, both}},
		"metadata.a b":    {"x": {both}, "": {parent, target, neither}},
	} {
		in := f.inbox()
		f.alert(`"name":"a","window":"1h","above":0,"scope":{"filter":"outcome = failure OR outcome = pending"},"group_by":"`+groupBy+`"`, in.to)
		for _, notice := range f.awaitNotices(in, len(groups)) {
			f.linked(notice, groups[notice.Get("data.group").Str])
		}
	}
	in := f.inbox()
	f.alert(`"name":"a","window":"1h","above":0,"scope":{"flow_type":"A*"},"group_by":"flow_type"`, in.to)
	f.linked(f.awaitNotices(in, 1)[0], []event{parent, both, target})

	// No filter selects these groups.
	in = f.inbox()
	f.add(now(event{"context": `{"of":[1,2]}`}), now(event{"context": `{"of":"` + strings.Repeat("x", 20_000) + `"}`}))
	path := f.alert(`"name":"a","window":"1h","above":0,"scope":{"filter":"context.of:*"},"group_by":"context.of"`, in.to)
	for _, notice := range f.awaitNotices(in, 2) {
		if f.shows(notice, "data.count", "1"); f.count(notice.Get("data.query").Str) != 2 {
			t.Errorf("got %.600s", notice.Raw)
		}
	}
	f.shows(f.look(path), "state", "firing")
}

func TestAnAlertNoticesSilence(t *testing.T) {
	f := startSending(t)
	all, each := f.inbox(), f.inbox()
	beat := func(source string, at time.Time) event {
		return f.plain(event{"timestamp": stamp(at), "activity_type": "BEAT", "metadata.source": source})
	}
	path := f.alert(`"name":"Silent","scope":{"activity_type":"NEVER"},"window":"1s","below":1`, all.to)
	f.alert(`"name":"Each","window":"1h","below":1,"group_by":"metadata.source"`, each.to)
	f.add(beat("alive", time.Now()), beat("dying", time.Now().Add(3*time.Second-time.Hour)), beat("dead", time.Now().Add(-2*time.Hour)))
	f.linked(f.awaitNotices(all, 1)[0], nil)
	f.shows(f.look(path), "state", "firing")
	f.shows(f.awaitNotices(each, 1)[0], "[type,data.group,data.count]", `["audit.alert_fired","dying",0]`)

	back := beat("dying", time.Now())
	f.add(back)
	notices := f.awaitNotices(each, 2)
	f.shows(notices[1], "[type,data.group]", `["audit.alert_resolved","dying"]`)
	f.linked(notices[1], []event{back})
}

// Alerts that share a pass, and ones that do not, must each count what a list with their scope counts.
func TestManyAlertsEachCountTheirOwnScope(t *testing.T) {
	f := start(t)
	f.serve() // so that rounds pass between two servers
	events := f.events(1200)
	for _, e := range events {
		e["timestamp"] = stamp(time.Now().Add(-time.Duration(f.IntN(1800)) * time.Second))
	}
	f.add(events[:400]...)
	counts, last := map[string]int{}, ""
	for i := 0; len(counts) < 60; i++ {
		scope := f.scope(events)
		for _, name := range []string{"from", "to", "as_of", "after_seq", "sort", "session_id"} {
			scope.Del(name)
		}
		if i%2 == 0 {
			scope = url.Values{"actor_id": {pick(f.generator, events...)["actor.id"], "nobody"}, "outcome": {"failure"}}
		}
		if slices.Contains(scope["actor_id"], "") {
			continue
		}
		n := len(model(events).ordered(scope, len(events)))
		if i%4 == 0 {
			scope = url.Values{"filter": {`outcome = failure AND actor.id = ` + string(encode(scope.Get("actor_id")))}}
		}
		above := max(n-len(counts)%3/2-len(counts)%5/4, 0) // so that it just fires, or just does not
		last = f.alert(fmt.Sprintf(`"name":"n","window":"1h","above":%d,"scope":%s`, above, encode(scope)))
		if counts[last] = 0; n > above {
			counts[last] = n
		}
	}
	for part := range slices.Chunk(events[400:], 400) {
		f.evaluated(last)
		f.addInPieces(part...)
	}
	f.evaluated(last)
	firing := 0
	for path, want := range counts {
		a := f.look(path)
		if firing += min(want, 1); (a.Get("state").Str == "firing") != (want > 0) {
			t.Errorf("its scope has %d events: %s", want, a.Raw)
		} else if want > 0 && f.count(a.Get("firings.0.query").Str) != int(a.Get("firings.0.count").Int()) {
			t.Errorf("the query does not give the count: %s", a.Raw)
		}
	}
	if firing < 10 || firing > 50 {
		t.Errorf("%d of the alerts fire, which tests too little", firing)
	}
}
