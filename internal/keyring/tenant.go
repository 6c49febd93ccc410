package keyring

import (
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"sync"
)

// A TenantKey seals one tenant's restricted values, and signs its cursors.
type TenantKey struct {
	key      []byte
	segments [keySize]byte
	signing  []byte
	macs     sync.Pool // of *mac, since making one costs several times as much as using it
}

// Derive returns 32 secret bytes that are the tenant's for one purpose, whatever the operator's secret.
func (k *TenantKey) Derive(purpose string) []byte { return derive(k.key, "for "+purpose) }

// Cipher returns AES-256-GCM under the key for a purpose. It picks its own nonces, so pass nil for them.
func (k *TenantKey) Cipher(purpose string) cipher.AEAD { return wrapperOf(k.Derive(purpose)) }

// Segments returns the secret under which the tenant's segments are sealed.
func (k *TenantKey) Segments() [keySize]byte { return k.segments }

// Format1 returns the secret under which stored format 1 sealed the tenant's restricted values.
func (k *TenantKey) Format1() []byte { return derive(k.key, "sealing") }

// A mac is an HMAC under the signing key, with room for its result.
type mac struct {
	hash.Hash
	buf []byte
}

// Sign returns a truncated HMAC-SHA256 of message.
func (k *TenantKey) Sign(message []byte) [16]byte {
	m, ok := k.macs.Get().(*mac)
	if !ok {
		m = &mac{Hash: hmac.New(sha256.New, k.signing)}
	}
	defer k.macs.Put(m)
	m.Reset()
	m.Write(message)
	m.buf = m.Sum(m.buf[:0])
	return [16]byte(m.buf)
}

const blindSize = 12

// Blind returns, in hex, a hash by which a restricted value can be found, and which only this tenant's key can make.
func (k *TenantKey) Blind(value []byte) []byte {
	sum := k.Sign(append([]byte("blind\x00"), value...))
	return hex.AppendEncode(nil, sum[:blindSize])
}
