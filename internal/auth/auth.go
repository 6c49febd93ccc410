// Package auth holds tenants and their keys, and decides what a caller may do.
//
// Authority only narrows. A key that makes a key or a token gives it no permission, no event and no time
// that it lacks itself. Nothing is believed for longer than cacheTime without asking the database again, so
// servers need not tell each other of a revocation.
package auth

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/keyring"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/store"
)

// cacheTime is how long a revoked key may still work, from when a server last set out to look it up.
const cacheTime = 2 * time.Second

// A Service manages and checks keys.
type Service struct {
	store   *store.Store
	keyring *keyring.Keyring
	finder  finder
	known   *otter.Cache[[sha256.Size]byte, *Principal] // by the hash of the token
	people  *provider                                   // nil without OpenID Connect
}

// New returns a Service.
func New(st *store.Store, ring *keyring.Keyring) *Service {
	return &Service{store: st, keyring: ring, known: otter.Must(&otter.Options[[sha256.Size]byte, *Principal]{
		MaximumSize:      10_000,
		ExpiryCalculator: otter.ExpiryWriting[[sha256.Size]byte, *Principal](cacheTime),
	})}
}

// A Principal is a caller whose key or token is valid. Its logs are reached only through the gate.
type Principal struct {
	Party     ingest.Party // who it is in the system log
	KeyID     string       // empty for a person or an operator
	Tenant    string
	TenantKey *keyring.TenantKey

	tenant int32
	can    []Permission
	pin    filter.Params
	shown  event.Set // the restricted fields that a token may read without the permission

	keyHash   []byte     // as it is stored
	pinParams url.Values // the pin as it was given
	expires   time.Time  // zero for never
	byToken   bool       // the caller has a pass or a provider's token, and no key
	checked   time.Time  // before the database was asked
}

// Pin returns the filters that p must stay inside. The caller must not change them.
func (p *Principal) Pin() filter.Params { return p.pin }

// Permissions returns what p may do.
func (p *Principal) Permissions() []Permission { return slices.Clone(p.can) }

// A token is this prefix, the key's id, and 130 random bits. Only its hash is stored.
const tokenPrefix = "auditapi_"

var (
	tokenPattern = regexp.MustCompile(`^` + tokenPrefix + `([0-9a-f]+)_\w+$`)
	passPattern  = regexp.MustCompile(`^` + regexp.QuoteMeta(passPrefix) + `([0-9a-f]+)\.[\w-]+\.[\w-]+$`)
	errNoKey     = problem.New(problem.Unauthorized, "the key is unknown or revoked; make one with `auditapi keys create`")

	errExpiredToken = problem.New(problem.Unauthorized, "the token has expired; get a new one, or use a key")
)

// Authenticate returns who holds a token, which must be of some tenant.
func (s *Service) Authenticate(ctx context.Context, token string) (*Principal, error) {
	p, err := s.authenticate(ctx, token)
	if err == nil && p.tenant == noTenant {
		return nil, problem.New(problem.Forbidden, "an operator key only makes and lists tenants; use a key of a tenant")
	}
	return p, err
}

func (s *Service) authenticate(ctx context.Context, token string) (*Principal, error) {
	hash := sha256.Sum256([]byte(token))
	p, ok := s.known.GetIfPresent(hash)
	if now := time.Now(); !ok || now.Sub(p.checked) > cacheTime {
		var err error
		if p, err = s.lookUp(ctx, token); err != nil {
			return nil, err
		}
		p.checked = now
		s.known.Set(hash, p)
	}
	switch {
	case !p.endsBefore(time.Now()):
		return p, nil
	case p.byToken:
		return nil, errExpiredToken
	default:
		return nil, problem.New(problem.Unauthorized, "the key expired at %s; make a new one", p.expires.UTC().Format(time.RFC3339))
	}
}

// endsBefore reports whether p's key or token will have expired by some time.
func (p *Principal) endsBefore(t time.Time) bool { return !p.expires.IsZero() && p.expires.Before(t) }

// keyHash is what is stored of a token. It is keyed and covers the key's terms, so that whoever can write to the
// database, but lacks the secret, can neither add a key nor widen one.
func keyHash(tenant *keyring.TenantKey, token string, can []Permission, pin string, expires time.Time) []byte {
	sum := tenant.Sign(fmt.Appendf(nil, "key\x00%q%q%q%d", token, can, pin, expires.UnixMicro()))
	return sum[:]
}

func (s *Service) lookUp(ctx context.Context, token string) (*Principal, error) {
	pattern, isPass := tokenPattern, strings.HasPrefix(token, passPrefix)
	if isPass {
		pattern = passPattern
	} else if s.people != nil && jwtPattern.MatchString(token) {
		return s.lookUpPerson(ctx, token)
	}
	match := pattern.FindStringSubmatch(token)
	if match == nil {
		return nil, errNoKey
	}
	key, err := s.finder.find(ctx, s.store, match[1])
	if err != nil {
		return nil, err
	}
	if key == nil {
		return nil, errNoKey
	}
	p, err := s.principalOf(key)
	if err != nil {
		return nil, err
	}
	if !isPass && !hmac.Equal(key.Hash, keyHash(p.TenantKey, token, key.Can, key.Pin, p.expires)) {
		return nil, errNoKey
	}
	if isPass {
		err = p.narrowTo(token)
	}
	return p, err
}
