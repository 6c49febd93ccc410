package auth

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/problem"
)

// An operator key belongs to no tenant. It makes and lists tenants over HTTP, and reads no event.

// noTenant stands where an operator key would have its tenant's id.
const noTenant = 0

// An OperatorKey is a caller whose operator key is valid. It is no [Principal], so no log is open to it.
type OperatorKey struct{ p *Principal }

// Sign authenticates a cursor of an operator key.
func (o OperatorKey) Sign(message []byte) [16]byte { return o.p.Sign(message) }

// AuthenticateOperator returns who holds a token, which must be an operator key.
func (s *Service) AuthenticateOperator(ctx context.Context, token string) (OperatorKey, error) {
	p, err := s.authenticate(ctx, token)
	if err == nil && p.tenant != noTenant {
		err = problem.New(problem.Forbidden, "managing tenants needs an operator key; make one with `auditapi keys create --operator`")
	}
	return OperatorKey{p}, err
}

// MakeOperatorKey returns a new operator key. Without an expiry, it lasts until it is revoked.
func (s *Service) MakeOperatorKey(ctx context.Context, name string, expires time.Time) (string, error) {
	r := KeyRequest{Name: name, Terms: Terms{Expires: expires}}
	if err := r.checkNameAndEnd(); err != nil {
		return "", err
	}
	key := r.newKey()
	hash := keyHash(s.keyring.OperatorKey(), key.Token, nil, "", r.Expires)
	_, err := s.store.Pool().Exec(ctx, `INSERT INTO operator_keys (id, name, hash, expires_at) VALUES ($1, $2, $3, $4)`,
		key.ID, key.Name, hash, key.ExpiresAt)
	return key.Token, err
}

// operatorKeyColumns are for [scanKey].
const operatorKeyColumns = `id, name, '', '{operator}'::text[], '', '', created_at, expires_at, revoked_at`

// OperatorKeys returns every operator key, revoked ones included.
func (s *Service) OperatorKeys(ctx context.Context) ([]Key, error) {
	rows, _ := s.store.Pool().Query(ctx, `SELECT `+operatorKeyColumns+` FROM operator_keys ORDER BY created_at, id`)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (Key, error) { return scanKey(row) })
}

// RevokeOperatorKey ends an operator key, if one has the id. The tenants and keys that it made stay.
func (s *Service) RevokeOperatorKey(ctx context.Context, id string) (key Key, found bool, err error) {
	key, err = scanKey(s.store.Pool().QueryRow(ctx, `UPDATE operator_keys SET revoked_at = coalesce(revoked_at, now()), hash = ''
		WHERE id = $1 RETURNING `+operatorKeyColumns, id))
	if errors.Is(err, pgx.ErrNoRows) {
		return key, false, nil
	}
	return key, err == nil, err
}
