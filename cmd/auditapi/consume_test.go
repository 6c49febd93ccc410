package main

import (
	"encoding/base64"
	"encoding/json"
	"flag"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/e2e/harness"
)

var (
	killRounds = flag.Int("consume.rounds", 1, "how many times each party of a source is killed")
	killSeed   = flag.Uint64("consume.seed", 1, "the seed of the order and the times of those kills")
)

// A sink is a real server, and the settings with which a consumer writes to it.
type sink struct {
	t      *testing.T
	site   *harness.Site
	server *harness.Server
	reader *client.Client
}

func newSink(t *testing.T, site *harness.Site) *sink {
	t.Helper()
	s, key := &sink{t: t, server: site.Serve()}, site.Key("acme", "read,write,restricted")
	s.site = site.With("AUDITAPI_URL="+s.server.URL, "AUDITAPI_KEY="+key)
	s.reader = must(client.New(s.server.URL, key))(t)
	return s
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func (s *sink) crash() {
	s.server.Kill()
	s.serveAgain()
}

func (s *sink) serveAgain() {
	s.server = s.site.Serve("--addr", strings.TrimPrefix(s.server.URL, "http://"))
}

func (s *sink) count() int {
	s.t.Helper()
	return int(must(s.reader.Events(client.Scope{}).Count(s.t.Context()))(s.t))
}

// events waits for n events, and returns them oldest first. More than n fail the test.
func (s *sink) events(n int) []client.Event {
	s.t.Helper()
	harness.Eventually(s.t, plural(int64(n), "event")+" are stored", func() bool { return s.count() >= n })
	read := s.reader.Events(client.Scope{}, client.WithSort(client.Oldest), client.WithFields("standard", "restricted"))
	events := must(read.All(s.t.Context()))(s.t).Items()
	if len(events) != n {
		s.t.Fatalf("%d events are stored, want %d: %.3000s", len(events), n, must(json.Marshal(events))(s.t))
	}
	return events
}

// whole returns an event's raw, from its parts if it has any.
func (s *sink) whole(e client.Event) []byte {
	s.t.Helper()
	scope := client.Scope{Metadata: map[string][]string{"part_of": {e.ID.String()}}}
	raw := e.Raw
	for _, part := range must(s.reader.Events(scope, client.WithSort(client.Oldest), client.WithFields("raw")).All(s.t.Context()))(s.t).Items() {
		raw = must(base64.StdEncoding.AppendDecode(raw, part.Raw[1:len(part.Raw)-1]))(s.t)
	}
	return raw
}

// A consumer is a running `auditapi consume`.
type consumer struct {
	t      *testing.T
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// consume starts a consumer, and returns once it has printed a text.
func consume(t *testing.T, site *harness.Site, text string, args ...string) *consumer {
	t.Helper()
	c := &consumer{t, site.Command(append([]string{"consume"}, args...)...), filepath.Join(t.TempDir(), "log"), make(chan struct{})}
	log := must(os.Create(c.log))(t)
	defer log.Close()
	c.cmd.Stdout, c.cmd.Stderr = log, log
	if err := c.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = c.cmd.Wait() // end reads the status.
		close(c.exited)
	}()
	t.Cleanup(func() {
		if <-c.exited; t.Failed() {
			t.Logf("a consumer printed:\n%.3000s", readFile(t, c.log))
		}
	})
	c.await(text)
	return c
}

func (c *consumer) await(text string) {
	c.t.Helper()
	harness.Eventually(c.t, "the consumer prints "+text, func() bool { return strings.Contains(readFile(c.t, c.log), text) })
}

// end sends a signal to a consumer, which must still be running, and returns all that it printed.
func (c *consumer) end(signal syscall.Signal) string {
	c.t.Helper()
	if err := c.cmd.Process.Signal(signal); err != nil {
		c.t.Fatal(err)
	}
	if <-c.exited; signal != syscall.SIGKILL && !c.cmd.ProcessState.Success() {
		c.t.Fatalf("the consumer ended with %v", c.cmd.ProcessState)
	}
	return readFile(c.t, c.log)
}

// dieUnanswered kills a consumer at the worst time: it has long since read all that there is, and its one
// request has reached nobody who will store it.
func (s *sink) dieUnanswered(args ...string) {
	s.t.Helper()
	var sent atomic.Bool
	void := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); string(body) != "[]" {
			sent.Store(true)
			<-r.Context().Done()
		}
		_, _ = io.WriteString(w, "{}")
	}))
	defer void.Close()
	c := consume(s.t, s.site.With("AUDITAPI_URL="+void.URL), "consuming", append(args, "--linger", "500ms")...)
	defer c.end(syscall.SIGKILL)
	harness.Eventually(s.t, "the consumer sends its events", sent.Load)
}

// refuses runs a consumer that must fail, and say why.
func refuses(t *testing.T, site *harness.Site, why string, args ...string) {
	t.Helper()
	if r := site.Try(append([]string{"consume"}, args...)...); r.ExitCode != 1 || !strings.Contains(r.Stderr, why) {
		t.Errorf("%q: want status 1 and %q; got %d\n%s", args, why, r.ExitCode, r.Stderr)
	}
}

// killAtRandom does each of the kills in every round, in a seeded order. Before each, it has load make a burst of
// work, and waits until the sink has stored a seeded part of that. load returns how many events there now are to be.
func (s *sink) killAtRandom(load func(random *rand.Rand) int, kills ...func()) {
	random, total, midway := rand.New(rand.NewPCG(*killSeed, 7)), 0, 0
	for range *killRounds {
		for _, i := range random.Perm(len(kills)) {
			before := total
			total = load(random)
			enough := before + 1 + random.IntN((total-before)/4)
			harness.Eventually(s.t, "the burst is being stored", func() bool { return s.count() >= enough })
			if s.count() < total {
				midway++
			}
			kills[i]()
		}
	}
	s.t.Logf("%d kills, %d of them with a backlog, over %d events", *killRounds*len(kills), midway, total)
}
