package segment

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/bitpack"
)

// A Range is the numbers from Min to Max, both included.
type Range struct{ Min, Max int64 }

// Empty is the range to which any other can be joined.
var Empty = Range{math.MaxInt64, math.MinInt64}

// Has reports whether n is in r.
func (r Range) Has(n int64) bool { return r.Min <= n && n <= r.Max }

// Meets reports whether two ranges have a number in common.
func (r Range) Meets(other Range) bool { return max(r.Min, other.Min) <= min(r.Max, other.Max) }

// Covers reports whether r has both ends of another range.
func (r Range) Covers(other Range) bool { return r.Min <= other.Min && other.Max <= r.Max }

// Join returns the smallest range that covers both.
func (r Range) Join(other Range) Range { return Range{min(r.Min, other.Min), max(r.Max, other.Max)} }

// With returns the smallest range that covers r and has n.
func (r Range) With(n int64) Range { return r.Join(Range{n, n}) }

// packed is a bit-packed array with random access. Each number is base plus a multiple of step, and the multiples all
// have the same width in bits.
type packed struct {
	data       []byte // with [padding] bytes after the last number
	base, step int64
	width      uint
	mask       uint64
}

// padding lets the last numbers be read with one wide load.
const padding = bitpack.PaddingInt32

// pack appends some numbers, at least one, and returns their range.
func (e *encoder) pack(numbers []int64) Range {
	r, step := Range{slices.Min(numbers), slices.Max(numbers)}, uint64(1)
	for _, unit := range [...]uint64{1e3, 1e6} { // times often come in milliseconds or seconds
		if r.Min == r.Max || slices.ContainsFunc(numbers, func(n int64) bool { return uint64(n-r.Min)%unit != 0 }) {
			break
		}
		step = unit
	}
	width := bits.Len64(uint64(r.Max-r.Min) / step)
	if width > 56 { // one load could not hold it at every offset
		width = 64
	}
	e.number(r.Min)
	e.count(int(step))
	e.count(width)

	size := (len(numbers)*width + 7) / 8
	out := slices.Grow(*e, size+padding)
	data, word, filled := out[len(out):len(out)+size+padding], uint64(0), 0
	for _, n := range numbers {
		multiple := uint64(n - r.Min)
		if step > 1 {
			multiple /= step
		}
		word, filled = word|multiple<<filled, filled+width
		binary.LittleEndian.PutUint64(data, word)
		data, word, filled = data[filled/8:], word>>(filled&^7), filled&7
	}
	*e = out[:len(out)+size]
	return r
}

// packed reads n numbers. The decoder's bytes must have room for [padding] after them.
func (d *decoder) packed(n int) packed {
	p := packed{base: d.number(), step: int64(d.count(1e6)), width: uint(d.count(64))}
	data := d.take((n*int(p.width) + 7) / 8)
	if d.failed {
		return packed{}
	}
	p.data, p.mask = data[:len(data)+padding], 1<<p.width-1
	return p
}

func (p *packed) at(i int) int64 {
	bit := uint(i) * p.width
	return p.base + p.step*int64(binary.LittleEndian.Uint64(p.data[bit/8:])>>(bit%8)&p.mask)
}

// unpack sets a page to the first n numbers, which must be small.
func (p *packed) unpack(dst *Numbers, n int) {
	if dst.Base = int(p.base); p.step == 1 && 0 < p.width && p.width <= 16 {
		bitpack.Unpack(dst.Offsets[:n], p.data, p.width)
		return
	}
	for i := range n {
		dst.Offsets[i] = int32(p.at(i) - p.base)
	}
}

// Numbers is a page of codes, tuples or counts. Each is Base plus its offset.
type Numbers struct {
	Base    int
	Offsets [PageRows]int32
}

// At returns the number that a page has for a row or a tuple, which counts from the start of the first page.
func (n *Numbers) At(i int) int { return n.Base + int(n.Offsets[uint(i)%PageRows]) }

// SetAscending makes the numbers rise by one from a base.
func (n *Numbers) SetAscending(base int) { n.Base, n.Offsets = base, ascending }

var ascending = func() (offsets [PageRows]int32) {
	for i := range offsets {
		offsets[i] = int32(i)
	}
	return offsets
}()
