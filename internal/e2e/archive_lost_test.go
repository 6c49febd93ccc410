package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func (a archiving) writingOff(more ...string) []string {
	return append([]string{"archive", "write-off", a.dir, "--tenant", "acme", "--reason", "the disk died"}, more...)
}

func TestWritingOffALostFileEndsTheErasureThatWaitsForIt(t *testing.T) {
	a := startWithFiles(t)
	a.serveArchive()
	path, away := a.files("*.parquet")[0], filepath.Join(t.TempDir(), "away")
	fails(t, a.site, "is there", a.writingOff(path)...)
	fails(t, a.site, "has no file", a.writingOff("other.parquet")...)
	fails(t, a.site, "--all-missing", a.writingOff()...)
	if err := os.Rename(path, away); err != nil {
		t.Fatal(err)
	}
	id := decode[erasure](t, a.send(erasing(`{"actor_id":"u-0"}`)).Body).ID
	a.awaitObstacle(id, "archive write-off")

	if out := a.site.Run(a.writingOff("--all-missing")...); out != "Wrote off "+filepath.Base(path)+", and with it 30 events.\n" {
		t.Error(out)
	}
	if x := a.awaitErasure(id); x.Erased != 10 || x.WaitingFor != "" {
		t.Errorf("got %+v", x)
	}
	for activity, want := range map[string]string{"archive_written_off": `"reason":"the disk died"`, "erasure_finished": `"files_written_off":1`} {
		if got := a.all("log=system&activity_type=" + activity); len(got) != 1 || !strings.Contains(got[0]["context"], want) {
			t.Errorf("the records of %s are %v", activity, got)
		}
	}
	a.refuses("", "were lost with the file "+filepath.Base(path))
	sameEvents(t, "what is left", a.archived("sort=seq&retained_only=true"), project(a.log[30:], "standard"))
	a.site.Run("verify")

	// It turns up, with the values.
	if err := os.Rename(away, path); err != nil {
		t.Fatal(err)
	}
	next := decode[erasure](t, a.send(erasing(`{"actor_id":"u-1"}`)).Body).ID
	a.awaitObstacle(next, "is there again")
	a.site.Run("archive", "rewrite", a.dir)
	a.awaitErasure(next)
	a.log.erase(having("actor.id", "u-0"))
	a.log.erase(having("actor.id", "u-1"))
	a.filesAgree("in the end")
}

func TestTheEventsOfALostFileThatTheLogStillHasAreArchivedAgain(t *testing.T) {
	a := startArchiving(t)
	a.add(a.events(20)...)
	a.expire()
	a.purgeAllButFailures()
	held := slices.DeleteFunc(project(a.log, "standard"), func(e event) bool { return e["outcome"] != "failure" })
	path := a.files("*.parquet")[0]
	if err := os.Remove(path); err != nil || len(held) == 0 {
		t.Fatal(len(held), err)
	}
	fails(t, a.site, "is missing", "retention", "run", "--archive", a.dir)
	a.site.Run(a.writingOff(path)...)
	a.purge()
	sameEvents(t, "the new file", a.archived("sort=seq&retained_only=true"), held)
}
