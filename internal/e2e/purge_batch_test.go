package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

// addYoung adds events that no policy makes due, however slow the test is: the log's clock is put ahead.
func (f *fixture) addYoung(owner *harness.Site, events ...event) {
	f.t.Helper()
	execute(f.t, connect(f.t, owner.DatabaseURL), `UPDATE logs SET received_at = received_at + 3600e6::bigint WHERE id = `+acmeLog)
	f.add(events...)
}

func TestWholeSegmentsGoAndLeaveEveryProof(t *testing.T) {
	t.Parallel()
	owner := harness.On(t, pgtest.URL(t))
	serving, purging := separateRoles(t, owner)
	f := startOn(t, harness.On(t, serving).With("AUDITAPI_PURGE_DATABASE_URL="+purging), "--no-purge")
	a, other := archiving{f, t.TempDir()}, f.newKey("other", everyPermission)
	other.append(f.events(100)...)
	call[event](other, settingPolicy(`{"keep":"2s"}`))
	call[event](f.caller, settingPolicy(`{"keep":"2s","activity_group":"red"}`))

	// Of the tree's blocks, the first goes whole, the second has a checkpoint, and the last has events that stay.
	f.add(f.busy(300, 300)...)
	auditor := f.auditor(f.key)
	early := auditor.checkpoint()
	f.add(f.busy(850, 600)...)
	a.expire()
	due := len(f.log)
	f.addYoung(owner, f.busy(200, 600)...)
	whole, late := slices.Clone(f.log), auditor.checkpoint()
	begun := f.step(over("sort=seq"), 10)

	out := f.site.Run("retention", "run", "--archive", a.dir)
	if !strings.Contains(out, fmt.Sprintf("acme: purged %d events", due)) || !strings.Contains(out, "other: purged 100 events") {
		t.Errorf("want %d events and 100, got:\n%s", due, out)
	}
	a.nothingIsLost("after the purge")
	f.log.forget(func(e event) bool { return number(e["seq"]) <= due })
	f.add(f.busy(20, 20)...)
	for _, resource := range []string{"entities", "flows"} {
		f.log.checkSubjects(t, f.finish(overList(resource, "")))
	}
	for range 12 {
		f.agree(retained(f.wideScope(whole)).Encode())
		f.eventStats(retained(f.statsQuery(whole))).check(t, f.log)
	}
	f.refused(begun.next(10), "purged", "walk")
	f.refused(get("/v1/events?from=1900-01-01"), "purged", "retained_only")
	for _, from := range []client.Checkpoint{early, late} {
		_, err := auditor.CheckpointAfter(t.Context(), from)
		auditor.holds(err)
	}
	auditor.prove(f.log[due], late)
	f.site.Run("verify")
}

func TestADumpWhoseSnapshotIsFromBeforeAPurgeIsWhole(t *testing.T) {
	t.Parallel()
	site := harness.On(t, pgtest.PlainURL(t))
	site.Run("migrate")
	f := startOn(t, site, "--no-purge")
	f.add(times(400, func(int) event { return f.plain(event{"raw": f.noise(2000)}) })...)
	f.holdAll(nil)
	holder := connect(t, site.DatabaseURL)
	execute(t, holder, `BEGIN ISOLATION LEVEL REPEATABLE READ`)
	var snapshot string // stands for that of a pg_dump that has yet to lock the tables
	if err := holder.QueryRow(t.Context(), `SELECT pg_export_snapshot()`).Scan(&snapshot); err != nil {
		t.Fatal(err)
	}
	if site.Run("retention", "run"); f.count("") != 0 {
		t.Fatal("the events have not been purged")
	}
	f.site = restore(t, run(t, nil, pgtest.Tool(t, "pg_dump"), "--snapshot", snapshot, "--dbname", site.DatabaseURL))
	f.serve("--no-purge")
	f.agreeOnAll()
}

func TestAnErasureWaitsForARewriteAndKeepsNoHoldWaiting(t *testing.T) {
	f := startManual(t)
	f.add(f.plain(event{"actor.id": "gone", "actor.name": "N"}))
	rewriter := connect(t, f.site.DatabaseURL)
	execute(t, rewriter, `BEGIN`, `SELECT pg_advisory_xact_lock('segments'::regclass::integer, `+acmeLog+`)`)
	var erasure sync.WaitGroup
	erasure.Go(func() {
		if res, err := f.Try(erasing(`{"actor_id":"gone"}`)); err != nil || res.Status >= http.StatusMultipleChoices {
			t.Errorf("the erasure: %v, %v", res, err)
		}
	})
	f.awaitSession(`wait_event = 'advisory'`)
	if scalar[bool](t, f.site, `SELECT EXISTS (SELECT FROM pg_locks JOIN pg_database d ON d.oid = database
		WHERE datname = current_database() AND classid = 'holds'::regclass)`) {
		t.Error("the erasure waits with the holds locked")
	}
	execute(t, rewriter, `ROLLBACK`)
	erasure.Wait()
}

func TestAPolicyThatChangesDuringAServersPurgeHasItsGrace(t *testing.T) {
	f := startManual(t)
	for range 2 {
		f.addLarge(f.events(20)...)
	}
	f.holdAll(nil)
	time.Sleep(time.Second) // so that they are due under either policy
	reached, resume := f.stall("INSERT", "purge_traces", "true")
	execute(t, connect(t, f.site.DatabaseURL), `UPDATE policies SET due_at = 0`)
	f.serve()
	reached()
	var change sync.WaitGroup
	change.Go(func() { call[event](f.caller, settingPolicy(`{"keep":"3s"}`)) })
	f.awaitSession(`pid IN (SELECT pid FROM pg_locks WHERE classid = 'holds'::regclass AND NOT granted)`)
	resume()
	change.Wait()
	f.awaitSQL(`EXISTS (SELECT FROM jobs WHERE name = 'retention')`)
	if left := f.count("retained_only=true"); left != 20 {
		t.Errorf("%d events are left, want the 20 that are not of the first batch", left)
	}
}
