package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func TestAProvidersTokenNamesAPerson(t *testing.T) {
	f := start(t)
	f.add(f.full())
	signer, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	var up atomic.Bool
	provider := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: signer.Public(), KeyID: "1", Algorithm: oidc.RS256}}}
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !up.Load() {
			panic(http.ErrAbortHandler)
		}
		provider.ServeHTTP(w, r)
	}))
	t.Cleanup(issuer.Close)
	provider.SetIssuer(issuer.URL)

	needed := [][]string{{"--oidc-issuer", issuer.URL}, {"--oidc-audience", "audit"}, {"--oidc-tenant-claim", "org"}, {"--oidc-grant", "viewers=read"}}
	var flags []string
	for i, missing := range needed {
		flags = append(flags, missing...)
		others := []string{"serve", "--addr", "127.0.0.1:0"}
		for j, flag := range needed {
			if j != i {
				others = append(others, flag...)
			}
		}
		fails(t, f.site, missing[0], others...)
	}
	server := f.site.Serve(append(flags, "--oidc-grant", "cn=auditors,o=acme=restricted,admin")...)

	type claims = map[string]any
	token := func(changes claims) string {
		said := claims{"iss": issuer.URL, "aud": "audit", "exp": time.Now().Add(time.Hour).Unix(), "sub": "ann", "org": "acme", "roles": []string{"viewers"}}
		maps.Copy(said, changes)
		return oidctest.SignIDToken(signer, "1", oidc.RS256, string(encode(said)))
	}
	viewer, auditor := as(t, server, token(nil)), as(t, server, token(claims{"sub": "bob", "roles": []string{"viewers", "cn=auditors,o=acme"}}))
	viewer.refused(get("/v1/events"), "unavailable", "identity provider")
	as(t, server, f.key).count("")
	up.Store(true)
	harness.Eventually(t, "the provider is asked again", func() bool { return viewer.Get("/v1/events").Status == http.StatusOK })

	viewer.refused(get("/v1/events?fields=restricted"), "forbidden", "restricted")
	viewer.refused(appending(f.full()), "forbidden", "write")
	viewer.refused(minting(`{"pin":{}}`), "forbidden", "token")
	auditor.refused(makingKey(`"can":["read"]`), "forbidden", "token")
	auditor.refused(post("/v1/webhooks", encode(claims{"url": issuer.URL})), "forbidden", "a token cannot")
	sameEvents(t, "the auditor's read", auditor.all("fields="+everyField), f.log)
	if n := auditor.count("log=system&activity_type=restricted_read&actor_type=user&actor_id=bob"); n != 1 {
		t.Errorf("the read has %d records that name the person", n)
	}
	f.site.Key("other", "read")
	if n := as(t, server, token(claims{"org": "other"})).count(""); n != 0 {
		t.Errorf("a person of another tenant sees %d events", n)
	}

	good, stronger := strings.Split(token(nil), "."), strings.Split(token(claims{"sub": "bob"}), ".")
	unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + good[1] + "."
	for _, tt := range []struct{ token, code, cause string }{
		{token(claims{"aud": "mail"}), "unauthorized", "audience"},
		{token(claims{"iss": issuer.URL + "/other"}), "unauthorized", "provider"},
		{token(claims{"exp": time.Now().Unix() - 1}), "unauthorized", "expired"},
		{token(claims{"exp": 0}), "unauthorized", "expired"},
		{good[0] + "." + stronger[1] + "." + good[2], "unauthorized", "not valid"},
		{unsigned, "unauthorized", "not valid"},
		{token(claims{"roles": []string{"read"}}), "forbidden", "no role"},
		{token(claims{"org": "nobody"}), "forbidden", "nobody"},
		{token(claims{"org": []string{"acme", "other"}}), "forbidden", "one tenant"},
	} {
		as(t, server, tt.token).refused(get("/v1/events"), tt.code, tt.cause)
	}
	as(t, f.server, token(nil)).refused(get("/v1/events"), "unauthorized", "key") // that server trusts no provider
}
