package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/localpg"
)

func TestOnlyAFirstStartCreatesAnything(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	folder := filepath.Join(parent, "data")
	site := harness.Private(t).With("AUDITAPI_DATA_DIR=" + folder)
	checks := [][]string{{"verify", "--save", filepath.Join(parent, "saved")}, {"status"}, {"keys", "list"}, {"retention", "run"}}
	for _, command := range checks {
		fails(t, site, "there is no database in "+folder, command...)
	}
	if made, _ := os.ReadDir(parent); len(made) > 0 {
		t.Fatalf("the checks made %v", made)
	}

	site.Serve().Stop()
	for _, part := range []string{"postgres", "secret"} {
		path, aside := filepath.Join(folder, part), filepath.Join(parent, part)
		if err := os.Rename(path, aside); err != nil {
			t.Fatal(err)
		}
		for _, command := range [][]string{checks[0], {"migrate"}, serve} {
			fails(t, site, path, command...)
		}
		if _, err := os.Stat(path); err == nil {
			t.Fatalf("there is a new %s", path)
		}
		if err := os.Rename(aside, path); err != nil {
			t.Fatal(err)
		}
	}
	site.Run(checks[0]...)

	if err := os.WriteFile(filepath.Join(folder, "secret"), []byte(harness.Secret), 0o600); err != nil {
		t.Fatal(err)
	}
	fails(t, site, filepath.Join(folder, "secret"), "status")
}

func TestVerifyingNothingFails(t *testing.T) {
	t.Parallel()
	site := harness.Migrated(t)
	fails(t, site, "no tenant", "verify")
	if result := site.Try("verify", "--json"); result.ExitCode != 1 || !strings.Contains(result.Stdout, `"ok":false`) {
		t.Errorf("verify --json: %+v", result)
	}
}

func TestCommandsTakeTurnsAtThePrivateDatabase(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	site := harness.Private(t).With("AUDITAPI_DATA_DIR=" + folder)
	harness.Binary(t)
	var commands sync.WaitGroup
	for range 4 {
		commands.Go(func() {
			if result := site.Try("keys", "create", "--tenant", "acme", "--can", "read"); result.ExitCode != 0 {
				t.Errorf("one of four at once: %+v", result)
			}
		})
	}
	commands.Wait()

	other, err := localpg.Start(t.Context(), localpg.Config{Dir: filepath.Join(folder, "postgres")}) // as a long verify does
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = other.Stop() }()
	time.AfterFunc(2*time.Second, func() { _ = other.Stop() })
	site.Serve()
	if keys := decode[[]keyInfo](t, []byte(site.Run("keys", "list", "--tenant", "acme", "--json"))); len(keys) != 4 {
		t.Errorf("%d keys were made", len(keys))
	}
}
