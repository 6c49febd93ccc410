package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// The steps of archiving, as the changes to archive_files that end them.
const (
	whileWriting = `OLD.state = 'writing' AND NEW.state = 'writing'`
	onEntering   = `OLD.state = 'writing' AND NEW.state = 'kept'`
)

// startPurge runs a purge in the background.
func (a archiving) startPurge() *exec.Cmd {
	a.t.Helper()
	cmd := a.site.Command("retention", "run", "--archive", a.dir)
	cmd.Stderr = new(strings.Builder)
	if err := cmd.Start(); err != nil {
		a.t.Fatal(err)
	}
	return cmd
}

func (a archiving) finishes(purge *exec.Cmd) {
	a.t.Helper()
	if err := purge.Wait(); err != nil {
		a.t.Fatalf("%v: %s", err, purge.Stderr)
	}
}

// purgeAllButFailures archives all that is due, and leaves the failures both in their file and in the log.
func (a archiving) purgeAllButFailures() {
	a.t.Helper()
	reached, resume := a.stall("UPDATE", "archive_files", whileWriting)
	purge := a.startPurge()
	reached()
	hold := a.holdOn("outcome", "failure")
	resume()
	a.finishes(purge)
	a.lift(hold)
}

// leavesFiles fails the test unless the folder has so many files, their manifests and nothing else.
func (a archiving) leavesFiles(n int) {
	a.t.Helper()
	if all := a.files("*"); len(a.files("*.parquet")) != n || len(a.files("_*.manifest.json")) != n || len(all) != 2*n {
		a.t.Errorf("want %d files with their manifests, got %q", n, all)
	}
}

func TestAKillAtEachStepOfArchivingLosesNothing(t *testing.T) {
	a := startArchiving(t)
	a.add(times(2500, func(int) event { return a.plain(event{"actor.name": private}) })...)
	a.expire()
	for _, step := range []struct{ name, change, condition string }{
		{"a file is named", "INSERT", "true"},
		{"it is being written", "UPDATE", whileWriting},
		{"it is on disk, and is being entered", "UPDATE", onEntering},
		{"it is entered, and what earlier kills left is being removed", "DELETE", "true"},
		{"the first batch is being purged", "UPDATE", "OLD.state = 'kept'"},
		{"the last batch is being purged", "UPDATE", "OLD.state = 'kept' AND NEW.unpurged IS NULL"},
	} {
		reached, resume := a.stall(step.change, "archive_files", step.condition)
		purge := a.startPurge()
		reached()
		if err := purge.Process.Kill(); err != nil || purge.Wait() == nil {
			t.Fatalf("the purge outlived its kill: %v", err)
		}
		resume()
		if a.nothingIsLost("after a kill as "+step.name) == 0 {
			t.Fatalf("the purge had ended before %s", step.name)
		}
	}
	a.purge()
	if n := a.nothingIsLost("in the end"); n != 0 {
		t.Errorf("the log has %d events", n)
	}
	a.leavesFiles(1)
	a.site.Run("verify")
}

func TestALateEventAndAHoldInTheMiddleOfArchivingLoseNothing(t *testing.T) {
	a := startArchiving(t)
	a.add(a.events(300)...)
	early := a.holdOn("activity_type", "green")
	a.expire()
	reached, resume := a.stall("UPDATE", "archive_files", whileWriting)
	purge := a.startPurge()
	reached()
	a.add(a.full().with(event{"timestamp": a.log[0]["timestamp"], "activity_type": "late"}))
	held := a.count("activity_type=red")
	hold := a.holdOn("activity_type", "red")
	a.lift(early)
	resume()
	a.finishes(purge)
	a.nothingIsLost("after the purge")
	if n := a.count("activity_type=red&retained_only=true"); n != held || held == 0 {
		t.Errorf("the log has %d of %d held events", n, held)
	}

	a.lift(hold)
	a.expire()
	a.purge()
	if n := a.nothingIsLost("after the hold"); n != 0 {
		t.Errorf("the log has %d events", n)
	}
	if n := scalar[int](t, a.site, `SELECT sum(events) FROM archive_files`); n != len(a.log) {
		t.Errorf("the files have %d rows for %d events", n, len(a.log))
	}
}

func TestServersThatArchiveAtOnceKeepEachEventOnce(t *testing.T) {
	a := startArchiving(t)
	a.add(a.events(500)...)
	a.expire()
	a.server.Stop()
	purges := []*exec.Cmd{a.startPurge(), a.startPurge()}
	a.server = a.site.Serve("--archive", a.dir)
	a.Client = a.server.Client(t, a.key)
	for _, purge := range purges {
		a.finishes(purge)
	}
	a.add(a.events(10)...)
	harness.Eventually(t, "the server has purged the rest", func() bool { return a.count("retained_only=true") == 0 })
	a.nothingIsLost("in the end")
	a.server.Stop()
	a.leavesFiles(2)
}

func TestArchivingOneTenantLeavesTheOthersAlone(t *testing.T) {
	a := archiving{startManual(t), t.TempDir()}
	a.add(a.events(5)...)
	a.site.Key("other", "read")
	a.site.Run("retention", "run", "--tenant", "other", "--archive", a.dir)
	a.holdAll(nil).purgeUnheld()
}

func TestAServerLetsAFewDueEventsWaitForMore(t *testing.T) {
	a := startArchiving(t)
	a.add(a.events(5)...)
	a.expire()
	a.purge()
	db := connect(t, a.site.DatabaseURL)
	execute(t, db, `UPDATE archive_files SET touched_at = now() + interval '1 hour'`) // so the last file stays recent
	a.add(a.events(5)...)
	a.expire()
	a.site.Serve("--archive", a.dir)
	harness.Eventually(t, "the server has had a turn", func() bool {
		return scalar[bool](t, a.site, `SELECT EXISTS (SELECT FROM jobs WHERE name = 'retention')`)
	})
	a.leavesFiles(1)
	execute(t, db, `UPDATE archive_files SET touched_at = now() - interval '1 hour'`)
	harness.Eventually(t, "the server has purged them", func() bool { return a.count("retained_only=true") == 0 })
	a.leavesFiles(2)
}

func TestAnArchivedTenantIsNotPurgedWithoutItsArchive(t *testing.T) {
	a := startArchiving(t)
	a.add(a.events(20)...)
	a.expire()
	unflagged := a.site.Serve()
	harness.Eventually(t, "status shows why the server does not purge", func() bool {
		r := a.site.Try("status")
		return r.ExitCode != 0 && strings.Contains(r.Stdout+r.Stderr, "--archive "+a.dir)
	})
	unflagged.Stop()
	fails(t, a.site, "--archive "+a.dir, "retention", "run")
	a.refused(runningRetention(`{}`), "conflict", "--archive")
	a.agreeOnAll()

	// A file that is spoiled between its entry and its purge stops that.
	a.purgeAllButFailures()
	path := a.files("*.parquet")[0]
	if err := os.Rename(path, path+".away"); err != nil {
		t.Fatal(err)
	}
	fails(t, a.site, "is missing", "retention", "run", "--archive", a.dir)
	fails(t, a.site, "lacks the files", "retention", "run", "--archive", filepath.Join(t.TempDir(), "unmounted"))
	if err := os.Rename(path+".away", path); err != nil {
		t.Fatal(err)
	}
	if a.nothingIsLost("after the refusals") == 0 {
		t.Error("no event was held")
	}

	a.add(a.events(5)...)
	a.expire()
	a.site.Run("retention", "run", "--no-archive")
	a.refuses("", "5 events from")
	sameEvents(t, "what was archived", a.archived("sort=seq&retained_only=true"), project(a.log[:20], "standard"))
	sameEvents(t, "a scope that ends before the loss", a.archived("sort=seq&as_of=20"), project(a.log[:20], "standard"))
}
