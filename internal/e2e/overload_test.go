package e2e

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

var (
	overloadCallers = flag.Int("overload.callers", 39, "how many callers send the largest requests at once")
	overloadTime    = flag.Duration("overload.time", 0, "for how long they do, under the default queue timeout; 0 is one request each")
)

// keepBusy gives the server's background jobs large events to deliver, report on, archive and purge, until
// the siege is over. It returns a function that logs what they have done, once each has done something.
func (s *siege) keepBusy(f *fixture, archived string, huge []event, over *atomic.Bool) (report func()) {
	var delivered atomic.Int64
	sink := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if _, err := io.Copy(io.Discard, r.Body); err == nil {
			delivered.Add(1)
		}
	}))
	s.t.Cleanup(sink.Close)
	reporter, webhooks := f.site.Key("reporter", everyPermission), 1
	as(s.t, f.server, reporter).append(huge...)
	if *overloadTime > 0 {
		webhooks = 8
	}
	for range webhooks {
		created[webhook](as(s.t, f.server, archived), post("/v1/webhooks", encode(map[string]any{"url": sink.URL})))
	}
	f.site.Run("retention", "set", "--tenant", "archived", "--keep", "5s")
	execute(s.t, connect(s.t, f.site.DatabaseURL), `UPDATE policies SET due_at = 0`) // a server would wait a minute

	large := `{"timestamp":"2001-01-01T00:00:00Z","activity_type":"a","context":"` + strings.Repeat("x", 1<<20-100) + `"}`
	feed := func() {
		s.send(archived, burden{"events to archive", post("/v1/events", []byte(large+large)), http.StatusOK})
		if scalar[int](s.t, f.site, `SELECT count(*) FROM report_runs WHERE finished_at IS NULL`) < 3 {
			s.send(reporter, burden{"a report run", ordering(`{"format":"parquet"}`), http.StatusAccepted})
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
		s.t.Logf("in the background: %d Parquet report runs of %d MiB; of events of 1 MiB, %d archived and purged, and %d deliveries",
			runs, len(huge), purged, delivered.Load())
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
	reportBackground := s.keepBusy(f, archived, huge, &over)
	end := time.Now().Add(*overloadTime)
	for i := range *overloadCallers {
		g, key := seeded(fmt.Sprint("overload", i)), keys[i/len(loads)%len(keys)]
		callers.Go(func() {
			for s.send(key, loads[i%len(loads)]); time.Now().Before(end); {
				s.send(key, pick(g, loads...))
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
	if refused == 0 || *overloadTime > 0 && refused < 9*served {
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
	t.Logf("peak resident memory: %d MiB", f.server.PeakMemory()>>20)
	if f.server.PeakMemory() > 512<<20 {
		t.Error("that is more than 512 MiB")
	}
}
