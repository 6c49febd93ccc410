package client_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"github.com/auditapi/auditapi/client"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// The clock is synctest's, so these waits take no time and are exact.
func TestRetrySchedule(t *testing.T) {
	tests := []struct {
		name, retryAfter string
		options          []client.Option
		timeout          time.Duration
		tries            int
		least, most      time.Duration
	}{
		{name: "backoff", tries: 7, least: 3 * time.Second, most: 4 * time.Second},
		{name: "Retry-After", retryAfter: "2", tries: 3, least: 4 * time.Second, most: 4 * time.Second},
		{name: "Retry-After beyond the budget", retryAfter: "60", tries: 1},
		{name: "Retry-After as a date", retryAfter: "Sat, 01 Jan 2000 00:01:00 GMT", tries: 1},
		{name: "a larger budget", retryAfter: "60", options: []client.Option{client.WithRetryBudget(time.Hour)}, tries: 61, least: time.Hour, most: time.Hour},
		{name: "no budget", options: []client.Option{client.WithRetryBudget(0)}, tries: 1},
		{name: "a deadline", retryAfter: "2", timeout: time.Second, tries: 1, least: time.Second, most: time.Second},
	}
	for _, test := range tests {
		synctest.Test(t, func(t *testing.T) {
			tries, start, ctx := 0, time.Now(), t.Context()
			busy := roundTripper(func(*http.Request) (*http.Response, error) {
				tries++
				return &http.Response{StatusCode: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {test.retryAfter}}, Body: http.NoBody}, nil
			})
			c, err := client.New("http://audit.invalid", testKey, append(test.options, client.WithHTTPClient(&http.Client{Transport: busy}))...)
			if err != nil {
				t.Fatal(err)
			}
			if test.timeout > 0 {
				var cancel func()
				ctx, cancel = context.WithTimeout(ctx, test.timeout)
				defer cancel()
			}
			_, err = c.Events(client.Scope{}).Count(ctx)
			if took := time.Since(start); !errors.Is(err, client.ErrUnavailable) || tries != test.tries || took < test.least || took > test.most {
				t.Errorf("%s: %d tries in %v: %v", test.name, tries, took, err)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for _, test := range []struct {
		status int
		code   string
		want   error
	}{
		{400, "invalid_parameter", client.ErrInvalid}, {401, "unauthorized", client.ErrUnauthorized},
		{403, "outside_pin", client.ErrForbidden}, {404, "not_found", client.ErrNotFound},
		{409, "id_conflict", client.ErrConflict}, {410, "log_rewound", client.ErrGone}, {413, "too_large", client.ErrTooLarge},
		{422, "invalid_body", client.ErrInvalid}, {500, "incomplete_read", client.ErrIncomplete},
	} {
		var tries atomic.Int32
		item := client.ItemError{Index: 3, Field: "timestamp", Detail: "is required"}
		_, err := dial(t, func(w http.ResponseWriter, _ *http.Request) {
			tries.Add(1)
			refuse(w, test.status, test.code, item)
		}).Event(t.Context(), uuid.Nil)
		got, _ := errors.AsType[*client.Error](err)
		want := &client.Error{Status: test.status, Code: test.code, Detail: "the cause of " + test.code, Items: []client.ItemError{item}}
		if !cmp.Equal(got, want) || !errors.Is(err, test.want) || errors.Is(err, client.ErrUnavailable) || tries.Load() != 1 {
			t.Errorf("%d: %v, after %d tries", test.status, err, tries.Load())
		}
	}
}

func TestAnotherServiceIsNotBelieved(t *testing.T) {
	if _, err := dial(t, http.NotFound).Event(t.Context(), uuid.Nil); errors.Is(err, client.ErrNotFound) || !strings.Contains(err.Error(), "check the URL") {
		t.Errorf("a bare 404: %v", err)
	}
	_, err := dial(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/login" {
			t.Error("followed a redirect")
		}
		http.Redirect(w, r, "/login", http.StatusFound)
	}).Append(t.Context(), client.Event{})
	if refused, ok := errors.AsType[*client.Error](err); !ok || refused.Status != http.StatusFound {
		t.Errorf("a redirect: %v", err)
	}
}

func TestServerThatIsNotThere(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	c, err := client.New(server.URL, testKey, client.WithRetryBudget(0))
	if err != nil {
		t.Fatal(err)
	}
	mustFail(t, c.Events(client.Scope{}), client.ErrUnavailable, server.URL)
}

func TestKeyIsInNoError(t *testing.T) {
	var errs []error
	for _, arguments := range [][2]string{
		{testKey, "http://audit.invalid"}, {"http://" + testKey + "@audit.invalid", "k"}, {"http://audit.invalid?key=" + testKey, "k"},
		{"http://audit.invalid", testKey + "\n"}, {"http://audit.invalid", ""}, {"audit.invalid:8080", testKey},
	} {
		_, err := client.New(arguments[0], arguments[1])
		errs = append(errs, err)
	}
	for _, echo := range []string{
		"HTTP/1.1 401 No\r\n\r\n" + `{"code":"unauthorized","detail":"%s is unknown"}`, "HTTP/1.1 500 No\r\n\r\n%s", "HTTP/1.1 200 OK\r\n%s\r\n\r\n",
	} {
		c := dial(t, func(w http.ResponseWriter, r *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprintf(conn, echo, r.Header.Get("Authorization"))
			conn.Close()
		}, client.WithRetryBudget(0))
		_, err := c.Events(client.Scope{}).Count(t.Context())
		errs = append(errs, err, fmt.Errorf("%+v", c))
	}
	for i, err := range errs {
		if err == nil || strings.Contains(err.Error(), testKey) {
			t.Errorf("case %d: %v", i, err)
		}
	}
}
