package query

import (
	"errors"
	"hash/maphash"
)

// A digest identifies a subject or a group across segments. It is a 128-bit hash under seeds that no caller knows, so
// collisions are negligible.
type digest struct{ high, low uint64 }

var digestSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func digestOf(text []byte) digest {
	return digest{maphash.Bytes(digestSeeds[0], text), maphash.Bytes(digestSeeds[1], text) | 1}
}

// with returns the digest of a pair, given that of each half.
func (d digest) with(first digest) digest {
	const odd = 0x9e3779b97f4a7c15
	return digest{d.high + first.high*odd, d.low + (first.low-1)*odd}
}

// A share is the digests that begin with a prefix. A query with more subjects than fit in memory handles one share at
// a time.
type share struct {
	depth  int
	prefix uint64
}

func (s share) has(d digest) bool { return d.high>>(64-s.depth) == s.prefix }

// errFull means that a share has too many digests.
var errFull = errors.New("the table is full")

// inShares calls do with the share of all digests or, as long as it returns errFull, with each half instead.
func inShares(do func(share) error) error {
	// Shares are of about equal size, so if one is too large, its siblings are split without being tried.
	for s := (share{}); s.prefix < 1<<s.depth; {
		switch err := do(s); {
		case errors.Is(err, errFull):
			s = share{s.depth + 1, s.prefix << 1}
		case err != nil:
			return err
		default:
			s.prefix++
		}
	}
	return nil
}

// A table has a number for each of some digests.
type table struct {
	slots   []slot
	len     int
	touched uint64 // only keeps the compiler from dropping the loads
}

type slot struct {
	digest digest
	value  int64
}

// maxSlots take 48 MiB. It is a variable for tests.
var maxSlots = 1 << 21

const slotBytes = 24

// sizeFor returns how many slots n entries need, given the current size. It fails if that exceeds most.
func sizeFor(n, size, most int) (int, error) {
	size = max(size, 64)
	for 4*n > 3*size {
		size *= 4
	}
	if size = min(size, most); 4*n > 3*size {
		return 0, errFull
	}
	return size, nil
}

// reserve makes room for n more digests.
func (t *table) reserve(n int, need func(bytes int) error) error {
	size, err := sizeFor(t.len+n, len(t.slots), maxSlots)
	if err != nil || size == len(t.slots) {
		return err
	}
	if err := need((size + len(t.slots)) * slotBytes); err != nil {
		return err
	}
	old := t.slots
	t.slots = make([]slot, size)
	for _, s := range old {
		if s.digest.low != 0 {
			t.slots[t.place(s.digest)] = s
		}
	}
	return nil
}

// touch prefetches the first slot of a digest. A table is larger than the CPU cache, and independent loads overlap,
// so a loop over digests is much faster after another loop has touched them.
func (t *table) touch(d digest) {
	if len(t.slots) > 0 {
		t.touched += t.slots[d.high&uint64(len(t.slots)-1)].digest.low
	}
}

// place returns where a digest is, or would be.
func (t *table) place(d digest) int {
	mask := uint64(len(t.slots) - 1)
	i := d.high & mask
	for t.slots[i].digest != d && t.slots[i].digest.low != 0 {
		i = (i + 1) & mask
	}
	return int(i)
}

// add returns the slot of a digest, for which there must be room.
func (t *table) add(d digest) *slot {
	s := &t.slots[t.place(d)]
	if s.digest.low == 0 {
		s.digest = d
		t.len++
	}
	return s
}

// find returns the place of a digest, or -1.
func (t *table) find(d digest) int {
	if t.len > 0 && d.low != 0 {
		if i := t.place(d); t.slots[i].digest == d {
			return i
		}
	}
	return -1
}

func (t *table) clear() {
	clear(t.slots)
	t.len = 0
}
