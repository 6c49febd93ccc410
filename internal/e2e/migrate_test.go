package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

var serve = []string{"serve", "--addr", "127.0.0.1:0"}

// fails fails the test unless a command exits non-zero with a message that names the cause, in any case.
func fails(t *testing.T, site *harness.Site, cause string, args ...string) {
	t.Helper()
	result := site.Try(args...)
	if result.ExitCode <= 0 || !strings.Contains(strings.ToLower(result.Stderr), strings.ToLower(cause)) {
		t.Errorf("auditapi %q: got %+v, want a failure that names %q", args, result, cause)
	}
}

func TestMigratingAtOnceIsSafe(t *testing.T) {
	t.Parallel()
	site := harness.On(t, pgtest.URL(t))
	harness.Binary(t)

	var commands sync.WaitGroup
	for range 4 {
		commands.Go(func() {
			if result := site.Try("migrate", fmt.Sprint("--citus=", pgtest.Citus())); result.ExitCode != 0 {
				t.Errorf("migrate: %+v", result)
			}
		})
	}
	commands.Wait()

	f := startOn(t, site)
	f.add(f.events(20)...)
	decode[map[string]any](t, []byte(site.Run("migrate", "--json")))
	f.agreeOnAll()
}

func TestAnEmptyDatabaseNeedsMigrateFirst(t *testing.T) {
	t.Parallel()
	site := harness.On(t, pgtest.URL(t))
	for _, command := range [][]string{serve, {"status"}, {"keys", "list"}, {"keys", "create", "--tenant", "acme", "--can", "read"}} {
		fails(t, site, "auditapi migrate", command...)
	}
}

func TestAnOlderBinaryRefusesANewerSchema(t *testing.T) {
	f := start(t)
	execute(t, connect(t, f.site.DatabaseURL),
		`CREATE TEMPORARY TABLE next AS SELECT * FROM schema_migrations ORDER BY version DESC LIMIT 1`,
		`UPDATE next SET version = version + 1`,
		`INSERT INTO schema_migrations SELECT * FROM next`)

	for _, command := range [][]string{serve, {"migrate"}, {"status"}, {"keys", "create", "--tenant", "acme", "--can", "read"}} {
		fails(t, f.site, "newer", command...)
	}
	f.refused(get("/readyz"), "unavailable", "")
}

func TestTheSecretMustBeTheRightOne(t *testing.T) {
	t.Parallel()
	site := harness.Migrated(t)
	for _, secret := range []string{"", "too short", harness.Secret + "!"} {
		for _, command := range [][]string{serve, {"migrate"}, {"keys", "create", "--tenant", "acme", "--can", "read"}} {
			fails(t, site.With("AUDITAPI_SECRET="+secret), "AUDITAPI_SECRET", command...)
		}
	}

	file := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(file, []byte(harness.Secret+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	server := site.With("AUDITAPI_SECRET=", "AUDITAPI_SECRET_FILE="+file).Serve()
	if res := server.Client(t, "").Get("/readyz"); res.Status != http.StatusOK {
		t.Errorf("/readyz: %v", res)
	}
}

func TestStatusShowsEachLog(t *testing.T) {
	f := start(t)
	f.newKey("other", "write").append(f.events(2)...)
	f.add(f.events(5)...)
	f.awaitMerges()

	if got := f.status("acme", "events"); got.Head != 5 || got.Merged != 5 {
		t.Errorf("got %+v, want 5 events, with nothing to merge", got)
	}
	if got := f.status("other", "events"); got.Head != 2 {
		t.Errorf("got %+v, want 2 events", got)
	}
	if got, want := f.status("acme", "system"), f.count("log=system"); got.Head != want {
		t.Errorf("got %+v, want %d events", got, want)
	}
	if text := f.site.Run("status"); !strings.Contains(text, "acme") || !strings.Contains(text, "other") {
		t.Errorf("status printed %s", text)
	}
}
