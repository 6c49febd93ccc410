package harness

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"testing"
)

// A Client sends requests with one key, and checks each response against the OpenAPI document.
type Client struct {
	t        testing.TB
	ctx      context.Context
	url, key string
	faulty   bool
}

// Client returns a client that reports to t. With an empty key it sends no Authorization header.
func (s *Server) Client(t testing.TB, key string) Client {
	return Client{t: t, ctx: t.Context(), url: s.URL, key: key}
}

// Within returns a client that hangs up when ctx ends.
func (c Client) Within(ctx context.Context) Client {
	c.ctx = ctx
	return c
}

// ExpectingFaults returns a client for a test that has broken something: a 500 does not fail that test.
func (c Client) ExpectingFaults() Client {
	c.faulty = true
	return c
}

// A Request is sent exactly as it is written.
type Request struct {
	Method string
	Target string      // The path and the raw query.
	Header http.Header // Overrides the key, and the JSON content type that goes with a body.
	Body   []byte
}

// A Response has been read to its end.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// String returns the status and the start of the body.
func (r Response) String() string { return fmt.Sprintf("%d %.600s", r.Status, r.Body) }

var transport = &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// Try returns an error if no whole response arrived. Any goroutine may call it.
func (c Client) Try(r Request) (Response, error) {
	c.t.Helper()
	req, err := http.NewRequestWithContext(c.ctx, r.Method, c.url+r.Target, bytes.NewReader(r.Body))
	if err != nil {
		return Response{}, err
	}
	if c.key != "" {
		req.Header.Set("Authorization", "Bearer "+c.key)
	}
	if r.Body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	maps.Copy(req.Header, r.Header)

	res, err := transport.Do(req)
	if err != nil {
		return Response{}, err
	}
	defer func() { _ = res.Body.Close() }()
	body, err := io.ReadAll(res.Body)
	if err != nil {
		return Response{}, err
	}

	response := Response{Status: res.StatusCode, Header: res.Header, Body: body}
	if err := conforms(req, response); err != nil {
		c.t.Errorf("%s %.300s breaks the OpenAPI document: %.600v\n%v", r.Method, r.Target, err, response)
	}
	if response.Status == http.StatusInternalServerError && !c.faulty {
		c.t.Errorf("%s %.300s: %v", r.Method, r.Target, response)
	}
	return response, nil
}

// Do ends the test if no whole response arrived.
func (c Client) Do(r Request) Response {
	c.t.Helper()
	response, err := c.Try(r)
	if err != nil {
		c.t.Fatalf("%.600v", err)
	}
	return response
}

// Get is Do for a GET.
func (c Client) Get(target string) Response {
	c.t.Helper()
	return c.Do(Request{Method: http.MethodGet, Target: target})
}

// Post is Do for a POST of JSON.
func (c Client) Post(target string, body []byte) Response {
	c.t.Helper()
	return c.Do(Request{Method: http.MethodPost, Target: target, Body: body})
}
