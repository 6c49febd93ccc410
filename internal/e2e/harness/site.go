package harness

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/pgtest"
)

// Secret is the AUDITAPI_SECRET of every site that [On] makes.
const Secret = "a secret for tests that is long enough"

// A Site is one installation of auditapi: the settings that its commands and servers run with.
type Site struct {
	// DatabaseURL is empty for a site that runs its own private PostgreSQL.
	DatabaseURL string

	t       testing.TB
	env     []string
	program string // if it is not [Binary]
}

// Private returns a site with an empty data folder and no other setting.
func Private(t testing.TB) *Site {
	t.Helper()
	inherited := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "AUDITAPI_") || strings.HasPrefix(setting, "DATABASE_URL=")
	})
	return &Site{t: t, env: append(inherited, "AUDITAPI_DATA_DIR="+t.TempDir())}
}

// On returns a site on the given database, which it does not migrate.
func On(t testing.TB, databaseURL string) *Site {
	t.Helper()
	site := Private(t).With("DATABASE_URL="+databaseURL, "AUDITAPI_SECRET="+Secret, "AUDITAPI_REPLICA_URL="+pgtest.ReplicaURL(databaseURL))
	site.DatabaseURL = databaseURL
	return site
}

var migrated pgtest.Template

// Migrated returns a site on a new database of its own, ready to serve. Such sites may share a root key.
func Migrated(t testing.TB) *Site {
	t.Helper()
	return On(t, migrated.URL(t, func(url string) { On(t, url).Run("migrate", fmt.Sprint("--citus=", pgtest.Citus())) }))
}

// With returns a copy of the site in which each NAME=VALUE overrides that environment variable.
func (s *Site) With(settings ...string) *Site {
	site := *s
	site.env = slices.Concat(s.env, settings)
	return &site
}

// Running returns a copy of the site that runs another build of auditapi.
func (s *Site) Running(program string) *Site {
	site := *s
	site.program = program
	return &site
}

// Command returns auditapi with the site's settings, not yet started. The end of the test kills it.
func (s *Site) Command(args ...string) *exec.Cmd {
	s.t.Helper()
	program := s.program
	if program == "" {
		program = Binary(s.t)
	}
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	cmd.Env, cmd.SysProcAttr = s.env, endWithParent()
	return cmd
}

// A Result is what a command printed and how it ended.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// Try runs a command that may fail. One that hangs is killed, and has the exit code -1.
func (s *Site) Try(args ...string) Result {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := s.Command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		s.t.Errorf("auditapi %q: %v", args, err)
		return Result{ExitCode: -1}
	}
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait() // The exit code says how it went.
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}
}

// Run runs a command that must succeed, and returns its standard output.
func (s *Site) Run(args ...string) string {
	s.t.Helper()
	result := s.Try(args...)
	if result.ExitCode != 0 {
		s.t.Fatalf("auditapi %q exited with %d:\n%s%s", args, result.ExitCode, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Key creates a key with comma-separated permissions and any number of FILTER=VALUE pins.
func (s *Site) Key(tenant, can string, pins ...string) string {
	s.t.Helper()
	args := []string{"keys", "create", "--tenant", tenant, "--can", can}
	for _, pin := range pins {
		args = append(args, "--pin", pin)
	}
	return strings.TrimSuffix(s.Run(args...), "\n")
}
