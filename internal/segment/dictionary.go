package segment

import (
	"bytes"
	"hash/maphash"
	"slices"
)

// A columnBuilder gathers a column's distinct values, and the code of each event. Code 0 is for no value.
type columnBuilder struct {
	name   Name
	values texts
	table  []uint32 // open addressing: 16 bits of the value's hash, and its code
	codes  []uint16 // shorter than the rows if the last events have no value
	last   uint16
}

var dictionarySeed = maphash.MakeSeed()

func newColumnBuilder(name Name) *columnBuilder {
	c := &columnBuilder{name: name, table: make([]uint32, 8)}
	c.values.add(nil)
	return c
}

// set gives a row its value. Rows come in order. It returns by how many bytes the dictionary has grown.
func (c *columnBuilder) set(row int, value []byte) (growth int) {
	c.pad(row)
	if c.last == 0 || !bytes.Equal(c.values.at(int(c.last)), value) {
		c.last, growth = c.intern(value)
	}
	c.codes = append(c.codes, c.last)
	return growth
}

// pad extends the column to the given number of rows, with no value in the new ones.
func (c *columnBuilder) pad(rows int) {
	for len(c.codes) < rows {
		c.codes = append(c.codes, 0)
	}
}

func (c *columnBuilder) intern(value []byte) (code uint16, growth int) {
	hash := maphash.Bytes(dictionarySeed, value)
	tag, mask := uint32(hash>>48)<<16, uint64(len(c.table)-1)
	i := hash & mask
	for ; c.table[i] != 0; i = (i + 1) & mask {
		if entry := c.table[i]; entry&^0xffff == tag && bytes.Equal(c.values.at(int(entry&0xffff)), value) {
			return uint16(entry), 0
		}
	}
	code = uint16(c.values.len())
	c.values.add(value)
	if c.table[i] = tag | uint32(code); 2*int(code) > len(c.table) {
		c.grow()
	}
	return code, len(value)
}

func (c *columnBuilder) grow() {
	size := 4 * len(c.table)
	c.table = slices.Grow(c.table[:0], size)[:size]
	clear(c.table)
	mask := uint64(len(c.table) - 1)
	for code := 1; code < c.values.len(); code++ {
		hash := maphash.Bytes(dictionarySeed, c.values.at(code))
		i := hash & mask
		for c.table[i] != 0 {
			i = (i + 1) & mask
		}
		c.table[i] = uint32(hash>>48)<<16 | uint32(code)
	}
}

func (c *columnBuilder) reset() {
	c.values.reset()
	c.values.add(nil)
	c.table = c.table[:min(len(c.table), 8<<6)] // the next segment may be a small one
	clear(c.table)
	c.codes, c.last = c.codes[:0], 0
}
