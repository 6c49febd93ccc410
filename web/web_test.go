package web_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/web"
)

var options = web.Options{Hosts: []string{"https://shop.example"}, Provider: web.Provider{Issuer: "https://id.example/realm"}}

func get(path, etag string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodGet, path, nil)
	request.Header.Set("If-None-Match", etag)
	response := httptest.NewRecorder()
	web.Handler(options).ServeHTTP(response, request)
	return response
}

func TestFilesHaveTheirTypeAndRevalidate(t *testing.T) {
	for path, kind := range map[string]string{
		"/":                      "text/html",
		"/docs":                  "text/html",
		"/assets/app.css":        "text/css",
		"/assets/audit-count.js": "javascript",
		"/assets/licenses.txt":   "text/plain",
	} {
		first := get(path, get("/assets/icon.svg", "").Header().Get("ETag"))
		if got := first.Header().Get("Content-Type"); first.Code != http.StatusOK || !strings.Contains(got, kind) {
			t.Errorf("%s: got %d %s, want 200 %s", path, first.Code, got, kind)
		}
		if again := get(path, first.Header().Get("ETag")); again.Code != http.StatusNotModified {
			t.Errorf("%s with its ETag: got %d, want 304", path, again.Code)
		}
	}
}

func TestOtherPathsAreNotFound(t *testing.T) {
	for _, path := range []string{"/index.html", "/assets", "/assets/", "/assets/none.js", "/assets/../index.html"} {
		if got := get(path, "").Code; got != http.StatusNotFound {
			t.Errorf("%s: got %d, want 404", path, got)
		}
	}
}

func TestLinksKeepTheKeyInTheFragment(t *testing.T) {
	at := time.Date(2026, 3, 4, 10, 15, 2, 999_999_000, time.FixedZone("", 3600))
	for got, want := range map[string]string{
		web.Link("http://h/", ""):              "http://h/",
		web.Link("http://h/audit", "a&b"):      "http://h/audit/#/?key=a%26b",
		web.RangeLink("http://h", "k", at, at): "http://h/#/?from=2026-03-04T09:15:02Z&key=k&to=2026-03-04T09:15:03Z",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOnlyTheElementIsFramedAndOnlySigningInLeavesTheServer(t *testing.T) {
	for path, want := range map[string][2]string{
		"/":        {"'self'", "'none'"},
		"/docs":    {"'self'", "'none'"},
		"/embed":   {"'self'", "'self' https://shop.example"},
		"/sign-in": {"'self' https: https://id.example", "'none'"},
	} {
		policy := get(path, "").Header().Get("Content-Security-Policy")
		if !strings.Contains(policy, "connect-src "+want[0]+";") || !strings.Contains(policy, "frame-ancestors "+want[1]+";") {
			t.Errorf("%s has the policy %s", path, policy)
		}
	}
}
