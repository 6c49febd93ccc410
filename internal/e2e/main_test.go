// Package e2e tests the real auditapi binary from outside: over HTTP, on a real PostgreSQL.
//
// The tests know the product only by its OpenAPI document and its commands. They compare what it answers
// with a model that is a slice of maps, filtered and sorted afresh for each question, so the two cannot be
// wrong in the same way. They use SQL to break things and to count rows, never to read a value.
package e2e

import (
	"slices"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// Most tests spend longer waiting for a sweep, a lease or a policy than working, so by default more of them run at
// once than there are cores. Six stay within the 300 connections of the shared PostgreSQL on any machine.
func TestMain(m *testing.M) { harness.MainParallel(m, 6) }

const (
	everyPermission = "write,read,restricted,export,admin"
	everyField      = "standard,restricted"
)

// A fixture is a server on a database of its own, a caller with every permission in the tenant "acme", and
// the model of that tenant's log.
type fixture struct {
	caller
	generator
	site   *harness.Site
	server *harness.Server
	key    string
	log    model
}

// start makes the test parallel and gives it a fixture that is seeded by its name.
func start(t *testing.T, flags ...string) *fixture {
	t.Helper()
	t.Parallel()
	return startOn(t, harness.Migrated(t), flags...)
}

func startOn(t *testing.T, site *harness.Site, flags ...string) *fixture {
	t.Helper()
	f := &fixture{generator: seeded(t.Name()), site: site, key: site.Key("acme", everyPermission)}
	f.t = t
	f.serve(flags...)
	return f
}

// serve starts another server and turns the fixture's caller to it.
func (f *fixture) serve(flags ...string) {
	f.t.Helper()
	f.server = f.site.Serve(flags...)
	f.Client = f.server.Client(f.t, f.key)
}

// newKey returns a caller with a new key.
func (f *fixture) newKey(tenant, can string, pins ...string) caller {
	f.t.Helper()
	return as(f.t, f.server, f.site.Key(tenant, can, pins...))
}

// add stores new events in the server and in the model, while nobody else writes.
func (f *fixture) add(events ...event) {
	f.t.Helper()
	for batch := range slices.Chunk(events, 5000) {
		f.log.add(batch...)
		if r := f.append(batch...); r.Accepted != len(batch) || r.AsOf != len(f.log) {
			f.t.Fatalf("accepted %d as of %d, want %d as of %d", r.Accepted, r.AsOf, len(batch), len(f.log))
		}
	}
}

// agree fails the test unless a walk of the query equals the model.
func (f *fixture) agree(query string) {
	f.t.Helper()
	f.log.check(f.t, f.finish(over(query)))
}

// agreeOnAll fails the test unless the log holds the model's events, whole, and no others.
func (f *fixture) agreeOnAll() {
	f.t.Helper()
	sameEvents(f.t, "the whole log", f.all("sort=seq&fields="+everyField), f.log)
}

type logStatus struct {
	Tenant string `json:"tenant"`
	Log    string `json:"log"`
	Head   int    `json:"head"`
	Merged int    `json:"merged"`
}

// status returns what `auditapi status` says of one log.
func (f *fixture) status(tenant, log string) logStatus {
	f.t.Helper()
	logs := decode[struct {
		Logs []logStatus `json:"logs"`
	}](f.t, []byte(f.site.Run("status", "--json"))).Logs
	i := slices.IndexFunc(logs, func(s logStatus) bool { return s.Tenant == tenant && s.Log == log })
	if i < 0 {
		f.t.Fatalf("status lacks the %s log of %s: %+v", log, tenant, logs)
	}
	return logs[i]
}
