package format1_test

import (
	"archive/zip"
	"context"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

func TestMain(m *testing.M) { harness.Main(m) }

var released = flag.String("released", "", "a `BINARY` of the first release, with which TestAllThatWasStoredStillWorks makes "+fixtureFile+" again")

// fixtureFile has all that the first release left behind in [record]: a dump, an archive, a spool, an export, saved
// checkpoints, and a recording of what it answered.
const fixtureFile = "testdata/released.zip"

type recording struct {
	Keys          map[string]string // by tenant
	Exchanges     []exchange
	Archived      string // the export of the archive
	PublicKey     string
	WebhookSecret string
	Erasure       string // the id of the one that is unfinished
}

type exchange struct {
	Tenant, Target string
	Status         int
	Body           string
}

// A fixture is an installation of the first release.
type fixture struct {
	recording
	t   *testing.T
	dir string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func unpack(t *testing.T) *fixture {
	t.Helper()
	f, files := &fixture{t: t, dir: filepath.Join(t.TempDir(), "released")}, must(zip.OpenReader(fixtureFile))
	defer files.Close()
	f.check(os.CopyFS(f.dir, files))
	f.check(json.Unmarshal(must(os.ReadFile(f.path("recording.json"))), &f.recording))
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

// restore loads the dump, and undoes what the time since has done to it.
func (f *fixture) restore(url string) {
	f.t.Helper()
	psql := exec.Command(pgtest.Tool(f.t, "psql"), "-Xq1", "--set", "ON_ERROR_STOP=1", "--dbname", url, "--file", f.path("dump.sql"),
		"--command", "UPDATE public.report_runs SET expires_at = now() + '1 day'")
	if out, err := psql.CombinedOutput(); err != nil {
		f.t.Fatalf("%v: %s", err, out)
	}
}

// restored returns a site on a new database that has the dump, and a session there. Its webhook is gone, since only
// one test at a time can listen at that address.
func restored(t *testing.T) (*fixture, *harness.Site, *pgx.Conn) {
	t.Helper()
	t.Parallel()
	f, url := unpack(t), pgtest.URL(t)
	f.restore(pgtest.Direct(url))
	conn := f.connect(pgtest.Direct(url))
	f.exec(conn, `DELETE FROM webhooks`)
	return f, harness.On(t, url), conn
}

// connect returns a session of an owner who knows the way past the guard.
func (f *fixture) connect(url string) *pgx.Conn {
	f.t.Helper()
	conn := must(pgx.Connect(f.t.Context(), url))
	f.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	f.exec(conn, `SET auditapi.destroy = on`)
	return conn
}

func (f *fixture) exec(conn *pgx.Conn, statements ...string) {
	f.t.Helper()
	for _, sql := range statements {
		if _, err := conn.Exec(f.t.Context(), sql); err != nil {
			f.t.Fatalf("%s: %v", sql, err)
		}
	}
}

func (f *fixture) scalar(conn *pgx.Conn, sql string) (value string) {
	f.t.Helper()
	f.check(conn.QueryRow(f.t.Context(), `SELECT coalesce((`+sql+`)::text, '')`, pgx.QueryExecModeSimpleProtocol).Scan(&value))
	return value
}

// ask does without the harness's client, which holds a server to today's OpenAPI document.
func (f *fixture) ask(server *harness.Server, tenant, target, body string) exchange {
	f.t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	req := must(http.NewRequestWithContext(f.t.Context(), method, server.URL+target, strings.NewReader(body)))
	req.Header.Set("Authorization", "Bearer "+f.Keys[tenant])
	req.Header.Set("Content-Type", "application/json")
	res, err := http.DefaultClient.Do(req)
	f.check(err)
	defer res.Body.Close()
	return exchange{tenant, target, res.StatusCode, string(must(io.ReadAll(res.Body)))}
}

// call returns the body of a request that must succeed.
func (f *fixture) call(server *harness.Server, tenant, target, body string) string {
	f.t.Helper()
	x := f.ask(server, tenant, target, body)
	if x.Status >= http.StatusMultipleChoices {
		f.t.Fatalf("%s of %s: %d %.600s", target, tenant, x.Status, x.Body)
	}
	return x.Body
}

// answersAsBefore asks again all that the first release was asked about some tenants.
func (f *fixture) answersAsBefore(server *harness.Server, tenants ...string) {
	f.t.Helper()
	for _, tenant := range tenants {
		asked := 0
		for _, was := range f.Exchanges {
			if was.Tenant != tenant {
				continue
			}
			is := f.ask(server, tenant, was.Target, "")
			if strings.Contains(was.Target, "session_id=") { // Its cursors now tell of erasures, and so does a new walk's fingerprint.
				changed := regexp.MustCompile(`"(next_cursor|fingerprint)":"[^"]*",?`)
				if strings.Contains(was.Target, "cursor=") {
					changed = regexp.MustCompile(`"next_cursor":"[^"]*",?`)
				}
				was.Body, is.Body = changed.ReplaceAllString(was.Body, ""), changed.ReplaceAllString(is.Body, "")
			}
			if asked++; is.Status != was.Status || was.Status == http.StatusOK && !within(parse(was.Body), parse(is.Body)) {
				same := 0
				for same < min(len(is.Body), len(was.Body)) && is.Body[same] == was.Body[same] {
					same++
				}
				same = max(same-100, 0)
				f.t.Errorf("%.200s of %s\nwas %d …%.400s\n is %d …%.400s", was.Target, tenant, was.Status, was.Body[same:], is.Status, is.Body[same:])
			}
		}
		if asked == 0 {
			f.t.Errorf("nothing was recorded of %s", tenant)
		}
	}
}

// parse keeps each event as its text, and so any body that is not one JSON object.
func parse(body string) any {
	var members map[string]json.RawMessage
	var items []json.RawMessage
	switch {
	case json.Unmarshal([]byte(body), &members) == nil && members["timestamp"] == nil:
		object := map[string]any{}
		for name, value := range members {
			object[name] = parse(string(value))
		}
		return object
	case json.Unmarshal([]byte(body), &items) == nil:
		array := []any{}
		for _, item := range items {
			array = append(array, parse(string(item)))
		}
		return array
	}
	return body
}

// within reports whether two answers are the same, but for members that the later one has gained.
func within(was, is any) bool {
	if reflect.TypeOf(was) != reflect.TypeOf(is) {
		return false
	}
	same := true
	switch was := was.(type) {
	case map[string]any:
		object, _ := is.(map[string]any)
		for name := range was {
			same = same && within(was[name], object[name])
		}
	case []any:
		array, _ := is.([]any)
		same = len(was) == len(array)
		for i := 0; same && i < len(was); i++ {
			same = within(was[i], array[i])
		}
	default:
		same = was == is
	}
	return same
}
