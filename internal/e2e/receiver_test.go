package e2e

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// serveWebhooks starts a server that may reach the tests' receivers, and turns the fixture to it.
func (f *fixture) serveWebhooks(flags ...string) {
	f.t.Helper()
	f.server = f.site.Serve(append(flags, "--webhook-allow", "127.0.0.1/32")...)
	f.Client = f.server.Client(f.t, f.key)
}

// created returns the body of a request that must make something.
func created[T any](c caller, r harness.Request) T {
	c.t.Helper()
	res := c.send(r)
	if res.Status != http.StatusCreated {
		c.t.Fatalf("%s %.300s: %v", r.Target, r.Body, res)
	}
	return decode[T](c.t, res.Body)
}

type webhook struct {
	ID         string         `json:"id"`
	Origin     string         `json:"origin"`
	Secret     string         `json:"secret"`
	State      string         `json:"state"`
	LastError  string         `json:"last_error"`
	Behind     int            `json:"behind"`
	Missed     int            `json:"missed"`
	Deliveries map[string]int `json:"deliveries"`
}

// A receiver is the other end of a webhook. It fails the test on a signature that the Standard Webhooks
// library refuses.
type receiver struct {
	webhook
	path   string // of the webhook in the API
	answer atomic.Pointer[func(*http.Request, event) int]

	mu       sync.Mutex
	accepted map[string]event // by webhook-id
}

// credential is in the URL of every receiver.
const credential = "token-in-the-url"

// subscribe makes a webhook, with a request's other members, to a new receiver. With no answer it accepts all.
func (c caller) subscribe(request map[string]any, answer func(*http.Request, event) int) *receiver {
	c.t.Helper()
	r := &receiver{accepted: map[string]event{}}
	r.answer.Store(&answer)
	ready := make(chan struct{})
	defer close(ready)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		if <-ready; err != nil {
			return // the sender was killed
		}
		var message struct {
			Data event `json:"data"`
		}
		verifier, err := standardwebhooks.NewWebhook(r.Secret)
		if err == nil {
			err = cmp.Or(verifier.Verify(body, req.Header), json.Unmarshal(body, &message, sameTokens))
		}
		if err != nil {
			c.t.Errorf("%v in %.300s", err, body)
		}
		status := http.StatusNoContent
		if answer := *r.answer.Load(); answer != nil {
			status = answer(req, message.Data)
		}
		if status == http.StatusNoContent && req.Context().Err() == nil {
			r.mu.Lock()
			r.accepted[req.Header.Get("Webhook-Id")] = message.Data
			r.mu.Unlock()
		}
		w.WriteHeader(status)
	}))
	c.t.Cleanup(server.Close)
	body := map[string]any{"url": server.URL + "/" + credential}
	maps.Copy(body, request)
	r.webhook = created[webhook](c, post("/v1/webhooks", encode(body)))
	r.path = "/v1/webhooks/" + r.ID
	return r
}

func (r *receiver) acceptAll() { r.answer.Store(new(func(*http.Request, event) int)) }

// events returns those that it has accepted, once for each webhook-id, by seq.
func (r *receiver) events() []event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.accepted), func(a, b event) int {
		return cmp.Or(cmp.Compare(len(a["seq"]), len(b["seq"])), cmp.Compare(a["seq"], b["seq"]))
	})
}

// has fails the test unless r has accepted exactly these events, as a read gave them.
func (r *receiver) has(t *testing.T, what string, want []event) {
	t.Helper()
	if got := r.events(); !slices.EqualFunc(got, want, maps.Equal) {
		t.Errorf("%s: got %d events, want %d\n got %.600s\nwant %.600s", what, len(got), len(want), encode(got), encode(want))
	}
}

// awaitWebhook returns a receiver's webhook once done holds for it.
func (c caller) awaitWebhook(r *receiver, what string, done func(webhook) bool) (w webhook) {
	c.t.Helper()
	harness.Eventually(c.t, what, func() bool {
		w = call[webhook](c, get(r.path))
		return done(w)
	})
	return w
}

func (c caller) caughtUp(r *receiver) webhook {
	c.t.Helper()
	return c.awaitWebhook(r, "the webhook has caught up", func(w webhook) bool { return w.Behind == 0 && w.Deliveries["pending"] == 0 })
}
