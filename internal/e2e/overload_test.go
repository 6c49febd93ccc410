package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

var (
	overloadCallers = flag.Int("overload.callers", 39, "how many callers send the largest requests at once")
	overloadTime    = flag.Duration("overload.time", 0, "for how long they do, under the default queue timeout; 0 is one request each")
	overloadPace    = flag.Duration("overload.pace", 0, "how often each caller sends a request, if it has had its answer; 0 is without a pause")
)

// keepBusy gives the server's background jobs large events to deliver, report on, archive and purge, until
// the siege is over. It returns a function that logs what they have done, once each has done something.
func (s *siege) keepBusy(f *fixture, archived string, over *atomic.Bool) (report func()) {
	const events = 31
	var delivered atomic.Int64
	reporter, webhooks := f.site.Key("reporter", everyPermission), 0
	call[receipt](as(s.t, f.server, reporter), noisy(events))
	subscribe := func(key string, n int) {
		webhooks += n
		subscribeMany(as(s.t, f.server, key), n, func(*http.Request) {
			time.Sleep(*overloadTime / 60) // for which the server holds the event
			delivered.Add(1)
		})
	}
	if subscribe(archived, 1); *overloadTime > 0 {
		subscribe(archived, 31)
		subscribe(reporter, 32)
		for _, tenant := range []string{"subscriber", "listener"} {
			key := f.site.Key(tenant, everyPermission)
			call[receipt](as(s.t, f.server, key), noisy(events))
			subscribe(key, 32)
		}
	}
	f.purgeSoon("archived", "5s")

	large := noisy(2)
	feed := func() {
		s.send(archived, burden{"events to archive", large, http.StatusOK})
		if scalar[int](s.t, f.site, `SELECT count(*) FROM report_runs WHERE finished_at IS NULL`) < 3 {
			s.send(reporter, burden{"a report run", ordering(`{"format":"parquet","fields":["context","raw"]}`), http.StatusAccepted})
		}
	}
	feed()
	var feeder sync.WaitGroup
	feeder.Go(func() {
		for *overloadTime > 0 && !over.Load() {
			time.Sleep(time.Second / 2)
			feed()
		}
	})
	return func() {
		feeder.Wait()
		var runs, purged int
		harness.Eventually(s.t, "each background job has done something", func() bool {
			runs = scalar[int](s.t, f.site, `SELECT count(*) FROM report_runs WHERE status = 'succeeded'`)
			purged = int(f.metrics()["auditapi_purged_events"])
			return runs > 0 && purged > 0 && delivered.Load() > 0
		})
		s.t.Logf("in the background: %d Parquet report runs of %d MiB; of events of 1 MiB, %d archived and purged, and %d deliveries to %d webhooks",
			runs, events, purged, delivered.Load(), webhooks)
	}
}

func TestOverload(t *testing.T) {
	t.Parallel()
	site, patience, groups := harness.Migrated(t), "--queue-timeout=1s", 10_000
	if *overloadTime > 0 {
		patience, groups = "--queue-timeout=10s", 300_000
	}
	archived := site.Key("archived", everyPermission)
	f := startWith(t, site, patience, "--archive", filepath.Join(t.TempDir(), "archive"), "--webhook-allow=127.0.0.1/32")
	huge := times(31, func(int) event { return f.sized(1<<20-100, "context") })
	keys, loads := []string{site.Key("first", everyPermission), site.Key("second", everyPermission)}, burdens(huge)
	for _, key := range keys {
		as(t, f.server, key).append(huge...)
		for from := 0; from < groups; from += 10_000 {
			call[receipt](as(t, f.server, key), post("/v1/events", slices.Concat(times(10_000, func(i int) []byte {
				return fmt.Appendf(nil, `{"timestamp":"2002-01-01T00:00:00Z","activity_type":"g","metadata":{"g":"%d"}}`, from+i)
			})...)))
		}
	}

	s := &siege{t: t, url: f.server.URL, statuses: map[string]map[int]int{}, receipts: map[string][]receipt{}}
	var callers sync.WaitGroup
	var over atomic.Bool
	reportBackground := s.keepBusy(f, archived, &over)
	end := time.Now().Add(*overloadTime)
	for i := range *overloadCallers {
		g, key := seeded(fmt.Sprint("overload", i)), keys[i/len(loads)%len(keys)]
		callers.Go(func() {
			due := time.Now().Add(*overloadPace * time.Duration(i) / time.Duration(*overloadCallers))
			for b, first := loads[i%len(loads)], true; first || due.Before(end) && time.Now().Before(end); b, first = pick(g, loads...), false {
				time.Sleep(time.Until(due))
				s.send(key, b)
				due = due.Add(*overloadPace)
			}
		})
	}
	go func() {
		callers.Wait()
		over.Store(true)
	}()
	var waits []time.Duration
	for ; len(waits) == 0 || !over.Load(); time.Sleep(50 * time.Millisecond) { // a third tenant is never refused
		began := time.Now()
		f.add(f.plain(nil))
		f.count("")
		waits = append(waits, time.Since(began))
	}

	reportBackground()
	served, refused := s.report(loads)
	slices.Sort(waits)
	t.Logf("the third tenant wrote and counted %d times, in a median of %v and at most %v", len(waits), waits[len(waits)/2], slices.Max(waits))
	if refused == 0 || *overloadTime > 0 && *overloadPace == 0 && refused < 9*served {
		t.Error("too little was refused for this to be an overload; use more callers")
	}

	// The server has recovered, and has all that it acknowledged and nothing that it refused.
	for _, b := range loads {
		before := s.statuses[b.name][b.served]
		if s.send(keys[0], b); s.statuses[b.name][b.served] == before {
			t.Errorf("%s is refused by a server with nothing else to do", b.name)
		}
	}
	for _, key := range keys {
		c, want := as(t, f.server, key), len(huge)+groups
		for _, r := range s.receipts[key] {
			want += r.Accepted
			c.event(r.IDs[len(r.IDs)-1], "id")
		}
		if got := c.count(""); got != want {
			t.Errorf("a tenant has %d events, and was told of %d", got, want)
		}
	}
	f.agreeOnAll()
	f.awaitRest()
	f.staysUnder(480) // of the 512 of --memory
}
