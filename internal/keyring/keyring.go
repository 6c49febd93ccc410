// Package keyring holds the keys that encrypt restricted values and sign cursors.
//
// The operator's secret wraps one root key, the root key wraps a key for each tenant, and each segment's key
// is derived from its tenant's and its random id. So a new secret rewrites one row and no event.
package keyring

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ErrWrongSecret means that the database was set up with another secret.
var ErrWrongSecret = errors.New("AUDITAPI_SECRET is not the secret that this database was set up with")

const keySize = 32

// A Keyring wraps and unwraps tenants' keys.
type Keyring struct {
	Newest bool // no secret has replaced the one that opened it
	Others int  // how many other secrets open it

	root, wrapped []byte
}

// Exists reports whether a database has been set up with some secret.
func Exists(ctx context.Context, pool *pgxpool.Pool) (exists bool, err error) {
	if err = pool.QueryRow(ctx, `SELECT to_regclass('keyring') IS NOT NULL`).Scan(&exists); exists {
		err = pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM keyring)`).Scan(&exists)
	}
	return exists, err
}

// Open unwraps the database's root key, which it makes if there is none yet.
func Open(ctx context.Context, pool *pgxpool.Pool, secret string) (*Keyring, error) {
	wrapper := wrapperOf([]byte(secret))
	_, err := pool.Exec(ctx, `INSERT INTO keyring (wrapped) VALUES ($1) ON CONFLICT DO NOTHING`, wrapper.Seal(nil, nil, newKey(), nil))
	if err != nil {
		return nil, err
	}
	var wrapped [][]byte
	if err := pool.QueryRow(ctx, `SELECT wrapped || earlier FROM keyring`).Scan(&wrapped); err != nil {
		return nil, err
	}
	for i := range wrapped {
		if root, err := wrapper.Open(nil, nil, wrapped[i], nil); err == nil {
			return &Keyring{root: root, wrapped: wrapped[i], Newest: i == 0, Others: len(wrapped) - 1}, nil
		}
	}
	return nil, ErrWrongSecret
}

// ChangeSecret wraps the root key with another secret too, which becomes the newest. The others go on
// working, so that a server can restart whichever of them it has.
func (k *Keyring) ChangeSecret(ctx context.Context, tx pgx.Tx, secret string) error {
	var others [][]byte
	if err := tx.QueryRow(ctx, `SELECT wrapped || earlier FROM keyring FOR UPDATE`).Scan(&others); err != nil {
		return err
	}
	wrapper := wrapperOf([]byte(secret))
	others = slices.DeleteFunc(others, func(other []byte) bool {
		_, err := wrapper.Open(nil, nil, other, nil)
		return err == nil
	})
	k.wrapped, k.Newest, k.Others = wrapper.Seal(nil, nil, k.root, nil), true, len(others)
	_, err := tx.Exec(ctx, `UPDATE keyring SET wrapped = $1, earlier = $2`, k.wrapped, others)
	return err
}

// RetireOthers leaves k's secret the only one, if it is the newest. Servers that are running are not disturbed.
func (k *Keyring) RetireOthers(ctx context.Context, tx pgx.Tx) error {
	tag, err := tx.Exec(ctx, `UPDATE keyring SET earlier = '{}' WHERE wrapped = $1`, k.wrapped)
	if err != nil {
		return err
	} else if tag.RowsAffected() == 0 {
		return errors.New("AUDITAPI_SECRET has been replaced by a newer secret; give that one to retire the others")
	}
	k.Others = 0
	return nil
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
	return tenantKeyOf(key), nil
}

// OperatorKey returns what stands in for a tenant's key where there is no tenant.
func (k *Keyring) OperatorKey() *TenantKey { return tenantKeyOf(derive(k.root, "operators")) }

func tenantKeyOf(key []byte) *TenantKey {
	return &TenantKey{key: key, segments: [keySize]byte(derive(key, "segments")), signing: derive(key, "signing")}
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
