package keyset

import (
	"encoding/base64"
	"encoding/binary"
)

// A Fingerprint identifies a log up to some seq. If a restore from backup hands that seq out again, the
// fingerprint for it differs.
type Fingerprint struct {
	Hash   [16]byte
	Purges uint32 // how many purges the log had been through

	// Erasures is 0 unless the answer depended on restricted values. Then it changes with each erasure.
	Erasures uint32
}

// encoding needs no escaping in a URL, and gives each value one spelling.
var encoding = base64.RawURLEncoding.Strict()

// decode is the inverse of encoding, which by itself would pass over line breaks. It returns nil for other text.
func decode(text string) []byte {
	raw, err := encoding.DecodeString(text)
	if err != nil || encoding.EncodedLen(len(raw)) != len(text) {
		return nil
	}
	return raw
}

func (f Fingerprint) String() string {
	raw := binary.BigEndian.AppendUint32(f.Hash[:], f.Purges)
	if f.Erasures != 0 {
		raw = binary.BigEndian.AppendUint32(raw, f.Erasures)
	}
	return encoding.EncodeToString(raw)
}

// ParseFingerprint is the inverse of [Fingerprint.String].
func ParseFingerprint(text string) (f Fingerprint, ok bool) {
	raw := decode(text)
	if len(raw) == len(f.Hash)+8 {
		raw, f.Erasures = raw[:len(f.Hash)+4], binary.BigEndian.Uint32(raw[len(f.Hash)+4:])
	}
	if len(raw) != len(f.Hash)+4 {
		return f, false
	}
	f.Hash, f.Purges = [16]byte(raw), binary.BigEndian.Uint32(raw[len(f.Hash):])
	return f, f.String() == text
}
