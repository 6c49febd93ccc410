package e2e

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// A caller uses the API with one key. Its methods end the test when the server refuses.
type caller struct {
	harness.Client
	t *testing.T

	// retries makes the caller try again after a 503, for tests that take the database away.
	retries bool
}

func as(t *testing.T, server *harness.Server, key string) caller {
	return caller{Client: server.Client(t, key), t: t}
}

// expectingFaults returns a caller for whom a 500 does not fail the test.
func (c caller) expectingFaults() caller {
	c.Client = c.ExpectingFaults()
	return c
}

func get(target string) harness.Request {
	return harness.Request{Method: http.MethodGet, Target: target}
}

func post(target string, body []byte) harness.Request {
	return harness.Request{Method: http.MethodPost, Target: target, Body: body}
}

func appending(events ...event) harness.Request { return post("/v1/events", encode(events)) }

func batchGetting(ids []string, fields ...string) harness.Request {
	return post("/v1/events:batchGet", encode(struct {
		IDs    []string `json:"ids"`
		Fields []string `json:"fields,omitempty"`
	}{ids, fields}))
}

func withHeader(r harness.Request, name, value string) harness.Request {
	header := http.Header{}
	maps.Copy(header, r.Header)
	header.Set(name, value)
	r.Header = header
	return r
}

func (c caller) send(r harness.Request) (res harness.Response) {
	c.t.Helper()
	harness.Eventually(c.t, "the server is available", func() bool {
		res = c.Do(r)
		return !c.retries || res.Status != http.StatusServiceUnavailable
	})
	return res
}

// call returns the body of a request that must succeed.
func call[T any](c caller, r harness.Request) T {
	c.t.Helper()
	res := c.send(r)
	if res.Status != http.StatusOK {
		c.t.Fatalf("%s %.300s %.300s: %v", r.Method, r.Target, r.Body, res)
	}
	return decode[T](c.t, res.Body)
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value, sameTokens); err != nil {
		t.Fatalf("%v in %.600s", err, data)
	}
	return value
}

type receipt struct {
	Accepted    int      `json:"accepted"`
	Duplicates  int      `json:"duplicates"`
	IDs         []string `json:"ids"`
	AsOf        int      `json:"as_of"`
	Fingerprint string   `json:"fingerprint"`
	NotCompared []string `json:"not_compared"`
}

func (c caller) append(events ...event) receipt {
	c.t.Helper()
	r := call[receipt](c, appending(events...))
	if !slices.Equal(r.IDs, idsOf(events)) || r.Accepted+r.Duplicates != len(events) {
		c.t.Fatalf("%d events were acknowledged as %.600v", len(events), r)
	}
	return r
}

func (c caller) event(id, fields string) event {
	c.t.Helper()
	return call[event](c, get("/v1/events/"+id+"?fields="+url.QueryEscape(fields)))
}

type batch struct {
	Items   []event  `json:"items"`
	Missing []string `json:"missing"`
}

func (c caller) batchGet(ids []string, fields ...string) batch {
	c.t.Helper()
	return call[batch](c, batchGetting(ids, fields...))
}

type problem struct {
	Status int    `json:"status"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
	Errors []struct {
		Index int    `json:"index"`
		Field string `json:"field"`
	} `json:"errors"`
}

// statuses gives the status that goes with each problem code.
var statuses = map[string]int{
	"invalid_parameter": 400, "invalid_cursor": 400, "unauthorized": 401, "forbidden": 403, "outside_pin": 403,
	"not_found": 404, "id_conflict": 409, "log_rewound": 410, "too_large": 413, "unsupported_media_type": 415,
	"invalid_body": 422, "incomplete_read": 500, "unavailable": 503, "precondition_failed": 412, "range_not_satisfiable": 416,
}

// refused fails the test unless the request gets the problem code, with a detail that names the cause.
func (c caller) refused(r harness.Request, code, cause string) (p problem) {
	c.t.Helper()
	res := c.send(r)
	if res.Status != http.StatusOK {
		p = decode[problem](c.t, res.Body)
	}
	if res.Status != statuses[code] || p.Status != res.Status || p.Code != code ||
		p.Detail == "" || !strings.Contains(p.Detail, cause) {
		c.t.Errorf("%s %.200s %.200s\n got %v\nwant %d %s, naming %q", r.Method, r.Target, r.Body, res, statuses[code], code, cause)
	}
	return p
}
