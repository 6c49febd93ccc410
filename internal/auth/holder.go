package auth

import (
	"context"
	"net/url"
	"time"

	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/problem"
)

// Holder returns the rights that a tenant's key has now, for work that is done in its name. Once the key is revoked
// or has expired, it fails with [problem.Unauthorized], and says which.
func (s *Service) Holder(ctx context.Context, keyID string) (*Principal, error) {
	key, err := s.finder.find(ctx, s.store, keyID)
	if err != nil {
		return nil, err
	} else if key == nil || key.Tenant == noTenant {
		return nil, problem.New(problem.Unauthorized, "the key %s has been revoked", keyID)
	}
	p, err := s.principalOf(key)
	if err == nil && p.endsBefore(time.Now()) {
		return nil, ErrExpired(keyID, p.expires)
	}
	return p, err
}

// ErrExpired returns the reason why work in the name of a key has ended with it.
func ErrExpired(keyID string, at time.Time) error {
	return problem.New(problem.Unauthorized, "the key %s expired at %s", keyID, at.UTC().Format(time.RFC3339))
}

// principalOf returns whoever holds a key.
func (s *Service) principalOf(key *keyRow) (p *Principal, err error) {
	p = &Principal{
		Party: ingest.Party{Type: "key", ID: key.ID}, KeyID: key.ID, Tenant: key.TenantName,
		tenant: key.Tenant, can: key.Can, keyHash: key.Hash, expires: key.ExpiresAt.Time,
	}
	if p.tenant == noTenant {
		p.TenantKey = s.keyring.OperatorKey()
	} else if p.TenantKey, err = s.keyring.Unwrap(p.Tenant, key.WrappedKey); err != nil {
		return nil, err
	}
	if p.pinParams, err = url.ParseQuery(key.Pin); err != nil {
		return nil, err
	}
	p.pin, err = filter.ParseParams(p.pinParams)
	return p, err
}
