package query

import (
	"hash/maphash"
	"sync/atomic"

	"github.com/auditapi/auditapi/internal/insight"
)

func typeHashOf(typ []byte) uint64 { return maphash.Bytes(digestSeeds[1], typ) }

// hashOf returns the hash by which a census knows a subject.
func hashOf(id []byte, typeHash uint64) uint64 { return maphash.Bytes(digestSeeds[0], id) + typeHash }

// hashSubjects returns the keys in all whose subjects are in share, and their hashes. It costs a third as much as
// [match.sight]. The results are valid until the next call of it or of [match.subjectKeys].
func (m *match) hashSubjects(class insight.Class, all []uint32, share share) (keys []uint32, hashes []uint64) {
	if m.Missed() {
		return nil, nil
	}
	ids, types := m.subjectDictionaries(class)
	keys, hashes = m.subjects[:0], m.hashes[:0]
	typeCode, typeHash := -1, uint64(0)
	for _, key := range all {
		if int(key>>16) != typeCode {
			typeCode = int(key >> 16)
			typeHash = typeHashOf(types.Value(typeCode))
		}
		if id := ids.Value(int(uint16(key))); id != nil {
			if hash := hashOf(id, typeHash); share.has(digest{high: hash}) {
				keys, hashes = append(keys, key), append(hashes, hash)
			}
		}
	}
	m.subjects, m.hashes = keys, hashes
	return keys, hashes
}

// A census counts the segments that each of some subjects is in. It knows a subject only by a short hash, so a few
// share a count. That is safe: a count of one still means that a subject is in no other segment.
type census struct {
	slots []uint64 // the hash, a bit that is always set, wantedBit and the count; roughly in order of hash
	len   int
}

// The low bits of a slot. The count below wantedBit is wide enough for any number of segments that a server can hold.
const (
	wantedBit = 1 << 22
	tagShift  = 23
)

// censusMask has the bits of a slot that hold the hash. It is a variable for tests.
var censusMask uint64 = 1<<64 - 1<<(tagShift+1)

// tagOf returns the hash part of a slot. It drops the top bits of the hash, which are the same throughout a share.
func tagOf(hash uint64) uint64 { return hash<<(tagShift+1)&censusMask | 1<<tagShift }

func (c *census) home(tag uint64) int { return int(tag >> 32 * uint64(len(c.slots)) >> 32) }

// place returns where a tag is or would be, and whether it is.
func (c *census) place(tag uint64) (int, bool) {
	for i := c.home(tag); ; i = (i + 1) & (len(c.slots) - 1) {
		if slot := atomic.LoadUint64(&c.slots[i]); slot == 0 || (slot^tag)>>tagShift == 0 {
			return i, slot != 0
		}
	}
}

// find returns the place of a subject, or -1.
func (c *census) find(hash uint64) int {
	if i, ok := c.place(tagOf(hash)); ok {
		return i
	}
	return -1
}

func (c *census) segments(place int32) int32 { return int32(c.slots[place] & (wantedBit - 1)) }

func (c *census) wanted(place int32) bool { return c.slots[place]&wantedBit != 0 }

// touch prefetches the slots of the next few hashes after the ith, as [table.touch] does. It goes only a little
// ahead, since the TLB is small.
func (c *census) touch(hashes []uint64, i int) {
	const ahead = 64
	if i%ahead != 0 {
		return
	}
	for _, hash := range hashes[i:min(i+ahead, len(hashes))] {
		atomic.LoadUint64(&c.slots[c.home(tagOf(hash))])
	}
}

// add inserts the subjects with these hashes, and adds count to each.
func (c *census) add(hashes []uint64, count uint64, need func(bytes int) error) error {
	if err := c.reserve(len(hashes), need); err != nil {
		return err
	}
	for i, hash := range hashes {
		c.touch(hashes, i)
		tag := tagOf(hash)
		place, ok := c.place(tag)
		if !ok {
			c.slots[place] = tag
			c.len++
		}
		c.slots[place] += count
	}
	return nil
}

// count adds one to each subject that is already in the census, and returns the keys of those. It overwrites keys,
// and is safe for concurrent use.
func (c *census) count(keys []uint32, hashes []uint64) []uint32 {
	found := keys[:0]
	for i, hash := range hashes {
		c.touch(hashes, i)
		if place := c.find(hash); place >= 0 {
			atomic.AddUint64(&c.slots[place], 1)
			found = append(found, keys[i])
		}
	}
	return found
}

// want flags each subject that is already in the census as wanted. It is safe for concurrent use.
func (c *census) want(hashes []uint64) {
	for _, hash := range hashes {
		if place := c.find(hash); place >= 0 {
			atomic.OrUint64(&c.slots[place], wantedBit)
		}
	}
}

func (c *census) reserve(n int, need func(bytes int) error) error {
	size, err := sizeFor(c.len+n, len(c.slots), 2*maxSlots)
	if err != nil || size == len(c.slots) {
		return err
	}
	if err := need(8 * (size + len(c.slots))); err != nil {
		return err
	}
	old := c.slots
	c.slots = make([]uint64, size)
	for _, slot := range old {
		if slot != 0 {
			place, _ := c.place(slot)
			c.slots[place] = slot
		}
	}
	return nil
}

func (c *census) clear() {
	clear(c.slots)
	c.len = 0
}
