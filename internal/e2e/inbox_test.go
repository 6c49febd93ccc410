package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// An inbox is a webhook that keeps each notice once, in the order in which they first came.
type inbox struct {
	url string
	to  string // the JSON of a request's member "to"

	mu      sync.Mutex
	seen    map[string]bool
	notices []gjson.Result
}

func (c caller) inbox() *inbox {
	in := &inbox{seen: map[string]bool{}}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		in.mu.Lock()
		defer in.mu.Unlock()
		if id := req.Header.Get("Webhook-Id"); err == nil && !in.seen[id] {
			in.seen[id], in.notices = true, append(in.notices, gjson.ParseBytes(body))
		}
	}))
	c.t.Cleanup(server.Close)
	in.url, in.to = server.URL, `"to":[{"webhook":"`+server.URL+`"}]`
	return in
}

// awaitNotices returns all that an inbox has, once that is at least so many.
func (c caller) awaitNotices(in *inbox, n int) (notices []gjson.Result) {
	c.t.Helper()
	harness.Eventually(c.t, "the notices have come", func() bool {
		in.mu.Lock()
		defer in.mu.Unlock()
		notices = slices.Clone(in.notices)
		return len(notices) >= n
	})
	return notices
}

// look returns the answer to a GET that must succeed.
func (c caller) look(target string) gjson.Result {
	c.t.Helper()
	return gjson.ParseBytes(call[jsontext.Value](c, get(target)))
}

// awaitLook returns the answer to a GET once done holds for it.
func (c caller) awaitLook(target, what string, done func(gjson.Result) bool) (got gjson.Result) {
	c.t.Helper()
	harness.Eventually(c.t, what, func() bool {
		got = c.look(target)
		return done(got)
	})
	return got
}

// recordsOf returns the contexts of the system log's records of some activities, in order.
func (c caller) recordsOf(query string) (contexts []gjson.Result) {
	c.t.Helper()
	for _, record := range c.all("log=system&sort=seq&" + query) {
		contexts = append(contexts, gjson.Parse(record["context"]))
	}
	return contexts
}

// shows fails the test unless a gjson path into some JSON gives the text that is wanted.
func (c caller) shows(got gjson.Result, path, want string) {
	c.t.Helper()
	if found := got.Get(path).String(); found != want {
		c.t.Errorf("%s is %s, want %s, in %s", path, found, want, got.Raw)
	}
}

func deleting(target string) harness.Request {
	return harness.Request{Method: http.MethodDelete, Target: target}
}
