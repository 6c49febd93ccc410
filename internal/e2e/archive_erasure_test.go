package e2e

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

// startWithFiles returns an archive of two files, each with ten events of each of the actors u-0 to u-2.
func startWithFiles(t *testing.T) archiving {
	t.Helper()
	a := startArchiving(t)
	for range 2 {
		a.add(times(30, func(i int) event { return a.full().with(event{"actor.id": "u-" + strconv.Itoa(i%3)}) })...)
		a.expire()
		a.purge()
	}
	return a
}

// serveArchive replaces the server by one that has the archive.
func (a archiving) serveArchive() {
	a.t.Helper()
	a.server.Stop()
	a.serve("--no-purge", "--archive", a.dir)
}

// filesAgree compares the files themselves with the model. It forgets the erasures, which mask an export.
func (a archiving) filesAgree(when string) {
	a.t.Helper()
	execute(a.t, connect(a.t, a.site.DatabaseURL), `DELETE FROM erasures`)
	a.nothingIsLost(when)
}

func (a archiving) awaitObstacle(id, text string) {
	a.t.Helper()
	harness.Eventually(a.t, "the erasure waits for "+text, func() bool {
		x := call[erasure](a.caller, get("/v1/erasures/"+id))
		if x.Status != "running" {
			a.t.Fatalf("got %+v, want it to wait for %s", x, text)
		}
		return strings.Contains(x.WaitingFor, text)
	})
}

func TestAnErasureRewritesArchiveFilesThatAnOlderBackupStillReads(t *testing.T) {
	a := startWithFiles(t)
	restored := harness.On(t, pgtest.URL(t))
	follow(t, "Of your own PostgreSQL", t.TempDir(),
		"DATABASE_URL="+pgtest.Direct(a.site.DatabaseURL), "NEW_URL="+pgtest.Direct(restored.DatabaseURL), "AUDITAPI_SECRET="+harness.Secret)
	files := a.files("*.parquet")
	original, _ := os.ReadFile(files[0])
	a.serveArchive()

	hold := a.holdOn("activity_type", "red")
	erased := a.log.erase(func(e event) bool { return e["actor.id"] == "u-0" && e["activity_type"] != "red" })
	x := a.previewAndErase(`{"actor_id":"u-0"}`)
	if x.Erased != erased || x.Held != 20-erased || x.Held == 0 || !maps.Equal(x.HeldBy, map[string]int{hold: x.Held}) {
		t.Errorf("got %+v, want %d erased and the rest held by %s", x, erased, hold)
	}
	older := archiving{&fixture{caller: a.caller, site: restored, log: a.log}, a.dir}
	older.nothingIsLost("by a database that knows of no erasure")
	a.lift(hold)
	a.awaitErasure(x.ID)
	a.log.erase(having("actor.id", "u-0"))
	older.nothingIsLost("after the hold's release")
	if a.leavesFiles(2); a.verifiedRows(files[0]) != 30 {
		t.Error("the manifest of a rewritten file does not count its rows")
	}

	// A rewritten file is good only under its own name, and unchanged.
	rewritten, _ := os.ReadFile(files[0])
	other, _ := os.ReadFile(files[1])
	put := func(content []byte) {
		if err := os.WriteFile(files[0], content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, content := range [][]byte{other, bytes.Replace(rewritten, []byte("u-1"), []byte("u-9"), 1), bytes.Replace(rewritten, []byte("outcome"), []byte("outcomb"), 1)} {
		put(content)
		older.refuses("", "has been altered")
	}

	// A copy from a backup of the folder is masked, until the command erases it again.
	put(original)
	a.nothingIsLost("with a file from before the erasure")
	if out := a.site.Run("archive", "rewrite", a.dir); !strings.Contains(out, "rewrote 1 of 2 files") {
		t.Error(out)
	}
	older.nothingIsLost("after the command")
	a.site.Run("verify")
}

func TestAnErasureNamesTheArchiveFileThatItCannotReach(t *testing.T) {
	a := startWithFiles(t)
	files := a.files("*.parquet")
	move := func(from, to string) {
		if err := os.Rename(from, to); err != nil {
			t.Fatal(err)
		}
	}
	a.refused(erasing(`{"actor_id":"u-0","dry_run":true}`), "unavailable", filepath.Base(files[0]))
	id := decode[erasure](t, a.send(erasing(`{"actor_id":"u-0"}`)).Body).ID
	a.awaitObstacle(id, filepath.Base(files[0]))
	a.awaitObstacle(id, "--archive "+a.dir)

	move(files[0], files[0]+".away")
	fails(t, a.site, files[0]+" is missing", "archive", "rewrite", a.dir)
	if x := call[erasure](a.caller, get("/v1/erasures/"+id)); x.Status != "running" || x.Erased != 10 {
		t.Errorf("got %+v, want the other file erased", x)
	}
	a.serveArchive()
	a.awaitObstacle(id, files[0]+" is missing")

	stranger := filepath.Join(a.dir, "acme", "000000000061-aaaaaaaaaaaa.parquet")
	if err := os.WriteFile(stranger, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	move(files[0]+".away", files[0])
	a.awaitObstacle(id, "no record of "+stranger)
	move(stranger, filepath.Join(a.dir, "elsewhere"))
	if x := a.awaitErasure(id); x.Erased != 20 || x.WaitingFor != "" {
		t.Errorf("got %+v", x)
	}
	a.log.erase(having("actor.id", "u-0"))
	a.filesAgree("in the end")
}

func TestAnErasureReachesAnArchiveFileThatIsBeingWritten(t *testing.T) {
	a := startArchiving(t)
	a.serveArchive()
	a.add(times(30, func(int) event { return a.full().with(event{"actor.id": "u"}) })...)
	a.expire()
	reached, resume := a.stall("UPDATE", "archive_files", whileWriting)
	purge := a.startPurge()
	reached()
	id := decode[erasure](t, a.send(erasing(`{"actor_id":"u"}`)).Body).ID
	harness.Eventually(t, "the log is erased", func() bool { return call[erasure](a.caller, get("/v1/erasures/"+id)).Erased == 30 })
	resume()
	a.finishes(purge)
	a.awaitErasure(id)
	a.log.erase(having("actor.id", "u"))
	a.filesAgree("in the end")
}

func TestAKillInTheRewriteOfAnArchiveFileLosesNothing(t *testing.T) {
	a := startWithFiles(t)
	id := decode[erasure](t, a.send(erasing(`{"actor_id":"u-0"}`)).Body).ID
	a.log.erase(having("actor.id", "u-0"))
	for _, step := range []struct{ name, condition string }{
		{"it is being written", whileWriting},
		{"it has taken the old one's place", `OLD.state = 'writing' AND NEW.state = 'abandoned' AND OLD.touched_at > '2000-01-01'`},
	} {
		reached, resume := a.stall("UPDATE", "archive_files", step.condition)
		rewrite := a.site.Command("archive", "rewrite", a.dir)
		if err := rewrite.Start(); err != nil {
			t.Fatal(err)
		}
		reached()
		if err := rewrite.Process.Kill(); err != nil || rewrite.Wait() == nil {
			t.Fatalf("the command outlived its kill: %v", err)
		}
		resume()
		a.nothingIsLost("after a kill as " + step.name)
		execute(t, connect(t, a.site.DatabaseURL), `UPDATE archive_files SET touched_at = '1999-01-01'`) // or the next would wait for it
	}
	a.site.Run("archive", "rewrite", a.dir)
	a.awaitErasure(id)
	a.leavesFiles(2)
	for _, path := range a.files("*.parquet") {
		a.verifiedRows(path)
	}
	a.filesAgree("in the end")
}

func TestAnErasureFollowsARowThroughItsKeys(t *testing.T) {
	a := startArchiving(t)
	a.serveArchive()
	// add stores changes as `consume postgres` does: each is the row's name, the activity, its key and any previous key.
	add := func(changes ...string) {
		for _, text := range changes {
			words := append(strings.Fields(text), "")
			e := a.plain(event{
				"timestamp": stamp(month(0).AddDate(0, 0, len(a.log))), "activity_group": "shop", "parent_flow.type": "transaction",
				"activity_status": words[0], "activity_type": words[1], "entity.type": "people", "entity.id": words[2], "entity.after_value": `"` + private + `"`,
			})
			if words[3] != "" {
				e["metadata.previous_id"] = words[3]
			}
			a.add(e)
		}
	}
	add("early insert 1", "early delete 1", "ann insert 1", "ann update 2 1", "bob insert 7", "bob update 8 7")
	a.expire()
	a.purge()
	add("ann update 2", "late insert 1", "ann update 3 2", "bob update 8", "bob update 9 8", "next insert 9",
		"cy insert 20", "both update 21 20", "cy2 update 21", "dee insert 20", "invoice issue 31 30", "other insert 30")

	for _, c := range []struct {
		id   string
		rows []string
	}{
		{"3", []string{"ann"}},
		{"7", []string{"bob"}},
		{"20", []string{"cy", "both", "dee"}}, // The key has passed to another row, so the first is not followed.
		{"31", []string{"invoice"}},
	} {
		want := 0
		for _, row := range c.rows {
			want += a.log.erase(having("activity_status", row))
		}
		if x := a.previewAndErase(`{"entity_type":"people","entity_id":"` + c.id + `"}`); x.Erased != want {
			t.Errorf("erasing %s: got %+v, want %d erased", c.id, x, want)
		}
	}
	a.site.Run("verify")
	a.filesAgree("in the end")
}

func TestServersThatEraseInTheArchiveAtOnceBringNothingBack(t *testing.T) {
	a := startArchiving(t)
	a.add(times(120, func(i int) event { return a.full().with(event{"actor.id": "u-" + strconv.Itoa(i%12)}) })...)
	a.expire()
	a.purge()
	a.serveArchive()
	a.site.Serve("--no-purge", "--archive", a.dir)
	var ids []string
	for i := range 10 {
		actor := "u-" + strconv.Itoa(i)
		a.log.erase(having("actor.id", actor))
		if ids = append(ids, decode[erasure](t, a.send(erasing(`{"actor_id":"`+actor+`"}`)).Body).ID); i%3 == 2 {
			a.site.Run("archive", "rewrite", a.dir)
		}
	}
	for _, id := range ids {
		if x := a.awaitErasure(id); x.Erased+x.AlreadyErased != 10 {
			t.Errorf("got %+v, want 10 events counted", x)
		}
	}
	a.filesAgree("in the end")
}
