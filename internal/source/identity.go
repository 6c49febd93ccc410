package source

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
)

// deriveID returns the id of a record that has none of its own. Stored ids depend on every step of it: if one
// changed, every file imported before would be stored a second time.
func (m *Mapper) deriveID(d *draft, at time.Time) uuid.UUID {
	text := m.canonical.spell(d.record.value, d.record.isRow, d.delivery)
	if d.key != "" {
		text = append(text, d.key...)
	}
	sum := sha256.Sum256(text)
	switch {
	case d.unique && (d.time == "" || d.timeOfDelivery): // Delivered again, it has another time.
		return TimelessID(string(sum[:]))
	case d.unique:
	case d.place.Name != "":
		sum = sha256.Sum256(append(sum[:], d.place.Name...))
	default:
		sum = m.repeats.distinguish(sum)
	}
	return event.MakeID(at, [10]byte(sum[:]))
}

// TimelessID returns the id for an event whose time may be another when it is made again.
func TimelessID(name string) uuid.UUID { return uuid.NewHash(sha256.New(), uuid.Nil, []byte(name), 8) }

// maxRemembered bounds the memory of repeats at some tens of megabytes. Ids depend on it.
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
	var text [sha256.Size + 8]byte
	binary.BigEndian.PutUint64(text[copy(text[:], sum[:]):], n)
	return sha256.Sum256(text[:])
}
