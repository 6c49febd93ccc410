package segment

import "encoding/binary"

// An encoder writes summaries and headers.
type encoder []byte

func (e *encoder) count(n int)    { *e = binary.AppendUvarint(*e, uint64(n)) }
func (e *encoder) number(n int64) { *e = binary.AppendVarint(*e, n) }

func (e *encoder) bytes(b []byte) {
	e.count(len(b))
	*e = append(*e, b...)
}

func (e *encoder) flag(set bool) {
	if set {
		e.count(1)
	} else {
		e.count(0)
	}
}

func (e *encoder) span(r Range) {
	e.number(r.Min)
	e.number(r.Max - r.Min)
}

// A decoder reads what an encoder wrote. After a fault it gives zeros.
type decoder struct {
	rest   []byte
	failed bool
}

// require notes a fault unless ok.
func (d *decoder) require(ok bool) {
	if !ok {
		d.rest, d.failed = nil, true
	}
}

// count reads a number from 0 to most.
func (d *decoder) count(most int) int {
	n, size := binary.Uvarint(d.rest)
	if d.require(size > 0 && most >= 0 && n <= uint64(most)); d.failed {
		return 0
	}
	d.rest = d.rest[size:]
	return int(n)
}

// length reads the number of items that follow, each of at least one byte.
func (d *decoder) length() int { return d.count(len(d.rest)) }

func (d *decoder) flag() bool { return d.count(1) == 1 }

func (d *decoder) number() int64 {
	n, size := binary.Varint(d.rest)
	if d.require(size > 0); d.failed {
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) take(n int) []byte {
	if d.require(n <= len(d.rest)); d.failed {
		return nil
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) bytes() []byte { return d.take(d.length()) }

func (d *decoder) span() Range {
	least := d.number()
	return Range{least, least + d.number()}
}
