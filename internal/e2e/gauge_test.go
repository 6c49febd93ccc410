package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/e2e/harness"
	"github.com/auditapi/auditapi/internal/pgtest"
)

func TestGaugesFollowBacklogs(t *testing.T) {
	f := start(t, withMetrics, "--webhook-allow=127.0.0.1/32", "--webhook-retry=1ms")
	f.subscribe(nil, func(*http.Request, event) int { return http.StatusBadRequest })
	f.add(f.plain(event{"actor.id": "u", "actor.name": "someone"}))
	hourAgo := stamp(time.Now().Add(-time.Hour))
	call[sitePosition](f.caller, reporting("shop", 7, `,"oldest_waiting_at":"`+hourAgo+`"`))
	db := connect(t, f.site.DatabaseURL)
	execute(t, db, `ALTER TABLE erasures ADD CONSTRAINT broken CHECK (finished_at IS NULL)`)
	f.Do(erasing(`{"actor_id":"u"}`))

	for of, want := range map[string]float64{"deliveries": 1, "erasures": 1, "sites": 7} {
		f.awaitMetric(`auditapi_backlog{of="`+of+`"}`, want)
		if age := f.metrics()[`auditapi_backlog_age_seconds{of="`+of+`"}`]; age <= 0 || age > 3600 != (of == "sites") {
			t.Errorf("the oldest of the %s has waited %v seconds", of, age)
		}
	}
	f.awaitMetric(`auditapi_job_failing{name="erasures"}`, 1)
	execute(t, db, `ALTER TABLE erasures DROP CONSTRAINT broken`)
	f.awaitMetric(`auditapi_backlog{of="erasures"}`, 0)
	f.awaitMetric(`auditapi_job_failing{name="erasures"}`, 0)
}

func TestGaugesFollowPurgesAndNameNoTenant(t *testing.T) {
	f := start(t, withMetrics, "--no-purge")
	f.add(f.plain(nil), f.plain(nil), f.plain(nil))
	call[map[string]any](f.caller, settingPolicy(`{"keep":"2s"}`))
	f.awaitAge()
	f.awaitMetric("auditapi_last_purge_timestamp_seconds", 0)

	// A purge has its memory from the start, so that no want of it can make the request begin again.
	db := connect(t, f.site.DatabaseURL)
	execute(t, db, `ALTER TABLE logs ADD CONSTRAINT broken CHECK (purges = 0)`, `BEGIN`, `LOCK policies`)
	var purge sync.WaitGroup
	purge.Go(func() { _, _ = f.ExpectingFaults().Try(runningRetention(`{}`)) })
	harness.Eventually(t, "the purge has its memory", func() bool { return f.metrics()[`auditapi_budget_used{budget="memory"}`] >= 48<<20 })
	execute(t, db, `ROLLBACK`)
	purge.Wait()
	f.awaitMetric(`auditapi_job_failing{name="purge"}`, 1)
	if all := fmt.Sprint(f.metrics()); strings.Contains(all, "acme") {
		t.Errorf("a label names the tenant: %s", all)
	}

	execute(t, db, `ALTER TABLE logs DROP CONSTRAINT broken`)
	began := time.Now().Unix()
	f.purge(func(event) bool { return true })
	f.awaitMetric("auditapi_purged_events", 3)
	f.awaitMetric(`auditapi_job_failing{name="purge"}`, 0)
	if last := int64(f.metrics()["auditapi_last_purge_timestamp_seconds"]); last < began || last > time.Now().Unix() {
		t.Errorf("the last purge was at %d, and it began at %d", last, began)
	}
}

func TestGaugesFollowAReplica(t *testing.T) {
	t.Parallel()
	primary := pgtest.Start(t, nil)
	site := harness.On(t, primary.URL())
	site.Run("migrate")
	replica := standbyOf(t, primary)
	f := startWith(t, site, "--replica-url", replica.URL())
	await := func(name string, holds func(float64) bool) {
		t.Helper()
		harness.Eventually(t, name+" follows the replica", func() bool {
			for series, value := range f.metrics() {
				if strings.HasPrefix(series, name+"{") {
					return holds(value)
				}
			}
			return false
		})
	}
	await("auditapi_replica_up", func(up float64) bool { return up == 1 })
	await("auditapi_replica_lag_bytes", func(lag float64) bool { return lag == 0 })
	replica.pause()
	f.add(f.events(100)...)
	await("auditapi_replica_lag_bytes", func(lag float64) bool { return lag > 10_000 })
	replica.Stop()
	await("auditapi_replica_up", func(up float64) bool { return up == 0 })
}
