package keyring

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"

	"github.com/auditapi/auditapi/internal/event"
)

// Each event has a key of its own, which seals each of its fields once. So the nonce is the field's
// number, and 96 bits suffice for the salt and for the tag.
const (
	saltSize = 12
	tagSize  = 12
)

var nonces = func() (nonces [event.NumFields][12]byte) {
	for f := range nonces {
		nonces[f][0] = byte(f)
	}
	return nonces
}()

// A TenantKey seals one tenant's restricted values, and signs its cursors.
type TenantKey struct {
	sealing [keySize]byte
	signing []byte
}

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

// Seal replaces the restricted values of a salted event with their AES-256-GCM ciphertexts.
func (k *TenantKey) Seal(e *event.Event) {
	fields := e.Present(event.Restricted)
	if fields == 0 {
		return
	}
	size := 0
	for f := range fields.Fields() {
		size += len(e.Values[f]) + tagSize
	}
	aead, buf := k.cipherOf(e), make([]byte, 0, size)
	for f := range fields.Fields() {
		start := len(buf)
		buf = aead.Seal(buf, nonces[f][:], e.Values[f], nil)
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
		value, err := aead.Open([]byte{}, nonces[f][:], e.Values[f], nil)
		if err != nil {
			return fmt.Errorf("%v of event %v does not decrypt: it has been changed in the database", f, e.ID)
		}
		e.Values[f] = value
	}
	e.Salt = nil
	return nil
}

// Same reports whether two sealed events were sent with the same values.
func (k *TenantKey) Same(a, b event.Event) bool {
	if k.Open(&a) != nil || k.Open(&b) != nil {
		return false
	}
	sent := event.Projection{Fields: event.All &^ event.Assigned}
	return bytes.Equal(a.AppendJSON(nil, sent), b.AppendJSON(nil, sent))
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
