//go:build unix

package datadir_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/auditapi/auditapi/internal/datadir"
	"github.com/auditapi/auditapi/internal/datadir/claim"
)

// TestMain doubles as a server that announces itself and waits to be killed.
func TestMain(m *testing.M) {
	dir := os.Getenv("ANNOUNCE_IN")
	if dir == "" {
		os.Exit(m.Run())
	}
	withdraw, err := datadir.Dir(dir).Announce("http://first.invalid")
	fmt.Println(err)
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = withdraw()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func perm(t *testing.T, path string) fs.FileMode {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	return info.Mode().Perm()
}

func TestOpenMakesAPrivateFolderAndLocateMakesNothing(t *testing.T) {
	parent := t.TempDir()
	t.Chdir(parent)
	t.Setenv("AUDITAPI_DATA_DIR", "a/b")
	d, err := datadir.Locate()
	must(t, err)
	if _, err := d.ServerURL(); !errors.Is(err, datadir.ErrNotRunning) {
		t.Errorf("ServerURL of a missing folder: %v", err)
	}
	if _, err := os.Stat("a"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Locate and ServerURL made a folder: %v", err)
	}
	d, err = datadir.Open(true)
	must(t, err)
	if string(d) != filepath.Join(parent, "a/b") || perm(t, string(d)) != 0o700 {
		t.Errorf("opened %s with mode %o", d, perm(t, string(d)))
	}
}

func TestCreateClosesOnlyAFolderThatIsOurs(t *testing.T) {
	for _, c := range []struct {
		name, holds string
		mode, want  fs.FileMode
	}{
		{"empty", "", 0o755, 0o700},
		{"new volume", "lost+found", 0o755, 0o700},
		{"restored copy", "postgres/data/PG_VERSION", 0o755, 0o700},
		{"already closed", "photos", 0o700, 0o700},
		{"other files", "photos", 0o755, 0o755},
		{"like /tmp", "", 0o777 | fs.ModeSticky, 0o777},
	} {
		dir := t.TempDir()
		must(t, os.MkdirAll(filepath.Join(dir, c.holds), 0o755))
		must(t, os.Chmod(dir, c.mode))
		err := datadir.Dir(dir).Create()
		if got := perm(t, dir); got != c.want || (err == nil) != (c.want == 0o700) {
			t.Errorf("%s: mode %o, want %o; error: %v", c.name, got, c.want, err)
		}
	}
}

func TestKeysAreKeptApartAndPrivate(t *testing.T) {
	d := datadir.Dir(t.TempDir())
	must(t, d.SaveKey(datadir.DefaultKey, "old"))
	must(t, d.SaveKey(datadir.DefaultKey, "new"))
	if key, err := d.Key(datadir.DefaultKey); key != "new" || err != nil {
		t.Errorf("Key = %q, %v", key, err)
	}
	if _, err := d.Key(datadir.DemoKey); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a key that was never saved: %v", err)
	}
	if mode := perm(t, filepath.Join(string(d), string(datadir.DefaultKey))); mode != 0o600 {
		t.Errorf("the key has mode %o", mode)
	}
}

func TestServerURLEndsWithItsServer(t *testing.T) {
	d := datadir.Dir(t.TempDir())
	expect := func(when, want string) {
		t.Helper()
		if got, err := d.ServerURL(); got != want || errors.Is(err, datadir.ErrNotRunning) != (want == "") {
			t.Errorf("%s: ServerURL = %q, %v; want %q", when, got, err, want)
		}
	}
	server := exec.CommandContext(t.Context(), os.Args[0])
	server.Env = append(os.Environ(), "ANNOUNCE_IN="+string(d))
	_, err := server.StdinPipe()
	must(t, err)
	out, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "<nil>\n" {
		t.Fatalf("Announce: %s", line)
	}
	if _, err := d.Announce("http://rival.invalid"); !errors.Is(err, claim.ErrTaken) {
		t.Errorf("a second Announce: %v", err)
	}
	expect("while it runs", "http://first.invalid")

	must(t, server.Process.Kill())
	_ = server.Wait()
	expect("after kill -9", "")

	next, err := claim.Take(string(d))
	must(t, err)
	expect("while the next one starts", "")
	must(t, next.Release())

	withdraw, err := d.Announce("http://2.invalid")
	must(t, err)
	expect("after a restart", "http://2.invalid")
	must(t, withdraw())
	expect("after it withdrew", "")
}
