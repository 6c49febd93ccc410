package event

import (
	"crypto/rand"
	"crypto/sha256"

	"github.com/google/uuid"
)

// The sizes of [Event.Salt] and [Event.Seed].
const (
	SaltSize = 12
	SeedSize = 16
)

// SaltOf returns the salt that follows from a seed for one event. It tells nothing of the seed, or of another salt.
func SaltOf(seed []byte, id uuid.UUID) [SaltSize]byte {
	var input [SeedSize + len(id)]byte
	copy(input[:], seed)
	copy(input[SeedSize:], id[:])
	sum := sha256.Sum256(input[:])
	return [SaltSize]byte(sum[:])
}

// SetSeed gives e a seed, and the salt that follows from it.
func (e *Event) SetSeed(seed []byte) {
	salt := SaltOf(seed, e.ID)
	e.Seed, e.Salt = seed, salt[:]
}

// Salt gives a fresh salt to each event that has restricted values. Several share a seed, which takes less room.
func Salt(events []Event) {
	random := make([]byte, SeedSize)
	rand.Read(random)
	for i := range events {
		switch e := &events[i]; {
		case e.Present(Restricted) == 0:
		case len(events) == 1:
			e.Salt = random[:SaltSize]
		default:
			e.SetSeed(random)
		}
	}
}
