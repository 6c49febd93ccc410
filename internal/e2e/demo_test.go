package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

var curlLine = regexp.MustCompile(`(?m)^\s*(curl .*)\n`)

func TestTheDemoNeedsNoSetup(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "a new folder")
	site := harness.Private(t).With("AUDITAPI_DATA_DIR=" + folder)
	server := site.Serve("--demo")

	curl := func() page { return decode[page](t, run(t, nil, "sh", "-c", server.Await(curlLine)[1])) }
	first := curl()
	if len(first.Items) == 0 || *first.Total < 100 {
		t.Fatalf("the curl line gives %d of %d events", len(first.Items), *first.Total)
	}
	if info, err := os.Stat(folder); err != nil || info.Mode().Perm()&0o066 != 0 {
		t.Errorf("the data folder is open to other users: %v, %v", info, err)
	}
	fails(t, site, "another auditapi is running", serve...)

	// Other commands find the private PostgreSQL, and the demo keeps to a tenant of its own.
	f := &fixture{generator: seeded(t.Name()), site: site, key: site.Key("default", everyPermission)}
	f.caller = as(t, server, f.key)
	f.add(f.events(20)...)

	server.Kill()
	server = site.Serve("--demo")
	f.caller = as(t, server, f.key)
	f.agreeOnAll()
	if again := curl(); *again.Total < *first.Total {
		t.Errorf("the demo had %d events, and has %d after kill -9", *first.Total, *again.Total)
	}

	postgres := postmaster(t, folder)
	server.Stop()
	if postgres.Signal(syscall.Signal(0)) == nil {
		t.Error("PostgreSQL outlived the server")
	}
}

// postmaster returns the running PostgreSQL whose cluster is somewhere in the folder.
func postmaster(t *testing.T, folder string) *os.Process {
	t.Helper()
	files, err := fs.Glob(os.DirFS(folder), "*/*/postmaster.pid")
	if err != nil || len(files) != 1 {
		t.Fatalf("pid files: %v, %v", files, err)
	}
	text, err := fs.ReadFile(os.DirFS(folder), files[0])
	if err != nil {
		t.Fatal(err)
	}
	pid, _ := strconv.Atoi(strings.Fields(string(text))[0])
	process, err := os.FindProcess(pid)
	if err != nil || process.Signal(syscall.Signal(0)) != nil {
		t.Fatalf("PostgreSQL is not running as process %d: %v", pid, err)
	}
	return process
}
