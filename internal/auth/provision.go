package auth

import (
	"context"
	"net/url"

	"github.com/jackc/pgx/v5"
)

// These are for whoever holds the database and the secret, and so reach every tenant.

// Provision makes a key, and its tenant if that is new, and returns the token.
func (s *Service) Provision(ctx context.Context, tenant string, r KeyRequest) (string, error) {
	if err := checkTenantName(tenant); err != nil {
		return "", err
	}
	if err := r.check(); err != nil {
		return "", err
	}
	err := s.store.Transact(ctx, func(tx pgx.Tx) error {
		_, _, err := s.addTenant(ctx, tx, tenant)
		return err
	})
	if err != nil {
		return "", err
	}
	operator, err := s.Operator(ctx, tenant)
	if err != nil {
		return "", err
	}
	key, err := s.MakeKey(ctx, operator, r)
	return key.Token, err
}

// CreateKey is Provision for a key with no name and no end.
func (s *Service) CreateKey(ctx context.Context, tenant string, can []Permission, pin url.Values) (string, error) {
	return s.Provision(ctx, tenant, KeyRequest{Terms: Terms{Can: can, Pin: pin}})
}

// Keys returns the keys of a tenant, or with "" those of all, revoked ones included.
func (s *Service) Keys(ctx context.Context, tenant string) ([]Key, error) {
	rows, _ := s.store.Pool().Query(ctx, `SELECT `+keyList.Select+` FROM keys
		WHERE tenant IN (SELECT id FROM tenants WHERE $1 IN ('', name)) ORDER BY tenant, number`, tenant)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (Key, error) { return scanKey(row) })
}
