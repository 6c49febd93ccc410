package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

var pastMonth = month(-2)

var pastPartition = pastMonth.Format("events_y2006m01")

// preparePast makes the partitions of pastMonth and the one before, which a server that starts later finds.
func preparePast(t *testing.T, owner *harness.Site) {
	t.Helper()
	for _, m := range []time.Time{month(-3), pastMonth} {
		execute(t, connect(t, owner.DatabaseURL), fmt.Sprintf(`SELECT prepare_partition(%d)`, (m.Year()-1970)*12+int(m.Month())))
	}
}

// ofPast returns events of pastMonth. One in ten has an id that makes it a stray.
func (g generator) ofPast(n int) []event {
	events := g.busy(n, n)
	for _, e := range events {
		e["timestamp"] = stamp(pastMonth.Add(time.Duration(g.IntN(28*4)) * 6 * time.Hour))
		if e["id"] = g.uuid().String(); g.oneIn(10) {
			e["id"] = g.uuidAt(month(0)).String()
		}
	}
	return events
}

// addYoung adds events that no policy makes due, however slow the test is: the log's clock is put ahead.
func (f *fixture) addYoung(owner *harness.Site, events ...event) {
	f.t.Helper()
	execute(f.t, connect(f.t, owner.DatabaseURL), `UPDATE logs SET received_at = received_at + 3600e6::bigint WHERE id = `+acmeLog)
	f.add(events...)
}

// wentAtOnce returns how many events the system log says went with whole months.
func (c caller) wentAtOnce() (events int) {
	c.t.Helper()
	for _, record := range c.all("log=system&activity_type=events_purged") {
		if strings.Contains(record["context"], `"month":"`+pastMonth.Format("2006-01")) {
			events += decode[purgeResult](c.t, []byte(record["context"])).Events
		}
	}
	return events
}

func TestAMonthThatIsWhollyDueGoesAtOnce(t *testing.T) {
	t.Parallel()
	owner := harness.On(t, pgtest.URL(t))
	serving, purging := separateRoles(t, owner)
	preparePast(t, owner)
	f := startOn(t, harness.On(t, serving).With("AUDITAPI_PURGE_DATABASE_URL="+purging), "--no-purge")
	a, other := archiving{f, t.TempDir()}, f.newKey("other", everyPermission)
	other.append(f.ofPast(100)...)
	call[event](other, settingPolicy(`{"keep":"2s"}`))
	call[event](f.caller, settingPolicy(`{"keep":"2s","activity_group":"red"}`))

	// Of the tree's blocks, the first goes whole, the second has a checkpoint, and the third has other months' events.
	f.add(f.ofPast(300)...)
	auditor := f.auditor(f.key)
	early := auditor.checkpoint()
	f.add(slices.Concat(f.ofPast(300), f.busy(50, 600), f.ofPast(500))...)
	a.expire()
	due, inMonth := len(f.log), len(f.log.matching(url.Values{"from": {stamp(pastMonth)}, "to": {stamp(month(-1))}}, len(f.log)))
	young := f.busy(200, 600)
	for i, e := range young {
		e["timestamp"], e["id"] = stamp(month(1).Add(time.Duration(i)*time.Hour)), f.uuid().String()
	}
	f.addYoung(owner, young...)
	whole, late := slices.Clone(f.log), auditor.checkpoint()
	begun := f.step(over("sort=seq"), 10)

	out := f.site.Run("retention", "run", "--archive", a.dir)
	if !strings.Contains(out, fmt.Sprintf("acme: purged %d events", due)) || !strings.Contains(out, "other: purged 100 events") {
		t.Errorf("want %d events and 100, got:\n%s", due, out)
	}
	if ours, theirs := f.wentAtOnce(), other.wentAtOnce(); !pgtest.Citus() && (ours != inMonth || theirs != 100) {
		t.Errorf("%d and %d events went at once, want %d and 100", ours, theirs, inMonth)
	}
	if size := sizeOf(t, owner, `pg_relation_size`, pastPartition); !pgtest.Citus() && size > 0 {
		t.Errorf("the partition still has %d bytes", size)
	}
	a.nothingIsLost("after the purge")
	f.log.forget(func(e event) bool { return number(e["seq"]) <= due })
	f.add(f.ofPast(20)...)
	f.awaitTallies()
	for _, resource := range []string{"entities", "flows"} {
		f.log.checkSubjects(t, f.finish(overList(resource, "")))
	}
	for range 12 {
		f.agree(retained(f.wideScope(whole)).Encode())
		f.eventStats(retained(f.statsQuery(whole))).check(t, f.log)
	}
	f.refused(begun.next(10), "purged", "walk")
	f.refused(get("/v1/events?from="+stamp(pastMonth)+"&to="+stamp(month(-1))), "purged", "retained_only")
	for _, from := range []client.Checkpoint{early, late} {
		_, err := auditor.CheckpointAfter(t.Context(), from)
		auditor.holds(err)
	}
	auditor.prove(f.log[due], late)
	f.site.Run("verify")
}

// startDue returns a fixture with a month that would go at once. It is not on Citus, where none does.
func startDue(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	site := harness.On(t, pgtest.PlainURL(t))
	site.Run("migrate")
	preparePast(t, site)
	f := startOn(t, site, "--no-purge")
	f.add(f.ofPast(400)...)
	f.holdAll(nil)
	return f
}

// purging starts `retention run`, and returns a function that awaits its success.
func (f *fixture) purging() (finish func()) {
	result := make(chan harness.Result, 1)
	go func() { result <- f.site.Try("retention", "run") }()
	return func() {
		f.t.Helper()
		if r := <-result; r.ExitCode != 0 {
			f.t.Fatalf("the purge: %+v", r)
		}
	}
}

func TestAMonthGoesByRowsIfAnythingInItMustStay(t *testing.T) {
	t.Parallel()
	late := func(f *fixture) event { return f.plain(event{"id": f.uuid().String(), "timestamp": stamp(pastMonth)}) }
	isLate := func(e event) bool { return e["activity_type"] == "PLAIN" && number(e["seq"]) > 400 }
	// Each comes when the month has been read, and returns the test for the events that it keeps.
	for name, intervene := range map[string]func(*fixture) func(event) bool{
		"a late event": func(f *fixture) func(event) bool {
			f.addYoung(f.site, late(f))
			return isLate
		},
		"another tenant's event": func(f *fixture) func(event) bool {
			other := f.newKey("other", everyPermission)
			other.append(late(f))
			return func(e event) bool {
				if e["seq"] == "1" && len(other.all("")) != 1 {
					f.t.Error("the other tenant has lost its event")
				}
				return false
			}
		},
		"a hold": func(f *fixture) func(event) bool {
			f.holdOn("outcome", "failure")
			return having("outcome", "failure")
		},
		"a longer policy": func(f *fixture) func(event) bool {
			call[event](f.caller, settingPolicy(`{"keep":"1y","activity_group":"red"}`))
			return having("activity_group", "red")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := startDue(t)
			reached, resume := f.stall("DELETE", "hours", "true")
			finish := f.purging()
			reached()
			stays := intervene(f)
			resume()
			finish()
			f.log.forget(func(e event) bool { return !stays(e) })
			if f.agree("sort=seq"); f.wentAtOnce() > 0 {
				t.Error("the month went at once")
			}
			f.site.Run("verify")
		})
	}
}

func TestAMonthWaitsForOlderReadsAndKeepsNoWriterWaiting(t *testing.T) {
	f := startDue(t)
	flow := func(id string, hours int) event {
		return f.plain(event{"timestamp": stamp(month(0).Add(time.Duration(hours) * time.Hour)), "parent_flow.correlation_id": id})
	}
	severed := f.log[slices.IndexFunc(f.log, func(e event) bool { return e["parent_flow.correlation_id"] != "" })]["parent_flow.correlation_id"]
	f.addYoung(f.site, flow(severed, 0), flow("intact", 1))
	f.awaitTallies()

	reader := connect(t, f.site.DatabaseURL)
	execute(t, reader, `BEGIN`, `LOCK TABLE ONLY events IN ACCESS SHARE MODE`) // as a read does
	reached, resume := f.stall("INSERT", "purge_traces", "true")
	finish := f.purging()
	reached()
	// The write waits for the first try, which the read then foils.
	var writing sync.WaitGroup
	writing.Go(func() { f.add(flow(severed, 2), flow("intact", 3)) })
	f.awaitSession(`wait_event = 'transactionid'`)
	resume()
	writing.Wait()
	execute(t, reader, `COMMIT`)
	finish()
	if n := f.wentAtOnce(); n != 400 {
		t.Errorf("%d of 400 events went at once", n)
	}
	for hours, want := range []string{"purged", "whole", "purged", "whole"} {
		from := month(0).Add(time.Duration(hours) * time.Hour)
		if got := f.verdict(get("/v1/stats/flows?from=" + stamp(from) + "&to=" + stamp(from.Add(time.Hour)))); got != want {
			t.Errorf("the flows of hour %d are %s, want %s", hours, got, want)
		}
	}
}

func TestReadsAcrossTheEndOfAMonthAreExactOrGone(t *testing.T) {
	f := startDue(t)
	f.addYoung(f.site, f.plain(event{"timestamp": stamp(month(0))}))
	f.awaitTallies()
	begun := f.step(over("sort=seq&include_total=false"), 10)
	reached, resume := f.stall("DELETE", "hours", "false")
	execute(t, connect(t, f.site.DatabaseURL), `CREATE TRIGGER stall AFTER TRUNCATE ON `+pastPartition+` EXECUTE FUNCTION stall()`)
	finish := f.purging()
	reached()

	// The rows have gone, and that is not yet committed. A snapshot from now would have the old tallies and no rows.
	var reads sync.WaitGroup
	var walked, counted harness.Response
	var verified harness.Result
	reads.Go(func() { walked, _ = f.Try(begun.next(10)) })
	reads.Go(func() { counted, _ = f.Try(get("/v1/events?limit=0")) })
	reads.Go(func() { verified = f.site.Try("verify") })
	harness.Eventually(t, "the three wait", func() bool { return sessions(t, f.site, `wait_event = 'relation'`) >= 3 })
	resume()
	reads.Wait()
	finish()
	if walked.Status != http.StatusGone || counted.Status != http.StatusOK || *decode[page](t, counted.Body).Total != 1 || verified.ExitCode != 0 {
		t.Errorf("the walk: %v\nthe count: %v\nverify: %+v", walked, counted, verified)
	}
}

func TestADumpThatWouldLackAMonthsRowsFails(t *testing.T) {
	f := startDue(t)
	holder := connect(t, f.site.DatabaseURL)
	execute(t, holder, `BEGIN ISOLATION LEVEL REPEATABLE READ`)
	var snapshot string // stands for that of a pg_dump that has yet to lock the tables
	if err := holder.QueryRow(t.Context(), `SELECT pg_export_snapshot()`).Scan(&snapshot); err != nil {
		t.Fatal(err)
	}
	f.site.Run("retention", "run")
	out, err := exec.CommandContext(t.Context(), pgtest.Tool(t, "pg_dump"), "--snapshot", snapshot, "--dbname", f.site.DatabaseURL).CombinedOutput()
	if f.wentAtOnce() != 400 || err == nil || !strings.Contains(string(out), `dump_again_0" does not exist`) {
		t.Errorf("after %d events went at once, pg_dump gave %v: %.300s", f.wentAtOnce(), err, out)
	}
	run(t, nil, pgtest.Tool(t, "pg_dump"), "--dbname", f.site.DatabaseURL)
}

func TestAnErasureWaitsForAMonthAndKeepsNoHoldWaiting(t *testing.T) {
	f := startDue(t)
	f.add(f.plain(event{"id": f.uuidAt(month(0)).String(), "timestamp": stamp(pastMonth), "actor.id": "gone", "actor.name": "N"})) // a stray
	f.awaitAge()
	reached, resume := f.stall("DELETE", "hours", "true")
	finish := f.purging()
	reached()
	var erasure sync.WaitGroup
	erasure.Go(func() {
		if res, err := f.Try(erasing(`{"actor_id":"gone"}`)); err != nil || res.Status >= http.StatusMultipleChoices {
			t.Errorf("the erasure: %v, %v", res, err)
		}
	})
	f.awaitSession(`wait_event_type = 'Lock' AND query NOT LIKE '%DELETE FROM hours%'`)
	if scalar[bool](t, f.site, `SELECT EXISTS (SELECT FROM pg_locks JOIN pg_database d ON d.oid = database
		WHERE datname = current_database() AND classid = 'holds'::regclass)`) {
		t.Error("the erasure waits with the holds locked")
	}
	resume()
	finish()
	if erasure.Wait(); f.wentAtOnce() != 401 {
		t.Errorf("%d of 401 events went at once", f.wentAtOnce())
	}
}

func TestAPolicyThatChangesDuringAServersPurgeHasItsGrace(t *testing.T) {
	t.Parallel()
	for name, stalled := range map[string]struct {
		change, table string
		month         time.Time
	}{"in a month": {"DELETE", "hours", month(-3)}, "in a batch": {"INSERT", "purge_traces", month(0)}} {
		t.Run(name, func(t *testing.T) {
			f := startDue(t)
			if name == "in a batch" {
				f.holdOn("actor_id", "nobody")
			}
			f.add(times(2500, func(int) event { return f.plain(event{"id": f.uuid().String(), "timestamp": stamp(stalled.month)}) })...)
			f.awaitAge()
			time.Sleep(time.Second) // so that they are due under either policy
			reached, resume := f.stall(stalled.change, stalled.table, "true")
			execute(t, connect(t, f.site.DatabaseURL), `UPDATE policies SET due_at = 0`)
			f.serve()
			reached()
			var change sync.WaitGroup
			change.Go(func() { call[event](f.caller, settingPolicy(`{"keep":"3s"}`)) })
			f.awaitSQL(`keep_seconds = 3 OR EXISTS (SELECT FROM pg_locks WHERE classid = 'holds'::regclass AND NOT granted) FROM policies`)
			resume()
			change.Wait()
			f.awaitSQL(`EXISTS (SELECT FROM jobs WHERE name = 'retention')`)
			if left := f.count("retained_only=true"); f.wentAtOnce() > 0 || left < 2900-2048 {
				t.Errorf("%d events went at once, and %d are left", f.wentAtOnce(), left)
			}
		})
	}
}

func TestTheServerPurgesAMonthAtOnce(t *testing.T) {
	f := startDue(t)
	execute(t, connect(t, f.site.DatabaseURL), `UPDATE policies SET due_at = 0`) // spares the minute for second thoughts
	f.serve()
	harness.Eventually(t, "the month has gone", func() bool { return f.count("") == 0 })
	if n := f.wentAtOnce(); n != 400 {
		t.Errorf("%d of 400 events went at once", n)
	}
}
