package format1

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
)

// Each event has a key of its own, under which AES-256-GCM has sealed the packed form of each restricted field. The
// nonce is the field's number.
const tagSize = 12

// overrun is spare room that every buffer given to GCM needs. Go's assembly reads and writes the last block whole,
// trusting that a tag of 16 bytes follows it.
const overrun = 16 - tagSize

// readRestricted leaves out a value that does not decrypt, which the event's leaf then shows. The row of an erased
// event has its commitment in place of its salt, and a dash in place of each value that it had.
func (d *decoder) readRestricted(salt []byte, sealed [][]byte) {
	e := &d.event
	switch len(salt) {
	case sha256.Size:
		for i, f := range sealedFields {
			if len(sealed[i]) > 0 {
				e.Commitment, e.Erased = salt, e.Erased|f.Set()
			}
		}
	case event.SaltSize:
		key := sha256.Sum256(slices.Concat(d.sealing, e.ID[:], salt))
		block, _ := aes.NewCipher(key[:]) // the sizes are right
		aead, _ := cipher.NewGCMWithTagSize(block, tagSize)
		for i, f := range sealedFields {
			if len(sealed[i]) == 0 {
				continue
			}
			nonce, buf := [12]byte{byte(f)}, append(make([]byte, 0, len(sealed[i])+overrun), sealed[i]...)
			if packed, err := aead.Open(buf[:0], nonce[:], buf, nil); err == nil {
				e.Values[f], e.Salt = d.unpack(packed), salt
			}
		}
	}
}
