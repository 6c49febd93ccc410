package query

import (
	"slices"

	"github.com/auditapi/auditapi/internal/segment"
)

// A cell is a combination of the codes of up to four columns, and how many matching rows have it.
type cell struct {
	key    uint64 // 16 bits for each column, the first lowest
	events int32
	next   int32 // in its chain, plus 1
}

func (c *cell) code(column int) int { return int(uint16(c.key >> (16 * column))) }

// A cellCounter finds the cell of each row. Cells are chained by the code of the column that has the most or, if
// that would make the chains long, by a hash.
type cellCounter struct {
	columns            []*segment.Column // nil for one that no event has
	tables             [][]uint16        // from the tuples of each to its codes; nil if it has only one
	values             [][][]byte        // by code, for one that is not stored
	factor             uint64            // multiplies a key, so that the top 16 bits number its chain
	most, combinations int               // the codes of the column that has the most, and their product over all
	heads              []int32
	cells              []cell
	dense              denseCounter
}

// newCounter readies the nth of the scratch's counters.
func (m *match) newCounter(n int, names ...segment.Name) *cellCounter {
	c := &m.counter[n]
	c.clear()
	c.dense.ready = false
	clear(c.values)
	c.columns, c.tables, c.values = c.columns[:0], c.tables[:0], c.values[:0]
	c.factor, c.most, c.combinations = 0, 1, 1
	if c.heads == nil {
		c.heads = make([]int32, segment.MaxRows+1)
	}
	for _, name := range names {
		m.addColumn(c, m.Column(name))
	}
	return c
}

// addColumn adds a stored column, which may be nil, to a counter that has no cells yet.
func (m *match) addColumn(c *cellCounter, column *segment.Column) {
	var table []uint16
	if column != nil && column.Codes > 1 {
		table = m.codes.take(m.Tuples(column.Group))
		m.AllCodes(column, table)
	}
	c.addTable(column, table, nil)
}

const longChain = 8

func (c *cellCounter) addTable(column *segment.Column, table []uint16, values [][]byte) {
	if table != nil && column.Codes == 1 {
		table = nil
	}
	if table != nil {
		if c.combinations = min(c.combinations*column.Codes, 1<<32); column.Codes > c.most {
			c.most, c.factor = column.Codes, 1<<(48-16*len(c.tables))
		}
		if c.combinations > longChain*c.most {
			c.factor = 0x9e3779b97f4a7c15
		}
	}
	c.columns, c.tables, c.values = append(c.columns, column), append(c.tables, table), append(c.values, values)
}

// clear forgets the cells.
func (c *cellCounter) clear() {
	for _, cell := range c.cells {
		c.heads[uint16(cell.key*c.factor>>48)] = 0
	}
	c.cells = c.cells[:0]
}

// find returns the place of a cell, which it adds if it is new.
func (c *cellCounter) find(key uint64) int32 {
	head := &c.heads[uint16(key*c.factor>>48)]
	for i := *head; i != 0; i = c.cells[i-1].next {
		if c.cells[i-1].key == key {
			return i - 1
		}
	}
	c.cells = append(c.cells, cell{key: key, next: *head})
	*head = int32(len(c.cells))
	return *head - 1
}

// keysOf returns the key of each of some rows in the nth page, or nil. They are valid until the next call.
func (m *match) keysOf(c *cellCounter, n int, rows []uint16) []uint64 {
	keys, tuples, group, lacking := m.keys[:len(rows)], &m.numbers[0], constant, false
	clear(keys)
	for i, table := range c.tables {
		if table == nil {
			continue
		}
		if c.columns[i].Group != group {
			group = c.columns[i].Group
			lacking = m.ReadTuples(group, n, tuples) == 0 || lacking
		}
		if shift := 16 * i & 63; !lacking {
			table = table[tuples.Base:]
			for j, row := range rows {
				keys[j] |= uint64(table[tuples.Offsets[row%pageRows]]) << shift
			}
		}
	}
	if lacking {
		return nil
	}
	return keys
}

// count adds the matching rows to a counter's cells, and returns those.
func (m *match) count(c *cellCounter) []cell {
	if group, ok := m.soleGroup(c); ok {
		return m.countTuples(c, group)
	}
	oneCell := !slices.ContainsFunc(c.tables, func(table []uint16) bool { return table != nil })
	if oneCell && len(m.tests) == 0 && m.seqs == nil {
		c.add(0, m.to-m.from)
		return c.cells
	}
	if !oneCell && m.countDensely(c) {
		return c.cells
	}
	for n, end := m.pages(); n < end; n++ {
		if rows := m.page(n); len(rows) > 0 && oneCell {
			c.add(0, len(rows))
		} else if len(rows) > 0 {
			for _, key := range m.keysOf(c, n, rows) {
				c.add(key, 1)
			}
		}
	}
	return c.cells
}

func (c *cellCounter) add(key uint64, events int) {
	i := c.find(key)
	c.cells[i].events += int32(events)
}

// soleGroup returns the one group that decides both whether a row matches and what its cell is, if there is one.
func (m *match) soleGroup(c *cellCounter) (group int, ok bool) {
	group, ok = -1, m.from == 0 && m.to == m.Rows() && m.seqs == nil
	note := func(g int) { group, ok = g, ok && g >= 0 && (group < 0 || group == g) }
	for i := range m.tests {
		note(m.tests[i].group)
	}
	for i, table := range c.tables {
		if table != nil {
			note(c.columns[i].Group)
		}
	}
	return group, ok && group >= 0
}

// countTuples counts cells from the group's stored row count of each tuple, without reading any row.
func (m *match) countTuples(c *cellCounter, group int) []cell {
	for n := 0; n*pageRows < m.Tuples(group); n++ {
		ofPage := segment.Range{Min: int64(n * pageRows), Max: int64((n+1)*pageRows - 1)}
		if slices.ContainsFunc(m.tests, func(t test) bool { return !t.zone.Meets(ofPage) }) {
			continue
		}
		from, to := n*pageRows, min((n+1)*pageRows, m.Tuples(group))
		var tuples []uint16
		if len(m.tests) == 0 {
			tuples = m.every(from, to)
		} else { // the group has one test
			m.numbers[0].SetAscending(from)
			tuples = m.keep(&m.tests[0], nil, from, to)
		}
		counts := &m.numbers[0]
		if len(tuples) == 0 || m.ReadCounts(group, n, counts) == 0 {
			continue
		}
		for _, tuple := range tuples {
			var key uint64
			for i, table := range c.tables {
				if table != nil {
					key |= uint64(table[tuple]) << (16 * i & 63)
				}
			}
			c.add(key, counts.At(int(tuple)))
		}
	}
	return c.cells
}

// value returns what a cell has in one of the counter's columns.
func (m *match) value(c *cellCounter, cell *cell, column int) []byte {
	if values := c.values[column]; values != nil {
		return values[cell.code(column)]
	}
	return m.Value(c.columns[column], cell.code(column))
}
