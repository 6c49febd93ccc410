package event

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"time"

	"github.com/google/uuid"
)

var errIDSyntax = errors.New("must be a UUID, such as 01943c5e-7b2a-7c11-9a3e-5d1f0b6c8e21")

// ParseID reads a UUID in its usual spelling, in either case.
func ParseID(text []byte) (uuid.UUID, error) {
	id, err := uuid.ParseBytes(text)
	if err != nil || len(text) != 36 { // ParseBytes also takes braces, URNs and bare hex
		return uuid.Nil, errIDSyntax
	}
	return id, nil
}

// NewID returns a random UUIDv7 for an event with the given timestamp.
func NewID(timestamp time.Time) uuid.UUID {
	var random [10]byte
	rand.Read(random[:])
	return MakeID(timestamp, random)
}

// MakeID returns the UUIDv7 with the given time, and 74 bits of entropy. A time before 1970 is taken
// as 1970.
func MakeID(timestamp time.Time, entropy [10]byte) uuid.UUID {
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:], uint64(max(timestamp.UnixMilli(), 0))<<16)
	copy(id[6:], entropy[:])
	id[6] = id[6]&0x0f | 0x70
	id[8] = id[8]&0x3f | 0x80
	return id
}

// IDTime returns the time in a UUIDv7, a whole millisecond. It reports false for any other UUID.
func IDTime(id uuid.UUID) (Micros, bool) {
	return Micros(binary.BigEndian.Uint64(id[:])>>16) * 1000, id.Version() == 7
}
