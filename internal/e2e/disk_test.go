package e2e

import (
	"errors"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

// The disk is full for the empty table of the tree's blocks, whose file is /dev/full for a while.
func TestAFullDiskRefusesWritesAndDamagesNothing(t *testing.T) {
	t.Parallel()
	postgres := pgtest.Start(t, nil)
	site := harness.On(t, postgres.URL())
	site.Run("migrate")
	f := startOn(t, site)
	f.retries = true
	now := time.Now().UTC()
	f.add(f.plain(event{"timestamp": stamp(time.Unix(0, 0)), "id": f.uuid().String()}))

	address, _ := url.Parse(postgres.URL())
	file := filepath.Join(address.Query().Get("host"), scalar[string](t, site, `SELECT pg_relation_filepath('blocks')`))
	swap := func(change func() error) {
		postgres.Stop()
		if err := change(); err != nil {
			t.Fatal(err)
		}
		postgres.Restart()
	}
	swap(func() error { return errors.Join(os.Rename(file, file+".kept"), os.Symlink("/dev/full", file)) })

	recent := times(300, func(int) event { return f.plain(event{"timestamp": stamp(now), "id": f.uuid().String()}) })
	harness.Eventually(t, "a write is told that the disk is full", func() bool {
		res := f.Do(appending(recent...))
		if res.Status != http.StatusServiceUnavailable {
			t.Fatal(res)
		}
		return decode[problem](t, res.Body).Code == "storage_full"
	})
	f.awaitUnready("disk is full")
	f.agreeOnAll()

	swap(func() error { return os.Rename(file+".kept", file) })
	f.add(recent...)
	f.agreeOnAll()
	site.Run("verify")
}
