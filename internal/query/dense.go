package query

import (
	"slices"

	"github.com/auditapi/auditapi/internal/segment"
)

// A denseCounter has a place for every cell that could occur, which a row reaches with no search. It serves when the
// columns lie in one group or two, and have few combinations.
type denseCounter struct {
	ready  bool
	groups []int
	places [2][]uint16 // what each tuple of each group adds to a row's place
	counts []int32
}

// prepare readies d for the columns of c. It reports false if that would take more than most places.
func (d *denseCounter) prepare(m *match, c *cellCounter, most int) bool {
	if d.ready {
		return len(d.counts) <= most
	}
	size := 1
	d.groups = d.groups[:0]
	for i, column := range c.columns {
		if c.tables[i] == nil {
			continue
		}
		if !slices.Contains(d.groups, column.Group) {
			d.groups = append(d.groups, column.Group)
		}
		if size *= column.Codes; size > most || len(d.groups) > len(d.places) {
			return false
		}
	}
	for g, group := range d.groups {
		d.places[g] = m.codes.take(m.Tuples(group))
	}
	stride := 1
	for i, table := range c.tables {
		if table != nil {
			places := d.places[slices.Index(d.groups, c.columns[i].Group)]
			for tuple, code := range table {
				places[tuple] += code * uint16(stride)
			}
			stride *= c.columns[i].Codes
		}
	}
	d.counts, d.ready = slices.Grow(d.counts[:0], size)[:size], true
	return true
}

// countDensely does the work of [match.count] with a [denseCounter], if that pays. It reports whether it did.
func (m *match) countDensely(c *cellCounter) bool {
	d := &c.dense
	if !d.prepare(m, c, (m.to-m.from)/2) {
		return false
	}
	counts, last := d.counts, len(d.groups)-1
	clear(counts)
	for n, end := m.pages(); n < end; n++ {
		var rows []uint16 // nil for all
		if len(m.tests) > 0 || m.seqs != nil {
			if rows = m.page(n); len(rows) == 0 {
				continue
			}
		}
		lacking := false
		for g, group := range d.groups {
			lacking = m.ReadTuples(group, n, &m.numbers[g]) == 0 || lacking
		}
		if lacking {
			continue
		}
		from, to := m.rowsOf(n)
		if last == 0 {
			countOne(counts, d.places[0], &m.numbers[0], rows, from, to)
		} else {
			countTwo(counts, &d.places, &m.numbers, rows, from, to)
		}
	}
	for place, events := range counts {
		if events > 0 {
			c.add(c.keyAt(place), int(events))
		}
	}
	return true
}

func countOne(counts []int32, places []uint16, tuples *segment.Numbers, rows []uint16, from, to int) {
	places = places[tuples.Base:]
	if rows == nil {
		for _, offset := range tuples.Offsets[from%pageRows:][:to-from] {
			counts[places[offset]]++
		}
	}
	for _, row := range rows {
		counts[places[tuples.Offsets[row%pageRows]]]++
	}
}

func countTwo(counts []int32, places *[2][]uint16, tuples *[2]segment.Numbers, rows []uint16, from, to int) {
	a, b := places[0][tuples[0].Base:], places[1][tuples[1].Base:]
	if rows == nil {
		for row := uint(from); row < uint(to); row++ {
			counts[a[tuples[0].Offsets[row%pageRows]]+b[tuples[1].Offsets[row%pageRows]]]++
		}
	}
	for _, row := range rows {
		counts[a[tuples[0].Offsets[row%pageRows]]+b[tuples[1].Offsets[row%pageRows]]]++
	}
}

// keyAt returns the key of the cell that has a place in the dense counter.
func (c *cellCounter) keyAt(place int) (key uint64) {
	rest := uint32(place)
	for i, table := range c.tables {
		if table != nil {
			codes := uint32(c.columns[i].Codes)
			key, rest = key|uint64(rest%codes)<<(16*i&63), rest/codes
		}
	}
	return key
}
