package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// The tests run this binary again as the service, so that they can kill it.
func TestMain(m *testing.M) {
	if os.Getenv("REPORTING_TEST_MAIN") != "" {
		main()
		return
	}
	harness.Main(m)
}

var march = time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)

const failures = 1100 // six pages

// A fixture is a real server with March's events, behind a proxy that records
// requests and lets a test interfere with the answers.
type fixture struct {
	*testing.T
	client *client.Client
	dir    string
	env    []string
	counts map[string]int64     // by error code
	latest map[string]uuid.UUID // likewise

	mu        sync.Mutex
	requests  []*http.Request
	interfere interference
}

// An interference may change the answer to the nth request of a run, from 1.
type interference func(n int, r *http.Request, answer map[string]any) (status int)

func newFixture(t *testing.T) *fixture {
	site := harness.Migrated(t)
	server, key := site.Serve(), site.Key("acme", "read,write")
	c, err := client.New(server.URL, key)
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{T: t, client: c, dir: t.TempDir(), counts: map[string]int64{}, latest: map[string]uuid.UUID{}}

	events := []client.Event{failure(march.Add(-time.Microsecond), "FEBRUARY"), failure(march.AddDate(0, 1, 0), "APRIL")}
	for i := range failures {
		e := failure(march.Add(time.Duration(i)*time.Minute), fmt.Sprint("E", i*i%7))
		f.counts[e.ErrorCode]++
		f.latest[e.ErrorCode] = e.ID
		events = append(events, e, client.Event{Timestamp: e.Timestamp, ActivityType: "PRICE_FETCHED", Outcome: "success"})
	}
	f.append(events...)

	proxy := httptest.NewServer(f.proxy(server.Client(t, key)))
	t.Cleanup(proxy.Close)
	f.env = append(os.Environ(), "REPORTING_TEST_MAIN=1", "AUDITAPI_URL="+proxy.URL, "AUDITAPI_KEY="+key)
	return f
}

func failure(at time.Time, code string) client.Event {
	id := uuid.NewSHA1(uuid.Nil, []byte(at.String()+code))
	return client.Event{ID: id, Timestamp: at, ActivityType: "PRICE_FETCHED", Outcome: "failure", ErrorCode: code, Entity: client.Entity{ID: id.String()}}
}

func (f *fixture) append(events ...client.Event) {
	f.Helper()
	if _, err := f.client.Append(f.Context(), events...); err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) proxy(server harness.Client) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		f.requests = append(f.requests, r)
		n, interfere := len(f.requests), f.interfere
		f.mu.Unlock()

		request := harness.Request{Method: r.Method, Target: r.URL.RequestURI()}
		if r.Method == http.MethodPost {
			request.Body, _ = io.ReadAll(r.Body)
		}
		response, err := server.Try(request)
		var answer map[string]any
		if err != nil || json.Unmarshal(response.Body, &answer) != nil {
			f.Errorf("%s: %v, %v", r.URL, response, err)
			return
		}
		if interfere != nil {
			response.Status = max(response.Status, interfere(n, r, answer))
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(response.Status)
		_ = json.NewEncoder(w).Encode(answer)
	}
}

// start begins a run of the service, whose output goes to the buffer.
func (f *fixture) start(interfere interference, args ...string) (*exec.Cmd, *bytes.Buffer) {
	f.Helper()
	f.mu.Lock()
	f.requests, f.interfere = nil, interfere
	f.mu.Unlock()
	cmd := exec.CommandContext(f.Context(), os.Args[0], append([]string{"-dir", f.dir, "-month", "2026-03"}, args...)...)
	out := new(bytes.Buffer)
	cmd.Env, cmd.Stderr = f.env, out
	if err := cmd.Start(); err != nil {
		f.Fatal(err)
	}
	return cmd, out
}

// run runs the service to success, and returns the requests that it made.
func (f *fixture) run(args ...string) []*http.Request {
	f.Helper()
	cmd, out := f.start(nil, args...)
	if err := cmd.Wait(); err != nil {
		f.Fatalf("%v: %s", err, out)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.requests
}

func (f *fixture) path(suffix string) string { return job{dir: f.dir, month: march}.path(suffix) }

func (f *fixture) filed() bool {
	_, err := os.Stat(f.path(".json"))
	return err == nil
}

// checkReport requires the report, with the fixture's events, and no other work.
func (f *fixture) checkReport() {
	f.Helper()
	var r report
	if data, err := os.ReadFile(f.path(".json")); err != nil || json.Unmarshal(data, &r) != nil {
		f.Fatalf("report %q: %v", data, err)
	}
	counts := map[string]int64{}
	for _, c := range r.Causes {
		counts[c.ErrorCode] = c.Count
		if want := f.latest[c.ErrorCode]; c.Latest.ID != want || c.Latest.Entity.ID != want.String() {
			f.Errorf("the latest %s is %+v, want %s with its entity", c.ErrorCode, c.Latest, want)
		}
	}
	if r.Receipt.Count != failures || !maps.Equal(counts, f.counts) {
		f.Errorf("%d failures as %v, want %d as %v", r.Receipt.Count, counts, failures, f.counts)
	}
	if _, err := os.Stat(f.path(".progress")); err == nil {
		f.Error("the progress outlived the report")
	}
}
