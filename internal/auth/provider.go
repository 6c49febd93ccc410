package auth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/singleflight"

	"github.com/auditapi/auditapi/internal/problem"
)

// The times that govern a provider's signing keys.
const (
	fetchTime  = 5 * time.Second
	fetchPause = 2 * time.Second // between fetches, however many bad tokens come
	freshTime  = 5 * time.Minute // after which a key that the provider has withdrawn stops working
	staleTime  = 24 * time.Hour  // for which the last keys serve while it is down
)

var algorithms = []string{oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA}

// A provider verifies tokens, and asks for the keys only when one comes. It keeps them itself because
// [oidc.RemoteKeySet] never forgets a key, fetches again for each bad token, and reports an outage as one.
type provider struct {
	OIDC
	known   atomic.Pointer[signingKeys]
	fetches singleflight.Group
}

type signingKeys struct {
	set            oidc.StaticKeySet
	fetched, tried time.Time
	failure        error // of the last try
}

func newProvider(c OIDC) *provider {
	p := &provider{OIDC: c}
	p.known.Store(&signingKeys{})
	return p
}

func (k *signingKeys) signed(ctx context.Context, token string) bool {
	_, err := k.set.VerifySignature(ctx, token)
	return err == nil && time.Since(k.fetched) < staleTime
}

// verify checks a token's signature, issuer, audience and times.
func (p *provider) verify(ctx context.Context, token string) (*oidc.IDToken, error) {
	keys := p.known.Load()
	signed := keys.signed(ctx, token)
	if (!signed || time.Since(keys.fetched) > freshTime) && time.Since(keys.tried) > fetchPause {
		done := p.fetches.DoChan("", p.refresh)
		if keys.failure == nil { // nobody waits for a provider that is known to be down
			select {
			case <-done:
			case <-ctx.Done():
			}
			keys = p.known.Load()
			signed = keys.signed(ctx, token)
		}
	}
	if !signed && keys.failure != nil {
		return nil, fmt.Errorf("%w: %w", problem.New(problem.Unavailable,
			"the identity provider's keys cannot be fetched, so the token cannot be checked; try again, or use a key"), keys.failure)
	}
	config := &oidc.Config{ClientID: p.Audience, SupportedSigningAlgs: algorithms}
	verified, err := oidc.NewVerifier(p.Issuer, &keys.set, config).Verify(ctx, token)
	if _, ok := errors.AsType[*oidc.TokenExpiredError](err); ok {
		return nil, errExpiredToken
	} else if err != nil {
		return nil, problem.New(problem.Unauthorized, "the token is no key, and is not valid for OpenID Connect: %.300v", err)
	}
	return verified, nil
}

func (p *provider) refresh() (any, error) {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTime)
	defer cancel()
	next := *p.known.Load()
	set, err := p.fetch(ctx)
	if next.tried, next.failure = time.Now(), err; err == nil {
		next.set, next.fetched = set, next.tried
	}
	p.known.Store(&next)
	return nil, err
}

func (p *provider) fetch(ctx context.Context) (set oidc.StaticKeySet, err error) {
	client := &http.Client{Transport: trustworthyOnly{}}
	discovered, err := oidc.NewProvider(oidc.ClientContext(ctx, client), p.Issuer)
	if err != nil {
		return set, err
	}
	var document struct {
		KeysURL string           `json:"jwks_uri"`
		Keys    []jsontext.Value `json:"keys"`
	}
	if err := discovered.Claims(&document); err != nil {
		return set, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, document.KeysURL, nil)
	if err != nil {
		return set, err
	}
	res, err := client.Do(req)
	if err != nil {
		return set, err
	}
	defer res.Body.Close()
	if err := json.UnmarshalRead(io.LimitReader(res.Body, 1<<20), &document); err != nil || res.StatusCode != http.StatusOK {
		return set, errors.Join(fmt.Errorf("%s answered %s, without a set of keys", document.KeysURL, res.Status), err)
	}
	for _, text := range document.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(text) == nil && key.IsPublic() && key.Use != "enc" { // RFC 7517 has keys of unknown kinds ignored
			set.PublicKeys = append(set.PublicKeys, key.Key)
		}
	}
	return set, nil
}

// trustworthy reports whether nobody on the network can change what a URL answers.
func trustworthy(text string) bool {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" {
		return false
	}
	addr, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (addr.IsLoopback() || u.Hostname() == "localhost")
}

// trustworthyOnly is the default transport for such URLs, and refuses others, after a redirect too.
type trustworthyOnly struct{}

func (trustworthyOnly) RoundTrip(r *http.Request) (*http.Response, error) {
	if !trustworthy(r.URL.String()) {
		return nil, errors.New("the identity provider must be reached by https")
	}
	return http.DefaultTransport.RoundTrip(r)
}
