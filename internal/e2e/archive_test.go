package e2e

import (
	"bytes"
	"cmp"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/export/parquettest"
)

// An archiving is a fixture whose tenant is archived. Its own server purges nothing.
type archiving struct {
	*fixture
	dir string
}

func startArchiving(t *testing.T) archiving {
	t.Helper()
	a := archiving{startManual(t), filepath.Join(t.TempDir(), "archive")}
	a.site.Run("retention", "run", "--archive", a.dir)
	return a
}

// expire sets a policy, and returns when it has made every event due that it covers.
func (a archiving) expire(flags ...string) {
	a.t.Helper()
	a.site.Run(append([]string{"retention", "set", "--tenant", "acme", "--keep", "2s"}, flags...)...)
	execute(a.t, connect(a.t, a.site.DatabaseURL), `UPDATE policies SET due_at = 0`) // A server would wait a minute.
	newest := time.UnixMicro(scalar[int64](a.t, a.site, `SELECT received_at FROM logs WHERE id = `+acmeLog))
	harness.Eventually(a.t, "the events are old enough", func() bool { return time.Since(newest) > 2*time.Second })
}

func (a archiving) purge() { a.t.Helper(); a.site.Run("retention", "run", "--archive", a.dir) }

// exporting returns the command that exports a query from the archive.
func (a archiving) exporting(query string) []string {
	args := []string{"export", "--archive", a.dir}
	for name, values := range over(query).query {
		for _, value := range values {
			if key, ok := strings.CutPrefix(name, "metadata."); ok {
				args = append(args, "--metadata="+key+"="+value)
			} else {
				args = append(args, "--"+strings.ReplaceAll(name, "_", "-")+"="+value)
			}
		}
	}
	return args
}

func (a archiving) archived(query string) []event {
	a.t.Helper()
	return linesOf(a.t, []byte(a.site.Run(a.exporting(query)...)))
}

// nothingIsLost fails the test unless each event of the model is either in the log or in the archive.
func (a archiving) nothingIsLost(when string) (inLog int) {
	a.t.Helper()
	const query = "sort=seq&retained_only=true&fields=" + everyField
	live := a.all(query)
	both := append(a.archived("tenant=acme&sort=seq&fields="+everyField), live...)
	slices.SortFunc(both, func(x, y event) int { return cmp.Or(len(x["seq"])-len(y["seq"]), cmp.Compare(x["seq"], y["seq"])) })
	sameEvents(a.t, when, both, a.log)
	return len(live)
}

func (a archiving) files(pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(a.dir, "acme", pattern))
	return paths
}

// refuses fails the test unless an export fails for a cause, and gives nothing.
func (a archiving) refuses(query, cause string) {
	a.t.Helper()
	if r := a.site.Try(a.exporting(query)...); r.ExitCode == 0 || r.Stdout != "" || !strings.Contains(r.Stderr, cause) {
		a.t.Errorf("%q: got %.300v, want a failure that names %q", query, r, cause)
	}
}

// verifiedRows checks a file against its manifest, and returns the count in that.
func (a archiving) verifiedRows(path string) int {
	a.t.Helper()
	return decode[struct {
		Count int `json:"count"`
	}](a.t, []byte(a.site.With("AUDITAPI_URL="+a.server.URL, "AUDITAPI_KEY="+a.key).Run("verify", "--json", path))).Count
}

// eventOfRow returns the fields that are in clear in a row of an archive's file.
func eventOfRow(t *testing.T, row map[string]string) event {
	t.Helper()
	e := event{}
	for column, value := range row {
		switch {
		case column == "timestamp", column == "received_at":
			micros, _ := strconv.ParseInt(value, 10, 64)
			e[column] = stamp(time.UnixMicro(micros))
		case column == "metadata":
			for key, label := range decode[map[string]string](t, []byte(value)) {
				e["metadata."+key] = label
			}
		case !strings.HasSuffix(column, ".encrypted"):
			e[column] = value
		}
	}
	return e
}

func TestTheArchiveAnswersAnyScopeAsTheLogDid(t *testing.T) {
	a := startArchiving(t)
	a.add(a.events(1500)...)
	a.add(a.plain(event{"activity_id": "", "activity_group": "\x00\"é\n", "context": `{"n":1e400,"n":9007199254740993}`, "metadata.k": ""}))
	before := a.all("fields=" + everyField)
	a.expire("--activity-group", "red")
	a.purge()
	if n := a.nothingIsLost("after one group's purge"); n == 0 || n == len(a.log) {
		t.Fatalf("the log has %d events", n)
	}
	a.expire()
	a.purge()

	if !bytes.Equal(encode(a.archived("fields="+everyField)), encode(before)) {
		t.Error("the archive does not give what the log gave")
	}
	for range 25 {
		query := a.scope(a.log)
		query.Set("fields", pick(a.generator, "standard", everyField, "metadata.region,raw", "entity"))
		asOf, _ := strconv.Atoi(cmp.Or(query.Get("as_of"), strconv.Itoa(len(a.log))))
		sameEvents(t, query.Encode(), a.archived(query.Encode()), project(a.log.ordered(query, asOf), query.Get("fields")))
	}
	for _, format := range []string{"csv", "ndjson", "parquet"} {
		path := filepath.Join(t.TempDir(), "failures."+format)
		a.site.Run(append(a.exporting("outcome=failure"), "-o", path)...)
		if got, want := a.verifiedRows(path), len(a.log.matching(url.Values{"outcome": {"failure"}}, len(a.log))); got != want {
			t.Errorf("the manifest of %s counts %d events, want %d", format, got, want)
		}
	}

	files, rows := a.files("*.parquet"), 0
	for _, path := range files {
		theirs := parquettest.Rows(t, path)
		if rows += len(theirs); a.verifiedRows(path) != len(theirs) {
			t.Errorf("the manifest of %s does not count its %d rows", path, len(theirs))
		}
		for _, row := range theirs {
			seq, _ := strconv.Atoi(row["seq"])
			sameEvents(t, "what hyparquet reads", []event{eventOfRow(t, row)}, writtenBy(a.key, "", project(a.log[seq-1:seq], "standard")))
		}
	}
	if len(files) != 2 || rows != len(a.log) {
		t.Errorf("two purges left %d rows in %q", rows, files)
	}
	a.site.Run("verify")
}

func TestARestrictedReadOfTheArchiveIsGatedRecordedAndMasked(t *testing.T) {
	a := startArchiving(t)
	a.add(times(60, func(i int) event {
		return a.full().with(event{"actor.id": "u-" + strconv.Itoa(i%4), "actor.context": `{"session_id":"` + private + strconv.Itoa(i%4) + `"}`})
	})...)
	a.erase(`{"actor_id":"u-0"}`)
	a.log.erase(having("actor.id", "u-0"))
	a.expire()
	a.purge()
	a.add(a.full().with(event{"actor.id": "u-1"}))
	a.serveArchive()

	hold := a.holdOn("actor_id", "u-2")
	for _, actor := range []string{"u-1", "u-2"} {
		a.erase(`{"actor_id":"` + actor + `"}`)
	}
	a.log.erase(having("actor.id", "u-1"))
	later := a.holdOn("actor_id", "u-1")
	a.nothingIsLost("with a hold from before an erasure, and one from after")
	a.lift(hold)
	a.lift(later)
	a.log.erase(having("actor.id", "u-2"))
	a.add(a.full().with(event{"actor.id": "u-2"}))
	a.expire()
	a.purge()
	a.nothingIsLost("with an event from after the erasure")

	recorded := len(a.restrictedReads())
	a.archived("")
	if erased, whole := a.archived("session_id="+private+"1"), a.archived("session_id="+private+"3"); len(erased) != 0 || len(whole) != 15 {
		t.Errorf("an erased session has %d events, and another %d", len(erased), len(whole))
	}
	if records := a.restrictedReads(); len(records) != recorded+2 || holds(encode(records), private) {
		t.Errorf("two reads by session, and a standard one, left the records %v", records[min(recorded, len(records)):])
	}
	err := filepath.WalkDir(a.dir, func(path string, _ fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(path); holds(text, private) {
			t.Errorf("%s has a restricted value in clear", path)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}

	limited := archiving{&fixture{caller: a.caller, site: a.site.With("AUDITAPI_KEY=" + a.site.Key("acme", "read", "actor_id=u-3"))}, a.dir}
	limited.refuses("", "pinned")
	limited.refuses("actor_id=u-3&fields=raw", "restricted")
	if n := len(limited.archived("actor_id=u-3")); n != 15 {
		t.Errorf("a key read %d events inside its pin", n)
	}
	execute(t, connect(t, a.site.DatabaseURL), `ALTER TABLE segments ADD CONSTRAINT closed CHECK (false) NOT VALID`)
	a.refuses("fields=raw", "recording")
}

func TestADamagedArchiveNeverGivesAShortAnswer(t *testing.T) {
	a := startArchiving(t)
	for range 2 {
		a.add(a.events(50)...)
		a.expire()
		a.purge()
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	files := a.files("*.parquet")
	first, _ := os.ReadFile(files[0])
	second, _ := os.ReadFile(files[1])
	flipped := slices.Clone(second)
	flipped[len(flipped)/2] ^= 1
	for _, content := range [][]byte{flipped, second[:len(second)-1], first, nil} {
		must(os.WriteFile(files[1], content, 0o600))
		a.refuses("", "has been altered")
	}
	must(os.Remove(files[1]))
	a.refuses("", "is missing")
	sameEvents(t, "a scope that the missing file has no part of", a.archived("as_of=50&sort=seq"), project(a.log[:50], "standard"))

	for _, name := range []string{files[1], files[1] + ".partial", filepath.Join(a.dir, "acme", "copy.parquet")} {
		must(os.WriteFile(name, second, 0o600))
	}
	a.nothingIsLost("with copies of a file")

	execute(t, connect(t, a.site.DatabaseURL), `DELETE FROM archive_files WHERE first_seq = 51`)
	a.refuses("", "no record of "+files[1])
	must(os.Remove(files[1]))
	a.refuses("", "50 events have left the log")
}
