//go:build unix

package localpg

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("want an error with %q, got: %v", part, err)
		}
	}
}

func config(dir string) Config {
	return Config{Dir: dir, Offline: true, Settings: map[string]string{"shared_buffers": "16MB"}}
}

func start(t *testing.T, cfg Config) *Server {
	t.Helper()
	s, err := Start(t.Context(), cfg)
	must(t, err)
	t.Cleanup(func() { _ = s.Stop() })
	return s
}

// psql returns what libpq's client prints, so every test also shows that it reads the URL.
func psql(t *testing.T, url, sql string) string {
	t.Helper()
	bin, err := Installed(t.Context())
	must(t, err)
	out, err := exec.CommandContext(t.Context(), filepath.Join(bin, "psql"), "-XAtq", "-d", url, "-c", sql).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", sql, err, out)
	}
	return strings.TrimSpace(string(out))
}

func expect(t *testing.T, url, sql, want string) {
	t.Helper()
	if got := psql(t, url, sql); got != want {
		t.Errorf("%s = %q, want %q", sql, got, want)
	}
}

func TestIsPrivateAndDurableBelowAClosedFolder(t *testing.T) {
	home := t.TempDir()
	must(t, os.Chmod(home, 0o700))
	t.Setenv("PGDATA", "/nowhere")
	t.Setenv("PGPORT", "1")
	s := start(t, config(filepath.Join(home, "pg")))
	for name, want := range map[string]string{
		"listen_addresses": "", "fsync": "on", "synchronous_commit": "on", "full_page_writes": "on",
		"data_checksums": "on", "jit": "off", "server_encoding": "UTF8", "shared_buffers": "16MB",
	} {
		expect(t, s.URL(), "SHOW "+name, want)
	}
	expect(t, s.URL(), "SELECT 'Z' < 'a'", "t")
	for _, name := range []string{".", "pg", "pg/data", "pg/data/" + socketName, "pg/url", "pg/postgres.log"} {
		info, err := os.Stat(filepath.Join(home, name))
		must(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", name, info.Mode())
		}
	}

	psql(t, s.URL(), "ALTER SYSTEM SET work_mem = '7MB'")
	psql(t, s.URL(), "ALTER SYSTEM SET fsync = off")
	must(t, s.Stop())
	s = start(t, config(filepath.Join(home, "pg")))
	expect(t, s.URL(), "SELECT current_setting('work_mem'), current_setting('fsync')", "7MB|on")
}

func TestAwkwardPaths(t *testing.T) {
	t.Parallel()
	short, err := os.MkdirTemp("/tmp", "")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(short)) })
	for _, name := range []string{`it's a+b &c=%41#?é`, "a,b", "\"$x`y`\\", strings.Repeat("long", 50)} {
		s := start(t, config(filepath.Join(short, name)))
		expect(t, s.URL(), "SELECT 1", "1")
		must(t, s.Stop())
	}
}

func TestOneProcessAFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := startParent(t, dir)
	url := first.url(t)
	_, err := Start(t.Context(), config(dir))
	if !errors.Is(err, ErrInUse) {
		t.Fatalf("a second Start: %v", err)
	}
	if found, err := Find(dir); found != url {
		t.Errorf("Find = %q, %v; want %q", found, err, url)
	}
	expect(t, url, "SELECT 1", "1")
	first.kill(t)
	if _, err := Find(dir); !errors.Is(err, ErrNotRunning) {
		t.Errorf("Find after kill -9: %v", err)
	}
}

func TestStopEndsOpenSessionsAndFreesTheFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	s, err := Start(ctx, config(dir))
	cancel()
	must(t, err)
	conn, err := pgx.Connect(t.Context(), s.URL())
	must(t, err)
	defer conn.Close(t.Context())
	must(t, s.Stop())
	must(t, s.Stop())
	<-s.Done()
	if _, err := os.Stat(filepath.Join(dir, "data", "postmaster.pid")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the shutdown was not clean: %v", err)
	}
	if _, err := Find(dir); !errors.Is(err, ErrNotRunning) {
		t.Errorf("Find after Stop: %v", err)
	}
}

func TestRefusalsNameTheCauseAndLoseNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := start(t, config(dir))
	psql(t, s.URL(), "CREATE TABLE kept AS SELECT 7")
	must(t, s.Stop())

	for name, want := range map[string]string{
		"FSync": "cannot be changed", "listen_addresses": "cannot be changed",
		"full-page-writes": "not the name", "no_such_thing": "unrecognized configuration parameter",
	} {
		_, err := Start(t.Context(), Config{Dir: dir, Offline: true, Settings: map[string]string{name: "off"}})
		wantError(t, err, name, want)
	}

	versionFile := filepath.Join(dir, "data", "PG_VERSION")
	must(t, os.Rename(versionFile, versionFile+".real"))
	_, err := Start(t.Context(), config(dir))
	wantError(t, err, "is not a PostgreSQL cluster")
	for version, want := range map[string]string{"99": "PostgreSQL 99 is not installed", "9.6": "15 or newer", "": "15 or newer"} {
		must(t, os.WriteFile(versionFile, []byte(version), 0o600))
		_, err := Start(t.Context(), config(dir))
		wantError(t, err, want)
	}
	must(t, os.Rename(versionFile+".real", versionFile))
	expect(t, start(t, config(dir)).URL(), "TABLE kept", "7")
}

func TestStartsOnACopy(t *testing.T) {
	t.Parallel()
	dir, restored := t.TempDir(), t.TempDir()
	s := start(t, config(dir))
	psql(t, s.URL(), "CREATE TABLE kept AS SELECT 7")
	must(t, s.Stop())
	must(t, os.CopyFS(restored, os.DirFS(dir))) // keeps neither owners nor modes
	expect(t, start(t, config(restored)).URL(), "TABLE kept", "7")
}

func TestMemoryShares(t *testing.T) {
	for memory, want := range map[uint64]string{0: "32MB", 512 << 20: "128MB", 16 << 30: "4096MB", 1 << 40: "8192MB"} {
		if conf := defaultsFor(memory); !strings.Contains(conf, "shared_buffers = "+want+"\n") {
			t.Errorf("with %d bytes, want shared_buffers = %s in:\n%s", memory, want, conf)
		}
	}
}
