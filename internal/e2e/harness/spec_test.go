package harness

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestConforms(t *testing.T) {
	const (
		event   = `{"id":"01943c5e-7b2a-7c11-9a3e-5d1f0b6c8e21","seq":1,"timestamp":"2026-03-04T09:15:02.120000Z"`
		problem = `{"status":0,"title":"t","code":"c","detail":"d"}`
	)
	for _, c := range []struct {
		name, target string
		status       int
		body         string
		ok           bool
	}{
		{"an empty page", "/v1/events", 200, `{"items":[],"next_cursor":null,"as_of":0,"fingerprint":"f"}`, true},
		{"a page with no next_cursor", "/v1/events", 200, `{"items":[],"as_of":0,"fingerprint":"f"}`, false},
		{"free JSON", "/v1/events/x", 200, event + `,"context":[null,{"a":null,"a":1e100000}]}`, true},
		{"an unknown field", "/v1/events/x", 200, event + `,"colour":"red"}`, false},
		{"a listed status", "/v1/events", 410, problem, true},
		{"a status that is not listed", "/v1/events", 409, problem, false},
		{"503 with no Retry-After", "/v1/events", 503, problem, false},
		{"an unknown route, refused", "/v1/secrets", 404, problem, true},
		{"an unknown route, served", "/v1/secrets", 200, `{}`, false},
	} {
		res := Response{Status: c.status, Header: http.Header{"Content-Type": {"application/json"}}, Body: []byte(c.body)}
		if strings.Contains(c.body, problem) {
			res.Header.Set("Content-Type", "application/problem+json")
		}
		err := conforms(httptest.NewRequestWithContext(t.Context(), http.MethodGet, c.target, nil), res)
		if (err == nil) != c.ok {
			t.Errorf("%s: conforms gave %v", c.name, err)
		}
	}
}
