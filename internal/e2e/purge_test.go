package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// startManual is start with a server that purges only when it is asked to.
func startManual(t *testing.T) *fixture {
	t.Helper()
	return start(t, "--no-purge")
}

type purgeResult struct {
	Events   int  `json:"events"`
	Held     int  `json:"held"`
	Finished bool `json:"finished"`
	Waiting  bool `json:"waiting_for_reports"`
}

func settingPolicy(body string) harness.Request { return post("/v1/retention:set", []byte(body)) }

func unsettingPolicy(body string) harness.Request { return post("/v1/retention:unset", []byte(body)) }

func runningRetention(body string) harness.Request { return post("/v1/retention:run", []byte(body)) }

func placingHold(scope url.Values) harness.Request {
	return post("/v1/holds", encode(map[string]any{"scope": scope, "reason": "a test"}))
}

func releasingHold(id string) harness.Request {
	return harness.Request{Method: http.MethodDelete, Target: "/v1/holds/" + id}
}

func (c caller) placeHold(scope url.Values) (id string) {
	c.t.Helper()
	res := c.send(placingHold(scope))
	if res.Status != http.StatusCreated {
		c.t.Fatalf("a hold on %v: %v", scope, res)
	}
	return decode[event](c.t, res.Body)["id"]
}

// awaitAge returns once every event so far is older than the shortest policy keeps.
func (f *fixture) awaitAge() {
	f.t.Helper()
	newest := instant(f.event(f.log[len(f.log)-1]["id"], "received_at")["received_at"])
	harness.Eventually(f.t, "the events are two seconds old", func() bool { return time.Since(newest) > 2*time.Second })
}

// forget purges from the model the events that goes accepts, and returns how many.
func (m model) forget(goes func(event) bool) (n int) {
	for i, e := range m {
		if e != nil && goes(e) {
			m[i], n = nil, n+1
		}
	}
	return n
}

// purge runs the policies, and fails the test unless they take just the events that goes accepts.
func (f *fixture) purge(goes func(event) bool) {
	f.t.Helper()
	want, got := f.log.forget(goes), 0
	if dry := call[purgeResult](f.caller, runningRetention(`{"dry_run":true}`)); dry.Events != want {
		f.t.Errorf("a dry run counted %d events, want %d", dry.Events, want)
	}
	harness.Eventually(f.t, "the purge finishes", func() bool {
		result := call[purgeResult](f.caller, runningRetention(`{}`))
		got += result.Events
		return result.Finished
	})
	if got != want {
		f.t.Fatalf("%d events were purged, want %d", got, want)
	}
}

// A docket is a policy that has let go of every event, and the holds that keep them.
type docket struct {
	*fixture
	holds  []string
	scopes []url.Values
}

func (f *fixture) holdAll(scopes []url.Values) *docket {
	f.t.Helper()
	d := &docket{fixture: f, scopes: scopes, holds: times(len(scopes), func(i int) string { return f.placeHold(scopes[i]) })}
	call[event](f.caller, settingPolicy(`{"keep":"2s"}`))
	f.awaitAge()
	return d
}

// purgeUnheld purges what no hold keeps, and then releases one at random.
func (d *docket) purgeUnheld() {
	d.t.Helper()
	held := map[string]bool{}
	for _, scope := range d.scopes {
		for _, e := range d.log.matching(scope, len(d.log)) {
			held[e["id"]] = true
		}
	}
	d.purge(func(e event) bool { return !held[e["id"]] })
	if len(d.holds) > 0 {
		i := d.IntN(len(d.holds))
		call[event](d.caller, releasingHold(d.holds[i]))
		d.holds, d.scopes = slices.Delete(d.holds, i, i+1), slices.Delete(d.scopes, i, i+1)
	}
}

// retained adds to a query that it accepts a purge.
func retained(query url.Values) url.Values {
	query.Set("retained_only", "true")
	return query
}

func TestReadsEqualTheModelThroughoutPurges(t *testing.T) {
	f := startManual(t)
	events := f.busy(2600, 300)
	for _, e := range events {
		if f.oneIn(8) {
			e["parent_flow.group"] = fmt.Sprintf("%02000d", 0)
		}
	}
	f.addInPieces(events...)
	whole := slices.Clone(f.log)
	var scopes []url.Values
	for _, query := range []string{"outcome=failure", "activity_type=red", "entity_type=green&entity_type=Red", "metadata.region=a,b", "to=1971-01-01T00:00:00Z"} {
		scopes = append(scopes, over(query).query)
	}
	d, found := f.holdAll(scopes), 0
	for range len(scopes) + 1 {
		d.purgeUnheld()
		f.agree("sort=seq&fields=" + everyField)
		for _, resource := range []string{"entities", "flows"} {
			f.log.checkSubjects(t, f.finish(overList(resource, "")))
		}
		for range 12 {
			f.agree(retained(f.wideScope(whole)).Encode())
			w := f.subjectWalk(whole)
			retained(w.query)
			found += f.log.checkSubjects(t, f.finish(w))
			f.eventStats(retained(f.statsQuery(whole))).check(t, f.log)
		}
		f.flowStats(retained(summaryOf(f.wideScope(whole)))).check(t, f.log)
		f.site.Run("verify")
	}
	if found < 500 {
		t.Errorf("the walks had only %d subjects to compare", found)
	}
	if segments, chunks := f.rowsIn("segments"), f.rowsIn("chunks"); segments != 1 || chunks != 1 {
		t.Errorf("a log with no events has %d segments in %d chunks", segments, chunks)
	}

	f.add(events[:300]...) // a purged id is free again
	f.agree("sort=seq&fields=" + everyField)
	f.log.checkSubjects(t, f.finish(overList("entities", "")))
	f.site.Run("verify")
}

func TestAPurgeDuringAWalkLeavesItWholeOrGone(t *testing.T) {
	f := startManual(t)
	events := f.busy(1500, 400)
	for _, e := range events {
		if e["timestamp"] < "1971" && e["parent_flow.correlation_id"] != "" { // the other flows reach across every hold
			e["parent_flow.correlation_id"] += e["timestamp"][:len("2006-01")]
		}
	}
	f.addInPieces(events...)
	whole := slices.Clone(f.log)
	var scopes []url.Values
	edges := slices.Concat([]time.Time{instant("1900-01-01T00:00:00Z")}, landmarks, []time.Time{instant("2200-01-01T00:00:00Z")})
	for i := range edges[1:] {
		scopes = append(scopes, url.Values{"from": {stamp(edges[i])}, "to": {stamp(edges[i+1])}})
	}
	d, endings := f.holdAll(scopes), map[string]int{}
	d.purgeUnheld()
	for range len(scopes) - 1 {
		before := slices.Clone(f.log)
		walks := times(90, func(int) *walk {
			w := f.subjectWalk(whole)
			if f.oneIn(2) {
				w = &walk{query: f.wideScope(whole)}
				w.query.Set("include_total", pick(f.generator, "true", "false"))
			} else if w.resource == "flows" && f.oneIn(3) {
				w.query = f.narrow(url.Values{"fields": {"correlation_id"}}, whole)
			}
			retained(w.query)
			return f.step(w, pick(f.generator, 0, 3, 20, 60))
		})
		d.purgeUnheld()
		for _, w := range slices.DeleteFunc(walks, (*walk).done) {
			gone := f.send(w.next(1)).Status == http.StatusGone
			endings[fmt.Sprint("/", w.resource, " gone: ", gone)]++
			endings[fmt.Sprint(w.query.Get("sort"), " gone: ", gone)]++
			if gone {
				f.refused(w.next(1), "purged", "walk")
			} else if w.resource == "" {
				before.check(t, f.finish(w))
			} else {
				for !w.done() && f.send(w.next(200)).Status != http.StatusGone { // a flow's children are met only on its page
					f.step(w, 200)
				}
				if w.done() {
					before.checkSubjects(t, w)
				}
			}
		}
	}
	if len(endings) != (3+5)*2 {
		t.Errorf("not every resource and sort ended both ways: %v", endings)
	}
}

func TestAHoldInTheMiddleOfAPurge(t *testing.T) {
	f := startManual(t)
	for range 3 {
		f.addLarge(times(60, func(i int) event { return f.plain(event{"actor.id": fmt.Sprint("u-", i%3)}) })...)
	}
	f.holdAll(nil)

	// The first batch stops before it prunes the tree, and the hold then waits for that batch alone.
	waiting := func(n int) func() bool {
		return func() bool {
			return scalar[int](t, f.site, `SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted
				AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`) == n
		}
	}
	obstacle := connect(t, f.site.DatabaseURL)
	execute(t, obstacle, `BEGIN`, `SELECT pg_advisory_xact_lock('stumps'::regclass::integer, `+acmeLog+`)`)
	purged, placed := make(chan harness.Result), make(chan harness.Response)
	go func() { purged <- f.site.Try("retention", "run", "--tenant", "acme") }()
	harness.Eventually(t, "the first batch waits", waiting(1))
	go func() {
		res, _ := f.Try(placingHold(url.Values{"actor_id": {"u-1"}}))
		placed <- res
	}()
	harness.Eventually(t, "the hold waits", waiting(2))
	f.add(f.plain(event{"actor.id": "u-1"})) // and no writer does
	execute(t, obstacle, `ROLLBACK`)
	if res, result := <-placed, <-purged; res.Status != http.StatusCreated || result.ExitCode != 0 {
		t.Fatalf("the hold: %v; the purge: %+v", res, result)
	}

	records := f.all("log=system&sort=seq&activity_type=events_purged&activity_type=hold_placed")
	if len(records) < 3 || records[1]["activity_type"] != "hold_placed" {
		t.Fatalf("the hold is not on record after the first of several batches: %.2000v", records)
	}
	first := decode[purgeResult](t, []byte(records[0]["context"])).Events
	f.log.forget(func(e event) bool { return number(e["seq"]) <= first || e["actor.id"] != "u-1" })
	f.agree("sort=seq")
}
