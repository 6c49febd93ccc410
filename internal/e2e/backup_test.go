package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

// follow runs the first shell block under a heading of docs/operations.md, in a folder and with some settings.
func follow(t *testing.T, heading, dir string, settings ...string) {
	t.Helper()
	page, err := os.ReadFile("../../docs/operations.md")
	block := regexp.MustCompile("(?s)# " + heading + "\n.*?```sh\n(.*?)```").FindSubmatch(page)
	if block == nil {
		t.Fatalf("the page has no such block: %v", err)
	}
	path := filepath.Dir(harness.Binary(t)) + ":" + filepath.Dir(pgtest.Tool(t, "pg_dump")) + ":" + os.Getenv("PATH")
	run(t, block[1], "env", append(append([]string{"-i", "-C", dir, "PATH=" + path}, settings...), "sh", "-eu")...)
}

// agreeAfterRestore checks that a site has the model's events and finishes a walk begun before the backup.
func (f *fixture) agreeAfterRestore(site *harness.Site, begun *walk) {
	f.t.Helper()
	f.site = site
	f.serve()
	f.agreeOnAll()
	f.log.check(f.t, f.finish(begun))
	f.add(f.events(10)...)
	site.Run("verify")
}

func TestBackupOfYourOwnPostgreSQL(t *testing.T) {
	f := start(t)
	f.add(f.events(600)...)
	begun, restored := f.step(over(""), 50), harness.On(t, pgtest.URL(t))
	follow(t, "Of your own PostgreSQL", t.TempDir(),
		"DATABASE_URL="+pgtest.Direct(f.site.DatabaseURL), "NEW_URL="+pgtest.Direct(restored.DatabaseURL), "AUDITAPI_SECRET="+harness.Secret)
	f.agreeAfterRestore(restored, begun)
}

func TestBackupOfThePrivatePostgreSQL(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	live := "AUDITAPI_DATA_DIR=" + filepath.Join(dir, "live")
	f := startOn(t, harness.Private(t).With(live))
	f.add(f.events(600)...)
	begun := f.step(over(""), 50)
	follow(t, "Of the private PostgreSQL", dir, live)
	f.append(f.events(5)...) // which the backup lacks
	f.agreeAfterRestore(f.site.With("AUDITAPI_DATA_DIR="+filepath.Join(dir, "backup")), begun)
}
