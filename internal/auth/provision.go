package auth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"

	"github.com/jackc/pgx/v5"
)

// These are for whoever holds the database and the secret, and so reach every tenant.

var tenantPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

// Provision makes a key, and its tenant if that is new, and returns the token.
func (s *Service) Provision(ctx context.Context, tenant string, r KeyRequest) (string, error) {
	if !tenantPattern.MatchString(tenant) {
		return "", fmt.Errorf("tenant %q must be 1 to 63 letters, digits, dots, dashes and underscores, and start with a letter or digit", tenant)
	}
	if err := r.check(); err != nil {
		return "", err
	}
	if err := s.ensureTenant(ctx, tenant); err != nil {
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

func (s *Service) ensureTenant(ctx context.Context, name string) error {
	return s.store.Transact(ctx, func(tx pgx.Tx) error {
		var id int32
		wrapped := s.keyring.NewTenantKey(name)
		err := tx.QueryRow(ctx, `INSERT INTO tenants (name, wrapped_key) VALUES ($1, $2) ON CONFLICT (name) DO NOTHING RETURNING id`,
			name, wrapped).Scan(&id)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		return s.enroll(ctx, tx, id, name, wrapped)
	})
}
