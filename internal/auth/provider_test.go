package auth

import (
	"crypto/ed25519"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/auditapi/auditapi/internal/problem"
)

func TestSigningKeysFollowTheProvider(t *testing.T) {
	var serving atomic.Pointer[oidctest.Server]
	var requests atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if s := serving.Load(); s != nil {
			s.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	server.Config.SetKeepAlivesEnabled(false) // no connection may outlive the bubble
	server.Start()
	defer server.Close()

	synctest.Test(t, func(t *testing.T) {
		// rotate leaves the provider one new key, and returns a token of it.
		rotate := func() string {
			public, private, _ := ed25519.GenerateKey(nil)
			s := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: public, Algorithm: oidc.EdDSA}}}
			s.SetIssuer(server.URL)
			serving.Store(s)
			return oidctest.SignIDToken(private, "", oidc.EdDSA, fmt.Sprintf(`{"iss":%q,"aud":"audit","exp":4000000000}`, server.URL))
		}
		p := newProvider(OIDC{Issuer: server.URL, Audience: "audit"})
		expect := func(what string, after time.Duration, token string, code problem.Code, fetches int32) {
			t.Helper()
			time.Sleep(after + 1)
			requests.Store(0)
			_, err := p.verify(t.Context(), token)
			if synctest.Wait(); problem.CodeOf(err) != code || (err == nil) != (code == "") || requests.Load() != fetches {
				t.Fatalf("%s: got %v after %d requests, want %q after %d", what, err, requests.Load(), code, fetches)
			}
		}
		first := rotate()
		expect("the first token", 0, first, "", 2)
		expect("a known key", time.Minute, first, "", 0)
		second := rotate()
		expect("a new key", 0, second, "", 2)
		expect("a bad token, right after a fetch", 0, first, problem.Unauthorized, 0)
		third := rotate()
		expect("a withdrawn key", freshTime, second, problem.Unauthorized, 2)
		serving.Store(nil)
		expect("a known key in an outage", freshTime, third, "", 1)
		expect("an unknown key in an outage", 0, first, problem.Unavailable, 0)
		expect("a long outage", staleTime, third, problem.Unavailable, 1)
		fourth := rotate()
		_, _ = p.refresh()
		expect("after the outage", 0, fourth, "", 0)
	})
}
