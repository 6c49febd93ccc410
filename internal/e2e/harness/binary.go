// Package harness runs the real auditapi binary for tests, and talks to it over HTTP.
//
// A test that goes through the harness proves more than it asserts: every response that a [Client]
// receives is checked against api/openapi.yaml, and a 500 fails the test unless the test said that it
// expects one. The harness uses none of the server's code, so it cannot share the server's mistakes.
//
// A package that uses it needs
//
//	func TestMain(m *testing.M) { harness.Main(m) }
//
// and a test begins
//
//	site := harness.Migrated(t)
//	client := site.Serve().Client(t, site.Key("acme", "read,write"))
package harness

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"github.com/auditapi/auditapi/internal/pgtest"
)

// buildDir holds the binary while the tests run.
var buildDir string

// Main runs the tests, removes the binary and the shared PostgreSQL, and exits. It includes [pgtest.Main].
func Main(m *testing.M) { os.Exit(run(m)) }

// MainParallel is [Main] with n tests at once, however many cores there are, unless -parallel says otherwise.
func MainParallel(m *testing.M, n int) {
	if err := flag.Set("test.parallel", fmt.Sprint(n)); err != nil { // The command line is read later.
		panic(err)
	}
	Main(m)
}

func run(m *testing.M) int {
	// Models and the checks of answers make much garbage and keep little.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(2 << 30)
	var err error
	if buildDir, err = os.MkdirTemp("", "auditapi-binary-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer func() { _ = os.RemoveAll(buildDir) }()
	raced, err := collectRaces(buildDir)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	if code := pgtest.Run(m); !raced() {
		return code
	}
	return 1
}

// Binary returns the path of cmd/auditapi, which the first call builds.
func Binary(t testing.TB) string {
	t.Helper()
	if buildDir == "" {
		t.Fatal("call harness.Main from TestMain")
	}
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var build = sync.OnceValues(func() (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	if err := dependOnSources(root); err != nil {
		return "", err
	}
	path := filepath.Join(buildDir, "auditapi")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", fmt.Sprint("-race=", underRace()), "-o", path, "./cmd/auditapi")
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build auditapi: %w\n%s", err, out)
	}
	return path, nil
})

var moduleRoot = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(out))), nil
})

// dependOnSources lists every folder of the module. The go command reuses a test's result until something
// that the test itself opened has changed, and it does not see what a child process compiles.
func dependOnSources(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
}
