package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// The tests of consumers mostly wait for a group or a slot, so more of them run at once than a small machine has cores.
func TestMain(m *testing.M) { harness.MainParallel(m, 4) }

// serveAcme starts a real server on a new database, and points the commands at it with a key for tenant acme.
func serveAcme(t *testing.T) (*harness.Site, *harness.Server) {
	t.Helper()
	site := harness.Migrated(t)
	server := site.Serve()
	t.Setenv("AUDITAPI_URL", server.URL)
	t.Setenv("AUDITAPI_KEY", site.Key("acme", "read,write,restricted"))
	return site, server
}

// try runs a command line in this process.
func try(t *testing.T, stdin string, args ...string) harness.Result {
	t.Helper()
	var stdout, stderr strings.Builder
	code := run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return harness.Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: code}
}

// expect runs a command line, which must end with the given status and print each of the texts somewhere.
func expect(t *testing.T, code int, stdin string, args []string, texts ...string) harness.Result {
	t.Helper()
	r := try(t, stdin, args...)
	for _, text := range append(texts, "") {
		if r.ExitCode != code || !strings.Contains(r.Stdout+r.Stderr, text) {
			t.Fatalf("%q: want status %d and %q; got %d\n%.1000s\n%.1000s", args, code, text, r.ExitCode, r.Stdout, r.Stderr)
		}
	}
	return r
}

func writeFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestMistakesInTheCommandLineAreRefused(t *testing.T) {
	dir := t.TempDir()
	input := writeFile(t, dir, "in.ndjson", "{}")
	for want, args := range map[string][]string{
		"unknown command":            {"cuont"},
		"see auditapi count --help":  {"count", "--entity"},
		"only once":                  {"count", "--from", "-1d", "--from", "-2d"},
		"give it a value":            {"count", "--to="},
		"KEY=VALUE":                  {"count", "--metadata", "region"},
		"whole number":               {"count", "--as-of", "-1"},
		`"actor.mail" is not a fiel`: {"export", "--fields", "actor.mail"},
		"or give --format":           {"export", "-o", "events.xlsx"},
		"no such file":               {"import", "--dry-run", filepath.Join(dir, "absent")},
		"there is no file":           {"import", "--dry-run", t.TempDir()},
		"--format must be one of":    {"import", "--dry-run", "--format", "xml", input},
		`"who" is not a field`:       {"import", "--dry-run", "--map", "who=user", input},
		"IANA zone":                  {"import", "--timezone", "Mars/Olympus", input},
		"is also an input":           {"import", "--rejects", input, dir},
	} {
		if r := expect(t, 1, "", args, want); r.Stdout != "" {
			t.Errorf("%q printed %s", args, r.Stdout)
		}
	}
	if readFile(t, input) != "{}" {
		t.Error("the input was overwritten")
	}
}
