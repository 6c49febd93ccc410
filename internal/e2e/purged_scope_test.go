package e2e

import (
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// verdicts fails the test unless each read is whole, purged or gone as wanted.
func (c caller) verdicts(want map[string]string) {
	c.t.Helper()
	for target, want := range want {
		if got := c.verdict(get("/v1/" + target)); got != want {
			c.t.Errorf("%s is %s, want %s", target, got, want)
		}
	}
}

func TestAScopeThatWasHeldAtEveryPurgeIsWhole(t *testing.T) {
	f := startManual(t)
	round := func() {
		f.add(times(60, func(i int) event {
			return f.plain(event{"entity.id": []string{"held", "late", "free"}[i%3], "timestamp": stamp(month(-1 - i%4))})
		})...)
		f.awaitAge()
	}
	const entity, late = "?from=1900-01-01&entity_id=held", "?from=1900-01-01&entity_id=late"
	inMonth := "?from=" + stamp(month(-2)) + "&to=" + stamp(month(-1))
	unheld := func(entities ...string) func(event) bool {
		return func(e event) bool {
			return e["timestamp"] != stamp(month(-2)) && !strings.Contains(strings.Join(entities, " "), e["entity.id"])
		}
	}
	round()
	first := f.holdAll([]url.Values{{"entity_id": {"held"}}, over(inMonth[1:]).query}).holds[0]
	f.purge(unheld("held"))
	for _, path := range []string{"events", "entities", "stats/events"} {
		f.verdicts(map[string]string{
			path + "?entity_id=held": "whole", path + entity: "whole", path + entity + "&outcome=success&as_of=30": "whole", path + inMonth: "whole",
			path + entity + "&entity_id=free": "gone", path + late: "gone", path + "?from=" + stamp(month(-2)): "gone",
		})
	}
	remote, file := f.site.With("AUDITAPI_URL="+f.server.URL, "AUDITAPI_KEY="+f.key), filepath.Join(t.TempDir(), "held.csv")
	if n := strings.TrimSpace(remote.Run("count", "--entity-id", "held")); n != "20" {
		t.Errorf("count printed %s", n)
	}
	remote.Run("export", "--entity-id", "held", "--output", file)
	if out := remote.Run("verify", file); strings.Contains(out, "purge") {
		t.Errorf("the export is not said to be whole: %s", out)
	}

	// One hold takes over from another, and a third comes too late.
	second := f.placeHold(url.Values{"entity_id": {"held", "late"}})
	f.lift(first)
	round()
	f.purge(unheld("held", "late"))
	f.verdicts(map[string]string{"events" + entity: "whole", "events" + inMonth: "whole", "events" + late: "gone"})
	f.agree("entity_id=held")

	f.lift(second)
	f.verdicts(map[string]string{"events" + entity: "whole"})
	f.purge(unheld())
	f.verdicts(map[string]string{"events" + entity: "gone", "events" + inMonth: "whole"})
	f.site.Run("verify")
}

func TestAFlowThatHasLostEventsSaysSoWheneverItGoesOn(t *testing.T) {
	f := startManual(t)
	step := func(flow string, hour int) event {
		return f.plain(event{"timestamp": stamp(month(-1).Add(time.Duration(hour) * time.Hour)), "parent_flow.correlation_id": flow})
	}
	during := func(hour int) string {
		from := month(-1).Add(time.Duration(hour) * time.Hour)
		return "?from=" + stamp(from) + "&to=" + stamp(from.Add(time.Hour))
	}
	check := func() {
		t.Helper()
		for _, path := range []string{"flows", "stats/flows"} {
			f.verdicts(map[string]string{path + during(2): "purged", path + during(3): "whole", path + during(4): "purged", path + during(5): "whole"})
		}
		f.verdicts(map[string]string{"events" + during(4): "whole", "flows" + during(4) + "&fields=correlation_id": "whole"})
	}
	f.add(step("early", 0).with(event{"outcome": "failure"}), step("late", 0), step("ended", 0))
	f.holdAll(nil)
	f.add(step("early", 2).with(event{"activity_group": "lasting"}))
	call[event](f.caller, settingPolicy(`{"keep":"1y","activity_group":"lasting"}`))
	lasting := func(flow string, hour int) event { return step(flow, hour).with(event{"activity_group": "lasting"}) }
	f.add(lasting("intact", 3))
	f.purge(having("activity_group", ""))
	f.add(lasting("late", 4), lasting("new", 5), lasting("parent", 6).with(event{"target_flow.correlation_id": "ended"}))
	check()
	f.verdicts(map[string]string{"flows" + during(6): "purged", "flows" + during(6) + "&fields=status": "whole"})

	// When their time is up, only the hashes of flows that the log still has are kept.
	f.owner().run(`UPDATE purged_flows SET expires_at = now() - interval '2 days'`)
	f.add(step("other", 0))
	f.awaitAge()
	f.purge(having("activity_group", ""))
	check()
	if n := scalar[int](t, f.site, `SELECT length(hashes) / 8 FROM purged_flows WHERE purge = 1`); n != 2 {
		t.Errorf("the first purge still has %d hashes, want 2", n)
	}
}

func TestAPurgedEventFromAWrongClockStandsInTheWayOfNoRecentRead(t *testing.T) {
	f := startManual(t)
	f.add(f.plain(event{"timestamp": "2099-01-01T00:00:00.000000Z", "activity_group": "brief"}))
	f.add(times(2, func(int) event { return f.plain(event{"timestamp": stamp(month(-1))}) })...)
	call[event](f.caller, settingPolicy(`{"keep":"2s","activity_group":"brief"}`))
	f.awaitAge()
	begun := f.step(over("from=2020-01-01&sort=timestamp"), 1)
	f.purge(having("activity_group", "brief"))
	f.add(f.plain(event{"timestamp": "2098-01-01T00:00:00.000000Z"}))

	f.verdicts(map[string]string{
		"events?from=2020-01-01": "whole", "stats/events?from=2020-01-01": "whole",
		"events?from=2020-01-01&to=2100-01-01": "purged", "events?from=2020-01-01&as_of=2": "purged",
	})
	f.refused(begun.next(10), "purged", "walk")
	if n := strings.TrimSpace(f.site.With("AUDITAPI_URL="+f.server.URL, "AUDITAPI_KEY="+f.key).Run("count", "--from", "2020-01-01")); n != "3" {
		t.Errorf("count printed %s, want the event of 2098 too", n)
	}
}

func TestNothingOfAPurgedEventStaysInADump(t *testing.T) {
	f := startManual(t)
	var values []string
	doomed := func() event {
		e := f.full().with(event{"activity_group": "brief"})
		values = append(values, e["id"], strings.Trim(e["raw"], `"`), e["actor.name"])
		for _, path := range []string{"actor.id", "entity.id", "activity_type", "parent_flow.correlation_id", "metadata.region"} {
			e[path] = "gone-" + f.uuid().String()[:8]
			values = append(values, e[path])
		}
		key := "gone-" + f.uuid().String()[:8]
		values, e["metadata."+key] = append(values, key), "a value"
		return e
	}
	f.add(doomed(), f.full(), doomed()) // a segment that is rewritten
	f.add(doomed())                     // and one that goes whole
	before := newRecovery(t, f.site)
	salt := before.saltOf(f.log[0]["id"])
	call[event](f.caller, settingPolicy(`{"keep":"2s","activity_group":"brief"}`))
	f.awaitAge()
	id := f.log[0]["id"]
	f.purge(having("activity_group", "brief"))

	after := newRecovery(t, f.site)
	for _, value := range values {
		if !before.shows(value) || after.shows(value) {
			t.Errorf("%q is in the dump before the purge: %t; after it: %t", value, before.shows(value), after.shows(value))
		}
	}
	if ways := after.ways(id, values[2], values[2], salt); len(ways) > 0 {
		t.Errorf("after the purge the attempt succeeds by %q", ways)
	}
}
