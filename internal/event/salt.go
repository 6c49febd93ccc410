package event

import (
	"crypto/rand"
	"crypto/sha256"
)

// The sizes of [Event.Salt] and [Event.Seed].
const (
	SaltSize = 12
	SeedSize = 16
)

// SetSeed gives e a seed, and the salt that follows from it. One salt tells nothing of the seed, or of another salt.
func (e *Event) SetSeed(seed []byte) {
	var input [SeedSize + len(e.ID)]byte
	copy(input[:], seed)
	copy(input[SeedSize:], e.ID[:])
	sum := sha256.Sum256(input[:])
	e.Seed, e.Salt = seed, append(make([]byte, 0, SaltSize), sum[:SaltSize]...)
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
