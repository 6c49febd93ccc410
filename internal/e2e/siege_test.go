package e2e

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// A burden is a request that costs the server as much as it may in some way.
type burden struct {
	name string
	harness.Request
	served int // the status if it is not refused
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
		{"10,000 events in 32 MiB, gzipped", gzipped(events(10_000, filler(3200))), http.StatusOK},
		{"10,000 tiny events", events(10_000, ""), http.StatusOK},
		{"3 million metadata keys, gzipped", gzipped(events(33, `,"metadata":{`+strings.Join(labels, ",")+"}")), http.StatusOK},
		{"a gzip bomb", gzipped(post("/v1/events", bytes.Repeat([]byte(" "), 128<<20))), http.StatusRequestEntityTooLarge},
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

// report logs the score of some burdens, and returns how many requests with a valid key were served and refused.
func (s *siege) report(loads []burden) (served, refused int) {
	var tooMany, busy int
	unserved := []string{}
	for _, b := range loads {
		score := s.statuses[b.name]
		s.t.Logf("%-36s %v", b.name, score)
		if score[b.served] == 0 {
			unserved = append(unserved, b.name)
		}
		if b.served != http.StatusUnauthorized {
			served, tooMany, busy = served+score[b.served], tooMany+score[http.StatusTooManyRequests], busy+score[http.StatusServiceUnavailable]
		}
	}
	refused = tooMany + busy
	s.t.Logf("requests with a valid key: %d, which is %.1f times those served", served+refused, float64(served+refused)/float64(served))
	s.t.Logf("served, 429, 503: %d, %d, %d", served, tooMany, busy)
	s.t.Logf("kinds never served: %q", unserved)
	return served, refused
}
