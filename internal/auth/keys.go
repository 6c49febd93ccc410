package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/ingest"
)

// A Key describes an API key. It does not hold the token.
type Key struct {
	ID        string       `json:"id"`
	Tenant    string       `json:"tenant"`
	Can       []Permission `json:"can"`
	Pin       url.Values   `json:"pin"`
	CreatedAt time.Time    `json:"created_at"`
	RevokedAt *time.Time   `json:"revoked_at"`
}

var tenantPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

// CreateKey makes a key, and its tenant if that is new, and returns the token.
func (s *Service) CreateKey(ctx context.Context, tenant string, can []Permission, pin url.Values) (string, error) {
	if !tenantPattern.MatchString(tenant) {
		return "", fmt.Errorf("tenant %q must be 1 to 63 letters, digits, dots, dashes and underscores, and start with a letter or digit", tenant)
	}
	if len(can) == 0 {
		return "", fmt.Errorf("a key needs at least one of the permissions %v", permissions)
	}
	for _, p := range can {
		if !slices.Contains(permissions, p) {
			return "", fmt.Errorf("%q is not a permission; choose from %v", p, permissions)
		}
	}
	if _, err := parsePin(pin); err != nil {
		return "", fmt.Errorf("pin: %w", err)
	}
	if err := s.ensureTenant(ctx, tenant); err != nil {
		return "", err
	}

	var random [6]byte
	rand.Read(random[:])
	key := Key{ID: hex.EncodeToString(random[:]), Tenant: tenant, Can: slices.Compact(slices.Sorted(slices.Values(can))), Pin: pin}
	token := tokenPrefix + key.ID + "_" + rand.Text()
	hash := sha256.Sum256([]byte(token))
	return token, s.change(ctx, "key_created", key,
		`INSERT INTO keys (tenant, id, hash, can, pin) VALUES ($1, $2, $3, $4, $5)`, hash[:], key.Can, pin.Encode())
}

// RevokeKey ends a key. Revoking it again does nothing.
func (s *Service) RevokeKey(ctx context.Context, id string) error {
	keys, err := s.keys(ctx, `k.id = $1`, id)
	switch {
	case err != nil:
		return err
	case len(keys) == 0:
		return errors.New("no key has that id; `auditapi keys list` shows the ids")
	case keys[0].RevokedAt != nil:
		return nil
	}
	return s.change(ctx, "key_revoked", keys[0], `UPDATE keys SET revoked_at = now() WHERE tenant = $1 AND id = $2 AND revoked_at IS NULL`)
}

// Keys returns the keys of a tenant, or with "" those of all, revoked ones included.
func (s *Service) Keys(ctx context.Context, tenant string) ([]Key, error) {
	return s.keys(ctx, `$1 IN ('', t.name)`, tenant)
}

func (s *Service) keys(ctx context.Context, condition, arg string) ([]Key, error) {
	rows, _ := s.store.Pool().Query(ctx, `
		SELECT k.id, t.name, k.can, k.pin, k.created_at, k.revoked_at FROM keys k JOIN tenants t ON t.id = k.tenant
		WHERE `+condition+` ORDER BY t.name, k.created_at, k.id`, arg)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (key Key, err error) {
		var pin string
		if err = row.Scan(&key.ID, &key.Tenant, &key.Can, &pin, &key.CreatedAt, &key.RevokedAt); err == nil {
			key.Pin, err = url.ParseQuery(pin)
		}
		return key, err
	})
}

func (s *Service) ensureTenant(ctx context.Context, name string) error {
	return pgx.BeginTxFunc(ctx, s.store.Pool(), pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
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

// change commits a statement, in which $1 is the tenant and $2 the key's id, together with its record in
// the system log.
func (s *Service) change(ctx context.Context, activity string, key Key, sql string, args ...any) error {
	operator, err := s.Operator(ctx, key.Tenant)
	if err != nil {
		return err
	}
	return s.store.Transact(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, sql, append([]any{operator.tenant, key.ID}, args...)...); err != nil {
			return err
		}
		_, err := s.Record(ctx, tx, operator, activity, &ingest.Thing{Type: "key", ID: key.ID}, struct {
			Can []Permission `json:"can"`
			Pin url.Values   `json:"pin,omitempty"`
		}{key.Can, key.Pin})
		return err
	})
}
