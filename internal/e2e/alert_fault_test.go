package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

func TestABadAlertIsRefused(t *testing.T) {
	f := start(t)
	const name, rule = `"name":"a"`, `"window":"1m","above":1`
	for cause, members := range map[string][]string{
		"name":               {rule},
		"window must":        {name, `"window":"500ms","above":1`},
		"31d":                {name, `"window":"5w","above":1`},
		"either above or":    {name, rule, `"below":1`},
		"above must":         {name, `"window":"1m","above":-1`},
		"below must":         {name, `"window":"1m","below":0`},
		"log must":           {name, rule, `"log":"other"`},
		"cannot have from":   {name, rule, `"scope":{"from":"-1h"}`},
		"colour":             {name, rule, `"scope":{"colour":"red"}`},
		"actor_id":           {name, rule, `"scope":{"actor_id":[]}`},
		"restricted":         {name, rule, `"scope":{"session_id":"s"}`},
		"actor.name":         {name, rule, `"scope":{"filter":"actor.name = Ada"}`},
		"raw.user":           {name, rule, `"group_by":"raw.user"`},
		"group_by":           {name, rule, `"group_by":"session_id"`},
		"to[0]":              {name, rule, `"to":[{"webhook":"no URL"}]`},
		"unknown_to_the_api": {name, rule, `"unknown_to_the_api":1`},
	} {
		f.refused(alerting(members...), "invalid_body", cause)
	}
	f.newKey("acme", "admin").refused(alerting(name, rule), "forbidden", "read")
	f.newKey("acme", "admin,read", "actor_id=a").refused(alerting(name, rule), "outside_pin", "pin")
	f.newKey("other", "admin").refused(get(f.alert(name, rule)), "not_found", "alert")
	f.shows(f.look("/v1/alerts"), "total_in_scope", "1")
}

func TestAnAlertThatCannotBeEvaluatedIsUnknownAndMissesNothing(t *testing.T) {
	f := startSending(t)
	in, o := f.inbox(), f.owner()
	path := f.alert(`"name":"a","window":"1m","above":1`, in.to)
	f.evaluated(path)

	// No server evaluates it.
	o.run(`UPDATE alert_watches SET lease = NULL, due_at = now() + '1 day', evaluated_at = now() - interval '2 minutes';
		UPDATE alerts SET created_at = created_at - interval '2 minutes'`)
	if a := f.look(path); a.Get("state").Str != "unknown" || !strings.Contains(a.Get("reason").Str, "no server") {
		t.Errorf("got %s", a.Raw)
	}

	// Its burst is damaged, and then restored.
	burst := f.failures("a", time.Now().Add(-time.Hour), 0, time.Second)
	f.add(burst...)
	f.server.Stop()
	o.run(`CREATE TABLE sound AS SELECT * FROM chunks WHERE ` + chunksOf(1) + `; UPDATE alert_watches SET due_at = now()`)
	o.run(changing(1))
	f.serveWebhooks()
	f.shows(f.awaitNotices(in, 1)[0], "type", "audit.alert_unknown")
	if a := f.look(path); a.Get("state").Str != "unknown" || a.Get("as_of").Int() != 0 || !strings.Contains(a.Get("reason").Str, "seq 1 to 2") {
		t.Errorf("got %s", a.Raw)
	}
	o.run(`DELETE FROM chunks WHERE ` + chunksOf(1) + `; INSERT INTO chunks TABLE sound`)
	notices := f.awaitNotices(in, 4)
	if got := fmt.Sprint(times(3, func(i int) string { return notices[i+1].Get("data.state").Str })); got != "[recovered firing resolved]" {
		t.Errorf("got %s", got)
	}
	f.linked(notices[2], burst)
	f.shows(f.look(path), "state", "ok")
}

func TestAPurgeInItsWindowMakesAnAlertUnknown(t *testing.T) {
	f := startManual(t)
	f.add(f.plain(event{"timestamp": stamp(time.Now()), "activity_group": "Brief"}), f.plain(event{"timestamp": stamp(time.Now()), "activity_group": "Kept"}))
	brief := f.alert(`"name":"a","window":"1h","above":1,"scope":{"activity_group":"Brief"}`)
	kept := f.alert(`"name":"b","window":"1h","above":1,"scope":{"activity_group":"Kept"}`)
	call[event](f.caller, settingPolicy(`{"keep":"2s","activity_group":"Brief"}`))
	f.awaitAge()
	f.purge(func(e event) bool { return e["activity_group"] == "Brief" })
	f.awaitLook(brief, "the alert is unknown", func(a gjson.Result) bool {
		return a.Get("state").Str == "unknown" && strings.Contains(a.Get("reason").Str, "purge")
	})
	f.shows(f.look(kept), "state", "ok")
}

func TestAnAlertWithTooManyFiringsSaysSo(t *testing.T) {
	f := start(t)
	path := f.alert(`"name":"a","window":"1h","above":0,"group_by":"actor_id"`)
	f.add(times(1001, func(i int) event { return f.failures(fmt.Sprint(i), time.Now(), 0)[0] })...)
	a := f.evaluated(path)
	if f.shows(a, "[state,firing_count,firings.#]", `["unknown",1000,20]`); !strings.Contains(a.Get("reason").Str, "more than 1000 firings") {
		t.Errorf("got %s", a.Raw)
	}
}

func TestAnAlertWithMoreBurstsThanARoundTellsCatchesUp(t *testing.T) {
	const bursts = 1100
	for name, downtime := range map[string]time.Duration{"late events": 0, "downtime": 2 * time.Hour} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			o, ago := f.owner(), time.Now().Add(-time.Hour)
			path := f.alert(`"name":"a","window":"1s","above":0`)
			f.evaluated(path)
			o.run(fmt.Sprintf(`UPDATE alert_watches SET lease = NULL, due_at = now() + '1 day', clock = clock - %d`, downtime.Microseconds()))
			f.add(f.failures("a", ago, times(bursts, func(i int) time.Duration { return time.Duration(i) * 2 * time.Second })...)...)
			o.run(`UPDATE alert_watches SET due_at = now()`)
			f.awaitLook(path, "it has caught up", func(a gjson.Result) bool {
				o.run(`UPDATE alert_watches SET due_at = now() WHERE lease IS NULL`) // it need not rest
				return a.Get("as_of").Int() == bursts && a.Get("state").Str == "ok"
			})
			for activity, want := range map[string]int{"fired": bursts, "resolved": bursts, "unknown": 1, "recovered": 1} {
				if got := f.count("log=system&activity_type=alert_" + activity); got != want {
					t.Errorf("%d records say %s, want %d", got, activity, want)
				}
			}
		})
	}
}

func TestAnAlertThatHasLostTrackOfASilentGroupStaysUnknown(t *testing.T) {
	f := start(t)
	o := f.owner()
	path := f.alert(`"name":"a","window":"1h","below":1,"group_by":"actor_id"`)
	f.evaluated(path)
	o.run(fmt.Sprintf(`UPDATE alert_watches SET lease = NULL, due_at = now() + '1 day', clock = clock - %d`, time.Hour.Microseconds()))
	f.add(times(1001, func(i int) event { return f.failures(fmt.Sprint(i), time.Now(), -90*time.Minute)[0] })...)
	for range 2 {
		o.run(`UPDATE alert_watches SET due_at = now() WHERE lease IS NULL`)
		a := f.evaluated(path)
		if f.shows(a, "[state,firing_count]", `["unknown",1000]`); !strings.Contains(a.Get("reason").Str, "lost track") {
			t.Errorf("got %s", a.Get("reason"))
		}
	}
}

// unwatched runs a function while alerts are not evaluated, and has their next round start an hour ago.
func (f *fixture) unwatched(meanwhile func()) {
	f.t.Helper()
	o := f.owner()
	o.run(fmt.Sprintf(`UPDATE alert_watches SET lease = NULL, due_at = now() + '1 day', clock = clock - %d`, time.Hour.Microseconds()))
	meanwhile()
	o.run(`UPDATE alert_watches SET due_at = now()`)
}

// afterTwoRounds returns an alert once it has had time to recover.
func (f *fixture) afterTwoRounds(path string) gjson.Result {
	f.t.Helper()
	f.evaluated(path)
	f.owner().run(`UPDATE alert_watches SET due_at = now() WHERE lease IS NULL`)
	return f.evaluated(path)
}

func TestAnAlertIsNotOKAfterAPurgeHasHiddenASilentGroup(t *testing.T) {
	f := startManual(t)
	const rule = `"name":"a","window":"1h","below":1,"group_by":"actor_id","scope":`
	of := func(group, actor string, ago time.Duration) event {
		return f.plain(event{"timestamp": stamp(time.Now().Add(-ago)), "activity_group": group, "actor.id": actor})
	}
	hidden := f.alert(rule + `{"activity_group":"Brief"}`)
	// What is purged of this one's scope lies before all its windows, and within those of an alert in its family.
	seen := f.alert(rule + `{"activity_group":["Old","Kept"]}`)
	f.alert(`"name":"a","window":"1h","above":5,"group_by":"actor_id","scope":{"activity_group":["Old","Kept"]}`)
	f.evaluated(seen)
	f.unwatched(func() {
		f.add(of("Brief", "a", 90*time.Minute), of("Old", "b", 5*time.Hour), of("Kept", "c", 90*time.Minute))
		call[event](f.caller, settingPolicy(`{"keep":"2s","activity_group":"Brief"}`))
		call[event](f.caller, settingPolicy(`{"keep":"2s","activity_group":"Old"}`))
		f.awaitAge()
		f.purge(func(e event) bool { return e["activity_group"] != "Kept" })
	})
	if a := f.afterTwoRounds(hidden); a.Get("state").Str != "unknown" || !strings.Contains(a.Get("reason").Str, "purge") {
		t.Errorf("got %s", a.Raw)
	}
	f.shows(f.look(seen), "[state,firings.#.group]", `["firing",["c"]]`)
}

func TestAnAlertIsNotOKAfterASkippedRoundHasHiddenASilentGroup(t *testing.T) {
	f := start(t)
	below := f.alert(`"name":"a","window":"1h","below":1,"group_by":"context.of"`)
	above := f.alert(`"name":"a","window":"1h","above":1,"group_by":"context.of"`)
	f.evaluated(above)
	f.unwatched(func() {
		for i := range 70 { // A few groups with long names are as much to count as very many.
			f.add(f.plain(event{"timestamp": stamp(time.Now().Add(-90 * time.Minute)), "context": fmt.Sprintf(`{"of":"%1000000d"}`, i)}))
		}
	})
	if a := f.afterTwoRounds(below); a.Get("state").Str != "unknown" || !strings.Contains(a.Get("reason").Str, "too many groups") {
		t.Errorf("got %s", a.Raw)
	}
	f.shows(f.look(above), "state", "ok")
}

func TestABadFilterInABodyHasItsPosition(t *testing.T) {
	f := start(t)
	for path, members := range map[string]string{
		"alerts": `"name":"a","window":"1m","above":1`, "webhooks": `"url":"https://127.0.0.1/"`, "holds": `"reason":"a"`,
		"report-schedules": `"every":"day"`, "report-runs": `"format":"csv"`, "exports": `"format":"csv"`,
	} {
		res := f.send(post("/v1/"+path, []byte(`{"scope":{"filter":"outcome = )"},`+members+`}`)))
		f.shows(gjson.ParseBytes(res.Body), "[code,position]", `["invalid_body",11]`)
	}
}

func TestAlertsAndSchedulesFromTheCommand(t *testing.T) {
	f := startSending(t)
	site := f.site.With("AUDITAPI_URL="+f.server.URL, "AUDITAPI_KEY="+f.key)
	made := site.Try("alerts", "create", "Failures", "--outcome", "failure", "--window", "90m", "--above", "0", "--webhook", f.inbox().url)
	id := strings.TrimSpace(made.Stdout)
	if made.ExitCode != 0 || !strings.Contains(made.Stderr, "whsec_") {
		t.Fatalf("got %+v", made)
	}
	f.shows(gjson.Parse(site.Run("alerts", "show", id)), "[window,above,scope.outcome,to.#,to.0.secret]", `["90m",0,["failure"],1]`)
	if table := site.Run("alerts", "list", "--format", "table"); !strings.Contains(table, id+"  Failures  ok") {
		t.Errorf("got %s", table)
	}
	if site.Run("alerts", "delete", id); site.Run("alerts", "list") != "" {
		t.Error("the alert is still listed")
	}
	if r := site.Try("alerts", "create", "a", "--window", "1m", "--below", "1", "--to", "a@example.com"); r.ExitCode == 0 || !strings.Contains(r.Stderr, "--email") {
		t.Errorf("got %+v", r)
	}

	id = strings.TrimSpace(site.Run("schedules", "create", "Weekly", "--every", "week", "--timezone", "Asia/Tokyo", "--fields", "actor.id", "--keep", "1d"))
	f.shows(gjson.Parse(site.Run("schedules", "list")), "[name,timezone,fields,expires_in,grace]", `["Weekly","Asia/Tokyo",["actor.id"],86400,"1h"]`)
	f.shows(gjson.Parse(site.Run("schedules", "delete", id)), "id", id)
}
