package query

// A census counts the segments that each of some subjects is in. It knows a subject only by a short hash, so a few
// share a count. That is safe: a count of one still means that a subject is in no other segment.
type census struct {
	slots   []uint64 // the hash, a bit that is always set, and the count; in order of hash, but for collisions
	len     int
	touched uint64 // as in a table
}

// countBits is enough for the segments that a server can know.
const countBits = 23

// censusMask has the bits of a slot that hold the hash. It is a variable for tests.
var censusMask uint64 = 1<<64 - 1<<(countBits+1)

// tagOf returns a slot without its count.
func tagOf(d digest) uint64 { return d.low&censusMask | 1<<countBits }

func (c *census) home(tag uint64) int { return int(tag >> 32 * uint64(len(c.slots)) >> 32) }

// place returns where a tag is, or would be.
func (c *census) place(tag uint64) int {
	i := c.home(tag)
	for c.slots[i] != 0 && (c.slots[i]^tag)>>countBits != 0 {
		i = (i + 1) & (len(c.slots) - 1)
	}
	return i
}

// find returns the place of a subject, or -1.
func (c *census) find(d digest) int {
	if i := c.place(tagOf(d)); c.slots[i] != 0 {
		return i
	}
	return -1
}

func (c *census) segments(place int) int { return int(c.slots[place] & (1<<countBits - 1)) }

// touch is [table.touch] for some subjects. Its result only keeps the loads.
func (c *census) touch(found []sighting) (sum uint64) {
	for i := range found {
		sum += c.slots[c.home(tagOf(found[i].digest))]
	}
	return sum
}

// add puts some subjects in, and counts each so many times.
func (c *census) add(found []sighting, count uint64, need func(bytes int) error) error {
	if err := c.reserve(len(found), need); err != nil {
		return err
	}
	c.touched += c.touch(found)
	for i := range found {
		tag := tagOf(found[i].digest)
		slot := &c.slots[c.place(tag)]
		if *slot == 0 {
			*slot = tag
			c.len++
		}
		*slot += count
	}
	return nil
}

// count counts those of some subjects that are in already, and reports whether there are any.
func (c *census) count(found []sighting) (some bool) {
	c.touched += c.touch(found)
	for i := range found {
		if place := c.find(found[i].digest); place >= 0 {
			c.slots[place]++
			some = true
		}
	}
	return some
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
			c.slots[c.place(slot)] = slot
		}
	}
	return nil
}

func (c *census) clear() {
	clear(c.slots)
	c.len = 0
}
