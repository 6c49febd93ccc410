package e2e

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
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

// A burden is a request that costs the server as much as it may in some way.
type burden struct {
	name string
	harness.Request
	served int // the status if it is not refused
}

func zipped(r harness.Request) harness.Request {
	var body bytes.Buffer
	w, _ := gzip.NewWriterLevel(&body, gzip.BestSpeed)
	_, _ = w.Write(r.Body)
	_ = w.Close()
	r.Body = body.Bytes()
	return withHeader(r, "Content-Encoding", "gzip")
}

// burdens returns the costliest requests, for a tenant that has the given events of nearly 1 MiB.
func burdens(huge []event) []burden {
	events := func(n int, members string) harness.Request {
		return post("/v1/events", bytes.Repeat([]byte(`{"timestamp":"2001-01-01T00:00:00Z","activity_type":"a"`+members+"}\n"), n))
	}
	labels := times(100_000, func(i int) string { return `"` + strconv.FormatInt(int64(i), 36) + `":""` })
	conflicting := times(len(huge), func(i int) event { return huge[i].with(event{"context": "0"}) })
	filler := func(n int) string { return `,"raw":"` + strings.Repeat("x", n) + `"` }
	return []burden{
		{"32 events of 1 MiB", events(32, filler(1<<20-100)), http.StatusOK},
		{"10,000 events in 32 MiB, gzipped", zipped(events(10_000, filler(3200))), http.StatusOK},
		{"10,000 tiny events", events(10_000, ""), http.StatusOK},
		{"3 million metadata keys, gzipped", zipped(events(33, `,"metadata":{`+strings.Join(labels, ",")+"}")), http.StatusOK},
		{"a gzip bomb", zipped(post("/v1/events", bytes.Repeat([]byte(" "), 128<<20))), http.StatusRequestEntityTooLarge},
		{"10,000 invalid events", post("/v1/events", bytes.Repeat([]byte("{}"), 10_000)), http.StatusUnprocessableEntity},
		{"conflicts with huge events", appending(conflicting...), http.StatusConflict},
		{"a page of 8 MiB", get("/v1/events?sort=seq&limit=200"), http.StatusOK},
		{"a batch get of 32 MiB", batchGetting(idsOf(huge)), http.StatusOK},
		{"a step of a Parquet export", post("/v1/exports", []byte(`{"resource":"events","scope":{"sort":"seq"},"format":"parquet"}`)), http.StatusOK},
		{"a filter of 200 KiB", get("/v1/events?limit=1" + strings.Repeat("&entity_id="+strings.Repeat("x", 1024), 200)), http.StatusOK},
		{"a ranking of 300,000 groups", get("/v1/stats/events?group_by=metadata.g&top=10&activity_type=g"), http.StatusOK},
		{"an unknown key", withHeader(get("/v1/events"), "Authorization", "Bearer auditapi_0123456789ab_x"), http.StatusUnauthorized},
	}
}

// A siege keeps the score of callers who never wait before they ask again.
type siege struct {
	t   *testing.T
	url string

	mu       sync.Mutex
	statuses map[string]map[int]int // by burden
	receipts map[string][]receipt   // by key
}

// send does not check answers against the OpenAPI document, which would cost more than serving them.
func (s *siege) send(key string, b burden) {
	req, _ := http.NewRequestWithContext(s.t.Context(), b.Method, s.url+b.Target, bytes.NewReader(b.Body))
	req.Header = http.Header{"Authorization": {"Bearer " + key}, "Content-Type": {"application/json"}}
	maps.Copy(req.Header, b.Header)
	res, err := http.DefaultClient.Do(req)
	var answer bytes.Buffer
	if err == nil {
		defer res.Body.Close()
		_, _ = io.CopyN(&answer, res.Body, 1<<20)
		_, err = io.Copy(io.Discard, res.Body)
	}
	if err != nil {
		s.t.Errorf("%s: %.300v", b.name, err)
		return
	}
	refused := res.StatusCode == http.StatusTooManyRequests || res.StatusCode == http.StatusServiceUnavailable
	if res.StatusCode != b.served && (!refused || res.Header.Get("Retry-After") == "" || !strings.Contains(answer.String(), "nothing was done")) {
		s.t.Errorf("%s: %s %.300s", b.name, res.Status, &answer)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.statuses[b.name] == nil {
		s.statuses[b.name] = map[int]int{}
	}
	if s.statuses[b.name][res.StatusCode]++; b.Target == "/v1/events" && res.StatusCode == http.StatusOK {
		s.receipts[key] = append(s.receipts[key], decode[receipt](s.t, answer.Bytes()))
	}
}

func TestOverload(t *testing.T) {
	t.Parallel()
	site, patience, groups := harness.Migrated(t), "--queue-timeout=1s", 10_000
	if *overloadTime > 0 {
		patience, groups = "--queue-timeout=10s", 300_000
	}
	f := startWith(t, site, patience)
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

	refused := 0
	for _, b := range loads {
		t.Logf("%-36s %v", b.name, s.statuses[b.name])
		refused += s.statuses[b.name][http.StatusTooManyRequests] + s.statuses[b.name][http.StatusServiceUnavailable]
	}
	slices.Sort(waits)
	t.Logf("the third tenant wrote and counted %d times, in a median of %v and at most %v", len(waits), waits[len(waits)/2], slices.Max(waits))
	if refused == 0 {
		t.Error("nothing was refused, so this was no overload")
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
