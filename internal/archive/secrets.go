package archive

import (
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/export"
)

// A secret is a restricted field, or the salts. A row group's values of it are compressed and then encrypted
// together, which takes a fraction of the room of ciphertexts that each have a key and a tag.
type secret struct {
	column string
	field  event.Set // empty for the salts
	value  func(*event.Event) *[]byte
}

var secrets = func() (all []secret) {
	for f := range event.Restricted.Fields() {
		all = append(all, secret{f.String() + ".encrypted", f.Set(), func(e *event.Event) *[]byte { return &e.Values[f] }})
	}
	// With these an archived event still gives its leaf.
	return append(all,
		secret{column: "salt.encrypted", value: func(e *event.Event) *[]byte { return &e.Salt }},
		secret{column: "commitment.encrypted", value: func(e *event.Event) *[]byte { return &e.Commitment }})
}()

// In clear, each row has one of these numbers, or else the sum of valueTag and a length, and then its value.
const (
	absentTag = iota
	erasedTag
	valueTag
)

// seal returns the ciphertext of a row group's values.
func (s secret) seal(key cipher.AEAD, group []event.Event) ([]byte, error) {
	var plain []byte
	for i := range group {
		switch value := *s.value(&group[i]); {
		case value != nil:
			plain = append(binary.AppendUvarint(plain, valueTag+uint64(len(value))), value...)
		case group[i].Erased&s.field != 0:
			plain = append(plain, erasedTag)
		default:
			plain = append(plain, absentTag)
		}
	}
	compressed, err := export.Zstd.Encode(nil, plain)
	return key.Seal(nil, nil, compressed, s.place(group)), err
}

// open is the inverse of seal, for events that have their ids.
func (s secret) open(key cipher.AEAD, group []event.Event, sealed []byte) error {
	plain, err := key.Open(nil, nil, sealed, s.place(group))
	if err == nil {
		plain, err = export.Zstd.Decode(nil, plain)
	}
	if err != nil {
		return fmt.Errorf("%s does not decrypt: %w", s.column, err)
	}
	for i := range group {
		tag, n := binary.Uvarint(plain)
		if plain = plain[n:]; tag >= valueTag {
			*s.value(&group[i]), plain = plain[:tag-valueTag], plain[tag-valueTag:]
		} else if tag == erasedTag {
			group[i].Erased |= s.field
		}
	}
	return nil
}

// place binds a ciphertext to its column and its events.
func (s secret) place(group []event.Event) []byte {
	ids := sha256.New()
	for i := range group {
		ids.Write(group[i].ID[:])
	}
	return ids.Sum([]byte(s.column))
}
