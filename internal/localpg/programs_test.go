//go:build unix

package localpg

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// bareMachine hides every installed PostgreSQL and the download cache. It returns
// a folder that any account can read, in which */bin counts as installed.
func bareMachine(t *testing.T) string {
	t.Helper()
	root, err := os.MkdirTemp("/tmp", "")
	must(t, err)
	must(t, os.Chmod(root, 0o755))
	root, err = filepath.EvalSymlinks(root)
	must(t, err)
	dirs, cache := installDirs, sharedCache
	t.Cleanup(func() {
		installDirs, sharedCache = dirs, cache
		must(t, os.RemoveAll(root))
	})
	installDirs, sharedCache = []string{root + "/*/bin"}, root+"/cache"
	for _, name := range []string{"PATH", "HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, root)
	}
	return root
}

func TestChoosesAmongInstalledVersions(t *testing.T) {
	root := bareMachine(t)
	for _, version := range []string{"14.9", "15.2", "16.1 (Debian 16.1-1)", "17beta1"} {
		bin := filepath.Join(root, version[:2], "bin")
		must(t, os.MkdirAll(bin, 0o755))
		for _, program := range []string{"postgres", "initdb"} {
			must(t, os.WriteFile(filepath.Join(bin, program), fmt.Appendf(nil, "#!/bin/sh\necho 'postgres (PostgreSQL) %s'", version), 0o755))
		}
	}
	must(t, openToAll(root))
	a, err := chooseAccount()
	must(t, err)
	for _, c := range []struct {
		onPath string
		data   int
		want   string
	}{{"none", anyMajor, "17"}, {"14", anyMajor, "17"}, {"16", anyMajor, "16"}, {"16", 15, "15"}} {
		t.Setenv("PATH", filepath.Join(root, c.onPath, "bin"))
		if got, err := a.installed(t.Context(), c.data); got != filepath.Join(root, c.want, "bin") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
	_, err = a.installed(t.Context(), 18)
	wantError(t, err, "PostgreSQL 18 is not installed", "is version 17")
}

func TestFailedDownloadGivesTheInstallCommand(t *testing.T) {
	for _, c := range []struct {
		name, data string
		status     int
		release    int
		want       string
	}{
		{"missing", "", http.StatusNotFound, newestDownload, "HTTP 404"},
		{"altered", "", http.StatusOK, newestDownload, "SHA-256 mismatch"},
		{"for older data", "16", http.StatusNotFound, 16, "needs its own major version"},
	} {
		t.Run(c.name, func(t *testing.T) {
			bareMachine(t)
			var asked []string
			mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				asked = append(asked, strings.Split(r.URL.Path, "/")[1])
				http.Error(w, "not PostgreSQL", c.status)
			}))
			t.Setenv("AUDITAPI_POSTGRES_MIRROR", mirror.URL)
			dir := t.TempDir()
			if c.data != "" {
				must(t, os.Mkdir(dir+"/data", 0o700))
				must(t, os.WriteFile(dir+"/data/PG_VERSION", []byte(c.data), 0o600))
			}
			_, offlineErr := Start(t.Context(), Config{Dir: dir, Offline: true})
			_, err := Start(t.Context(), Config{Dir: dir})
			mirror.Close()
			wantError(t, offlineErr, "offline")
			wantError(t, err, c.want, "install postgresql", "DATABASE_URL")
			if want := []string{string(downloads[c.release])}; !slices.Equal(asked, want) {
				t.Errorf("asked the mirror for %q, want %q", asked, want)
			}
		})
	}
}
