// Package keyring holds the keys that encrypt restricted values and sign cursors.
//
// The operator's secret wraps one root key, the root key wraps a key for each tenant, and each event's key
// is derived from its tenant's and a random salt. So a new secret rewrites one row and no event.
package keyring

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"

	"github.com/jackc/pgx/v5/pgxpool"
)

// ErrWrongSecret means that the database was set up with another secret.
var ErrWrongSecret = errors.New("AUDITAPI_SECRET is not the secret that this database was set up with")

const keySize = 32

// A Keyring wraps and unwraps tenants' keys.
type Keyring struct {
	root []byte
}

// Open unwraps the database's root key, which it makes if there is none yet.
func Open(ctx context.Context, pool *pgxpool.Pool, secret string) (*Keyring, error) {
	wrapper := wrapperOf([]byte(secret))
	_, err := pool.Exec(ctx, `INSERT INTO keyring (wrapped) VALUES ($1) ON CONFLICT DO NOTHING`, wrapper.Seal(nil, nil, newKey(), nil))
	if err != nil {
		return nil, err
	}
	var wrapped []byte
	if err := pool.QueryRow(ctx, `SELECT wrapped FROM keyring`).Scan(&wrapped); err != nil {
		return nil, err
	}
	root, err := wrapper.Open(nil, nil, wrapped, nil)
	if err != nil {
		return nil, ErrWrongSecret
	}
	return &Keyring{root: root}, nil
}

// ChangeSecret wraps the root key with another secret. Servers that are running are not disturbed.
func (k *Keyring) ChangeSecret(ctx context.Context, pool *pgxpool.Pool, secret string) error {
	_, err := pool.Exec(ctx, `UPDATE keyring SET wrapped = $1`, wrapperOf([]byte(secret)).Seal(nil, nil, k.root, nil))
	return err
}

// NewTenantKey returns a new key, wrapped so that it opens only for the named tenant.
func (k *Keyring) NewTenantKey(tenant string) []byte {
	return wrapperOf(k.root).Seal(nil, nil, newKey(), []byte(tenant))
}

// Unwrap opens what [Keyring.NewTenantKey] made.
func (k *Keyring) Unwrap(tenant string, wrapped []byte) (*TenantKey, error) {
	key, err := wrapperOf(k.root).Open(nil, nil, wrapped, []byte(tenant))
	if err != nil {
		return nil, errors.New("the key of tenant " + tenant + " was not wrapped by this database's root key")
	}
	return &TenantKey{key: key, sealing: [keySize]byte(derive(key, "sealing")), signing: derive(key, "signing")}, nil
}

func newKey() []byte {
	key := make([]byte, keySize)
	rand.Read(key)
	return key
}

func derive(key []byte, purpose string) []byte {
	return must(hkdf.Key(sha256.New, key, nil, "auditapi "+purpose, keySize))
}

func wrapperOf(key []byte) cipher.AEAD {
	return must(cipher.NewGCMWithRandomNonce(must(aes.NewCipher(derive(key, "wrapping")))))
}

// must is for constructors that fail only on a wrong size, which here is a constant.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
