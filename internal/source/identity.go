package source

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// digest hashes valid JSON so that white space, the order of keys, escapes and zeros at the end of a fraction
// make no difference. Numbers are never rounded, as two records may differ in nothing but a large one.
//
// Stored ids depend on it: if it changed, every file imported before would be stored a second time.
func digest(record string) [sha256.Size]byte {
	text, _ := jsontext.AppendFormat(make([]byte, 0, len(record)), record,
		jsontext.AllowDuplicateNames(true), jsontext.ReorderRawObjects(true))
	canonical, inString := text[:0], false
	for i := 0; i < len(text); {
		n := 1
		switch c := text[i]; {
		case c == '\\':
			n = 2
		case c == '"':
			inString = !inString
		case c == '.' && !inString:
			n = len(text[i:]) - len(bytes.TrimLeft(text[i:], ".0123456789"))
			canonical, i = append(canonical, trimZeros(text[i:i+n])...), i+n
			continue
		}
		canonical, i = append(canonical, text[i:i+n]...), i+n
	}
	return sha256.Sum256(canonical)
}

// TimelessID returns the id for an event whose time may be another when it is made again.
func TimelessID(name string) uuid.UUID { return uuid.NewHash(sha256.New(), uuid.Nil, []byte(name), 8) }

// trimZeros takes the zeros off the end of a fraction, and the point too if nothing is left after it.
func trimZeros(number []byte) []byte {
	if !bytes.Contains(number, []byte(".")) || bytes.ContainsAny(number, "eE") {
		return number
	}
	return bytes.TrimSuffix(bytes.TrimRight(number, "0"), []byte("."))
}

// maxRemembered bounds the memory of repeats at some tens of megabytes. Ids depend on it as on digest.
const maxRemembered = 1_500_000

// repeats tells identical records of one stream apart, by how many such came before. That number does not
// change when other records are added, removed or sorted. Once it remembers all that it may, it tells the
// records that are new to it apart by their place in the stream, which only additions at the end leave alone.
type repeats struct {
	counts  map[uint64]uint32
	records uint64
}

// distinguish returns a digest that no earlier record of the stream has got.
func (r *repeats) distinguish(sum [sha256.Size]byte) [sha256.Size]byte {
	if r.counts == nil {
		r.counts = map[uint64]uint32{}
	}
	r.records++
	key := binary.BigEndian.Uint64(sum[:])
	count, known := r.counts[key]
	n := uint64(count)
	if known || len(r.counts) < maxRemembered {
		r.counts[key] = count + 1
	} else {
		n = r.records
	}
	return sha256.Sum256(binary.BigEndian.AppendUint64(sum[:], n))
}
