package localpg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"time"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
)

const newestDownload = 18

// downloads are the releases whose checksums embedded-postgres pins.
var downloads = map[int]embeddedpostgres.PostgresVersion{
	15: embeddedpostgres.V15,
	16: embeddedpostgres.V16,
	17: embeddedpostgres.V17,
	18: embeddedpostgres.V18,
}

// sharedCache holds root's downloads, because the account that runs them cannot
// reach root's own cache folder.
var sharedCache = "/var/cache/auditapi"

// download returns the programs' folder of a release that it fetches once, from
// AUDITAPI_POSTGRES_MIRROR if that is set.
func (c *cluster) download(ctx context.Context, major int, offline bool) (string, error) {
	version, ok := downloads[cmp.Or(major, newestDownload)]
	if !ok {
		return "", fmt.Errorf("this auditapi knows no release of PostgreSQL %d", major)
	}
	cache, err := c.cacheDir()
	if err != nil {
		return "", err
	}
	slow := time.AfterFunc(200*time.Millisecond, func() { c.log.Info("downloading PostgreSQL", "version", version, "to", cache) })
	defer slow.Stop()
	release, err := embeddedpostgres.DownloadProvider{
		CacheDir: cache,
		BaseURL:  os.Getenv("AUDITAPI_POSTGRES_MIRROR"),
		Client:   &http.Client{Timeout: 20 * time.Minute},
		Offline:  offline,
	}.Acquire(ctx, embeddedpostgres.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH})
	if err != nil {
		return "", err
	}
	// The lease only keeps off PruneCache, which nothing calls on this folder.
	if err := release.Release(); err != nil {
		return "", err
	}
	if c.account.isLent() {
		if err := errors.Join(os.Chmod(cache, 0o755), openToAll(filepath.Dir(release.Dir))); err != nil {
			return "", err
		}
	}
	bin := filepath.Join(release.Dir, "bin")
	if _, err = c.account.probe(ctx, bin, major); err != nil && runtime.GOOS == "linux" {
		err = fmt.Errorf("%w; it needs glibc 2.36 or newer", err)
	}
	return bin, err
}

func (c *cluster) cacheDir() (string, error) {
	if c.account.isLent() {
		return sharedCache, nil
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "auditapi"), err
}

// openToAll lets everyone read and run in dir what its owner can.
func openToAll(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		owners := info.Mode().Perm() & 0o500
		return os.Chmod(path, info.Mode().Perm()|owners>>3|owners>>6)
	})
}
