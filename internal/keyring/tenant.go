package keyring

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/pack"
)

// Each event has a key of its own, which seals each of its fields once. So the nonce is the field's
// number, and 96 bits suffice for the salt and for the tag.
const (
	saltSize = 12
	tagSize  = 12
)

// overrun is spare room that every buffer given to GCM needs. Go's assembly reads and writes the last block
// whole, trusting that a tag of 16 bytes follows it.
const overrun = 16 - tagSize

var nonces = func() (nonces [event.NumFields][12]byte) {
	for f := range nonces {
		nonces[f][0] = byte(f)
	}
	return nonces
}()

// A TenantKey seals one tenant's restricted values, and signs its cursors.
type TenantKey struct {
	key     []byte
	sealing [keySize]byte
	signing []byte
}

// Derive returns 32 secret bytes that are the tenant's for one purpose, whatever the operator's secret.
func (k *TenantKey) Derive(purpose string) []byte { return derive(k.key, "for "+purpose) }

// Cipher returns AES-256-GCM under the key for a purpose. It picks its own nonces, so pass nil for them.
func (k *TenantKey) Cipher(purpose string) cipher.AEAD { return wrapperOf(k.Derive(purpose)) }

// Salt gives a fresh salt to each event that has restricted values.
func Salt(events []event.Event) {
	random := make([]byte, saltSize*len(events))
	rand.Read(random)
	for i := range events {
		if events[i].Present(event.Restricted) != 0 {
			events[i].Salt = random[i*saltSize:][:saltSize]
		}
	}
}

// Seal replaces the restricted values of a salted event with AES-256-GCM ciphertexts of their packed forms.
func (k *TenantKey) Seal(e *event.Event) {
	fields := e.Present(event.Restricted)
	if fields == 0 {
		return
	}
	size := overrun
	for f := range fields.Fields() {
		size += 1 + len(e.Values[f]) + tagSize
	}
	aead, buf := k.cipherOf(e), make([]byte, 0, size)
	for f := range fields.Fields() {
		start := len(buf)
		buf = pack.Append(buf, e.Values[f])
		buf = aead.Seal(buf[:start], nonces[f][:], buf[start:], nil)
		e.Values[f] = buf[start:]
	}
}

// Open is the inverse of Seal, for the restricted values that e has. It leaves the ciphertexts intact.
func (k *TenantKey) Open(e *event.Event) error {
	fields := e.Present(event.Restricted)
	if fields == 0 {
		return nil
	}
	aead := k.cipherOf(e)
	for f := range fields.Fields() {
		buf := append(make([]byte, 0, len(e.Values[f])+overrun), e.Values[f]...)
		packed, err := aead.Open(buf[:0], nonces[f][:], buf, nil)
		if err != nil {
			return fmt.Errorf("%v of event %v does not decrypt: it has been changed in the database", f, e.ID)
		}
		e.Values[f] = pack.Unpack(new([]byte), packed)
	}
	e.Salt = nil
	return nil
}

func (k *TenantKey) cipherOf(e *event.Event) cipher.AEAD {
	var input [keySize + 16 + saltSize]byte
	copy(input[:], k.sealing[:])
	copy(input[keySize:], e.ID[:])
	copy(input[keySize+16:], e.Salt)
	key := sha256.Sum256(input[:])
	return must(cipher.NewGCMWithTagSize(must(aes.NewCipher(key[:])), tagSize))
}

// Sign returns a truncated HMAC-SHA256 of message.
func (k *TenantKey) Sign(message []byte) [16]byte {
	mac := hmac.New(sha256.New, k.signing)
	mac.Write(message)
	return [16]byte(mac.Sum(nil))
}

// Blind returns, in hex, a hash by which a restricted value can be found, and which only this tenant's key can make.
func (k *TenantKey) Blind(value []byte) []byte {
	sum := k.Sign(append([]byte("blind\x00"), value...))
	return hex.AppendEncode(nil, sum[:tagSize])
}
