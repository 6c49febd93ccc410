package pgtest

import (
	"context"
	"maps"
	"os"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/localpg"
)

// An Instance is a PostgreSQL that one test has to itself. Call its methods from
// the test's goroutine.
type Instance struct {
	tb       testing.TB
	dir, url string
	settings map[string]string
	server   *localpg.Server // nil while it is down
	killed   bool
}

// Start returns a running Instance that is removed when the test ends. settings
// may be nil.
func Start(tb testing.TB, settings map[string]string) *Instance {
	tb.Helper()
	return startIn(tb, settings, func(string) error { return nil })
}

// startIn is Start in a folder that prepare may fill.
func startIn(tb testing.TB, settings map[string]string, prepare func(dir string) error) *Instance {
	tb.Helper()
	dir, remove, err := scratchDir()
	check(tb, err)
	i := &Instance{tb: tb, dir: dir, settings: settings}
	tb.Cleanup(func() { check(tb, remove()) })
	tb.Cleanup(func() {
		if i.killed {
			i.Restart() // only a new postmaster frees the shared memory of a killed one
		}
		i.Stop()
	})
	check(tb, prepare(dir))
	i.Restart()
	return i
}

// URL names the instance's database, before and after a restart.
func (i *Instance) URL() string { return i.url }

// Kill ends the postmaster with kill -9, so that the next start is a crash recovery.
func (i *Instance) Kill() {
	i.tb.Helper()
	if i.server == nil {
		i.tb.Fatal("pgtest: the instance is not running")
	}
	postmaster, err := os.FindProcess(i.server.PID())
	check(i.tb, err)
	check(i.tb, postmaster.Kill())
	<-i.server.Done()
	_ = i.server.Stop() // it reports the kill
	i.server, i.killed = nil, true
}

// Stop shuts the instance down cleanly, if it is running.
func (i *Instance) Stop() {
	i.tb.Helper()
	if server := i.server; server != nil {
		i.server = nil
		check(i.tb, server.Stop())
	}
}

// Restart stops the instance if it is running, and returns when it accepts
// connections again.
func (i *Instance) Restart() {
	i.tb.Helper()
	i.Stop()
	server, err := start(i.dir, i.settings)
	check(i.tb, err)
	i.server, i.url, i.killed = server, server.URL(), false
}

// start runs a server that is small enough for many test binaries to have one each.
func start(dir string, overrides map[string]string) (*localpg.Server, error) {
	settings := map[string]string{"shared_buffers": "128MB", "max_connections": "300"}
	maps.Copy(settings, overrides)
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	return localpg.Start(ctx, localpg.Config{Dir: dir, Settings: settings, Offline: true})
}
