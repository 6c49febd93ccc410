package e2e

import (
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// noisy returns n events of nearly 1 MiB that hardly compress, in a standard and a restricted field by turns.
func noisy(n int) harness.Request {
	var body []byte
	random, noise := rand.NewChaCha8([32]byte{}), make([]byte, (mib-100)/4*3)
	for i := range n {
		_, _ = random.Read(noise)
		body = fmt.Appendf(body, `{"timestamp":"2001-01-01T00:00:00Z","activity_type":"a",%q:"%s"}`,
			[]string{"context", "raw"}[i%2], base64.StdEncoding.EncodeToString(noise))
	}
	return post("/v1/events", body)
}

// subscribeMany gives a tenant n webhooks for all of its events, which call answer before they acknowledge one.
func subscribeMany(c caller, n int, answer func(*http.Request)) {
	sink := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if _, err := io.Copy(io.Discard, r.Body); err == nil {
			answer(r)
		}
	}))
	c.t.Cleanup(sink.Close)
	for range n {
		created[webhook](c, post("/v1/webhooks", encode(map[string]any{"url": sink.URL, "after_seq": 0})))
	}
}

// purgeSoon has the server archive and purge a tenant's events.
func (f *fixture) purgeSoon(tenant, keep string) {
	f.site.Run("retention", "set", "--tenant", tenant, "--keep", keep)
	execute(f.t, connect(f.t, f.site.DatabaseURL), `UPDATE policies SET due_at = 0`) // a server would wait a minute
}

func TestBackgroundWorkKeepsToItsBudgets(t *testing.T) {
	t.Parallel()
	const tenants, webhooksEach, runs, events = 4, 32, 8, 10
	// The collector keeps the heap near what is live, so that what is resident shows what the jobs hold.
	site := harness.Migrated(t).With("GOGC=25")
	f := startWith(t, site, "--report-workers=64", "--archive", filepath.Join(t.TempDir(), "archive"), "--webhook-allow=127.0.0.1/32")

	var delivered atomic.Int64
	answer := make(chan struct{})
	for i := range tenants {
		c := as(t, f.server, site.Key(fmt.Sprint("subscriber", i), everyPermission))
		call[receipt](c, noisy(1))
		subscribeMany(c, webhooksEach, func(r *http.Request) {
			select {
			case <-answer:
				delivered.Add(1)
			case <-r.Context().Done():
			}
		})
	}
	harness.Eventually(t, "webhooks wait for memory", func() bool { return f.metrics()[`auditapi_budget_waiting{budget="webhooks"}`] > 0 })
	close(answer)

	call[receipt](f.caller, noisy(events))
	call[receipt](as(t, f.server, site.Key("archived", everyPermission)), noisy(events))
	f.purgeSoon("archived", "2s")
	ordered := times(runs, func(int) reportRun { return f.order(ordering(`{"format":"parquet","fields":["context","raw"]}`)) })
	for _, run := range ordered {
		f.ended(run, "succeeded")
	}
	f.resultOf(ordered[0]) // which must have its hash, though its row group takes two rows
	f.awaitMetric("auditapi_purged_events", events)
	harness.Eventually(t, "each webhook has its event", func() bool { return delivered.Load() >= tenants*webhooksEach })
	f.awaitMetric(`auditapi_budget_used{budget="jobs"}`, 0)
	f.awaitMetric(`auditapi_budget_used{budget="webhooks"}`, 0)
	f.staysUnder(180)
}

// staysUnder fails if the server has ever had more than so many MiB resident.
func (f *fixture) staysUnder(limit int) {
	f.t.Helper()
	peak := f.server.PeakMemory() / mib
	if f.t.Logf("peak resident memory: %d MiB", peak); peak > limit {
		f.t.Errorf("that is more than %d MiB", limit)
	}
}
