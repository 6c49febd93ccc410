package keyring

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"errors"
	"slices"

	"github.com/google/uuid"
)

// A SpoolKey seals whole events in an agent's spool.
type SpoolKey struct{ key []byte }

// NewSpoolKey returns a new key, wrapped by an operator's secret.
func NewSpoolKey(secret string) []byte {
	return wrapperOf([]byte(secret)).Seal(nil, nil, newKey(), nil)
}

// UnwrapSpoolKey opens what [NewSpoolKey] made.
func UnwrapSpoolKey(secret string, wrapped []byte) (*SpoolKey, error) {
	key, err := wrapperOf([]byte(secret)).Open(nil, nil, wrapped, nil)
	if err != nil {
		return nil, errors.New("AUDITAPI_SECRET is not the secret that this spool was made with")
	}
	return &SpoolKey{key}, nil
}

// Seal returns the AES-256-GCM ciphertext of an event's text. It begins with a random nonce.
func (k *SpoolKey) Seal(id uuid.UUID, text []byte) []byte {
	return k.cipherOf(id).Seal(nil, nil, text, nil)
}

// Open is the inverse of Seal. It fails if the ciphertext has been changed, or is another event's.
func (k *SpoolKey) Open(id uuid.UUID, sealed []byte) ([]byte, error) {
	return k.cipherOf(id).Open(nil, nil, sealed, nil)
}

// Each event has a key of its own, so no number of them wears out the nonces.
func (k *SpoolKey) cipherOf(id uuid.UUID) cipher.AEAD {
	key := sha256.Sum256(slices.Concat(k.key, id[:]))
	return must(cipher.NewGCMWithRandomNonce(must(aes.NewCipher(key[:]))))
}
