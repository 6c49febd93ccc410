package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	module  = "github.com/auditapi/auditapi"
	command = module + "/tools/lint"

	pageFinding     = "faulty.go:13:16: required code reaches a page read (faulty.Report -> helper.Newest -> Client.EventPage)"
	tripwireFinding = "faulty.go:17:10: the error of helper.Total (from CompletenessRead.Count) is discarded"
)

// A user is a module of its own that imports the client: testdata/user, in a
// temporary folder.
type user struct {
	dir string
	env []string
}

func newUser(t *testing.T) user {
	t.Helper()
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	u := user{t.TempDir(), append(os.Environ(), "GOWORK=off", "GOBIN="+t.TempDir())}
	if err := os.CopyFS(u.dir, os.DirFS("testdata/user")); err != nil {
		t.Fatal(err)
	}
	// With this module's checksums, the go command needs only its cache.
	sums, err := os.ReadFile(filepath.Join(root, "go.sum"))
	if err != nil {
		t.Fatal(err)
	}
	u.write(t, "go.sum", string(sums))
	u.must(t, "go", "mod", "init", "example.com/user")
	u.must(t, "go", "mod", "edit", "-require="+module+"@v0.0.0", "-replace="+module+"="+root, "-tool="+command)
	u.must(t, "go", "list", "-mod=mod", "-deps", "./...", command)
	return u
}

func (u user) write(t *testing.T, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(u.dir, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// run returns the output and exit code of a command in the module.
func (u user) run(t *testing.T, args ...string) (string, int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env = u.dir, u.env
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func (u user) must(t *testing.T, args ...string) string {
	t.Helper()
	out, code := u.run(t, args...)
	if code != 0 {
		t.Fatalf("%s: exit code %d\n%s", strings.Join(args, " "), code, out)
	}
	return out
}

// lints checks that a driver fails on the faulty package, with both findings,
// and passes the correct one.
func (u user) lints(t *testing.T, wantCode int, driver ...string) {
	t.Helper()
	out, code := u.run(t, append(driver, "./...")...)
	if code != wantCode || !strings.Contains(out, pageFinding) || !strings.Contains(out, tripwireFinding) {
		t.Errorf("exit code %d, want %d and two findings:\n%s", code, wantCode, out)
	}
	u.must(t, append(driver, "./correct", "./helper")...)
}

func TestDrivers(t *testing.T) {
	u := newUser(t)
	u.must(t, "go", "install", command)
	lint := filepath.Join(strings.TrimSpace(u.must(t, "go", "env", "GOBIN")), "lint")

	t.Run("go run", func(t *testing.T) { u.lints(t, 1, "go", "run", command) })
	t.Run("go tool", func(t *testing.T) { u.lints(t, 3, "go", "tool", "lint") })
	t.Run("go install", func(t *testing.T) { u.lints(t, 3, lint) })
	t.Run("go vet", func(t *testing.T) { u.lints(t, 1, "go", "vet", "-vettool="+lint) })

	t.Run("json", func(t *testing.T) {
		out, code := u.run(t, lint, "-json", "./...")
		var packages map[string]map[string][]struct{ Category string }
		if err := json.Unmarshal([]byte(out), &packages); err != nil {
			t.Fatalf("%v:\n%s", err, out)
		}
		if found := packages["example.com/user/faulty"]["completeness"]; code != 3 || len(found) != 2 {
			t.Errorf("exit code %d, want 3 and two findings:\n%s", code, out)
		}
		u.must(t, lint, "-json", "-test=false", "./correct")
	})

	t.Run("what cannot be checked fails", func(t *testing.T) {
		for _, args := range [][]string{{"./missing"}, {"-json", "./missing"}, {"-json", "-fix", "./correct"}} {
			if out, code := u.run(t, append([]string{lint}, args...)...); code == 0 {
				t.Errorf("lint %s succeeded:\n%s", args, out)
			}
		}
	})

	t.Run("links no database driver", func(t *testing.T) {
		for pkg := range strings.Lines(u.must(t, "go", "list", "-deps", "./...", command)) {
			if strings.Contains(pkg, "jackc") {
				t.Errorf("the client or the linter links %s", pkg)
			}
		}
	})
}
