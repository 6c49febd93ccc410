package segment

import (
	"cmp"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
)

// A groupBuilder is columns that share a tuple for each row. Tuples are numbered in order of appearance.
type groupBuilder struct {
	columns []*columnBuilder
	rows    []uint16
	tuples  int
}

// kindFields say what sort of event it is. They have few combinations, and are what most counts filter and group
// by, so they share a group whether or not that saves space.
const kindFields event.Set = 1<<event.ActivityType | 1<<event.ActivityGroup | 1<<event.ActivityStatus | 1<<event.Outcome |
	1<<event.ErrorCode | 1<<event.ParentFlowType | 1<<event.TargetFlowType | 1<<event.EntityType | 1<<event.ActorType | 1<<event.ActorRole

const maxKinds = 4 * PageRows

// groupColumns puts each column, whose codes are in the order of the rows, into a group.
func groupColumns(columns []*columnBuilder, rows int) []*groupBuilder {
	kinds := &groupBuilder{rows: make([]uint16, rows), tuples: 1}
	groups, first := []*groupBuilder{kinds}, make([]int32, rows)
	var others []*columnBuilder
	for _, c := range columns {
		f, _ := c.name.field()
		if !kindFields.Has(f) && c.name != Presence || !kinds.join(c, first, rows, maxKinds) {
			others = append(others, c)
		}
	}
	// A column with many values may decide one with few, and never the reverse.
	slices.SortStableFunc(others, func(a, b *columnBuilder) int { return cmp.Compare(b.values.len(), a.values.len()) })
	for _, c := range others {
		joined := slices.ContainsFunc(groups, func(g *groupBuilder) bool {
			return (g == kinds || 4*g.tuples <= rows) && g.join(c, first, g.tuples/2, rows)
		})
		if !joined {
			g := &groupBuilder{rows: make([]uint16, rows), tuples: 1}
			g.join(c, first, rows, rows)
			groups = append(groups, g)
			slices.SortStableFunc(groups[1:], func(a, b *groupBuilder) int { return cmp.Compare(a.tuples, b.tuples) })
		}
	}
	return groups
}

// join adds a column to the group, and reports whether it did. It refuses if more than maxExceptions rows differ in
// that column from the first row of their tuple, or if the group would exceed maxTuples. first is scratch space.
func (g *groupBuilder) join(c *columnBuilder, first []int32, maxExceptions, maxTuples int) bool {
	first = first[:g.tuples]
	clear(first)
	exceptions, codes := 0, c.codes[:len(g.rows)]
	for row, tuple := range g.rows {
		if code := int32(codes[row]) + 1; first[tuple] == 0 {
			first[tuple] = code
		} else if first[tuple] != code {
			if exceptions++; exceptions > maxExceptions {
				return false
			}
		}
	}
	if exceptions > 0 && !g.split(c, maxTuples) {
		return false
	}
	g.columns = append(g.columns, c)
	return true
}

// split numbers the pairs of a tuple and a code, which become the group's tuples.
func (g *groupBuilder) split(c *columnBuilder, maxTuples int) bool {
	// A pair is sought in a short chain, that of whichever of its halves has more values.
	type pair struct {
		other uint16
		next  int32 // plus 1
	}
	keys, others, size := g.rows, c.codes, g.tuples
	if c.values.len() > size {
		keys, others, size = others, keys, c.values.len()
	}
	heads, pairs, rows := make([]int32, size), make([]pair, 0, size), make([]uint16, len(g.rows))
	for row, key := range keys {
		found := heads[key]
		for found != 0 && pairs[found-1].other != others[row] {
			found = pairs[found-1].next
		}
		if found == 0 {
			if len(pairs) == maxTuples {
				return false
			}
			pairs = append(pairs, pair{others[row], heads[key]})
			found = int32(len(pairs))
			heads[key] = found
		}
		rows[row] = uint16(found - 1)
	}
	g.rows, g.tuples = rows, len(pairs)
	return true
}

// write adds the group's vectors, and returns the first row of each tuple.
func (g *groupBuilder) write(w *writer) (firstRows []uint16) {
	counts, firstRows := make([]uint16, g.tuples), make([]uint16, g.tuples)
	for row, tuple := range g.rows {
		if counts[tuple]++; counts[tuple] == 1 {
			firstRows[tuple] = uint16(row)
		}
	}
	w.layout.count(g.tuples)
	writeVector(w, g.rows)
	writeVector(w, counts)
	return firstRows
}

// write adds a column, with its codes numbered anew in order of appearance. So rows that are near in time find
// their values on the same pages.
func (c *columnBuilder) write(w *writer, group int, firstRows []uint16, index *hashIndex) {
	renumbered, table := make([]int32, c.values.len()), make([]uint16, len(firstRows))
	order := make([]uint16, 0, c.values.len())
	for tuple, row := range firstRows {
		old := c.codes[row]
		if renumbered[old] == 0 {
			order = append(order, old)
			renumbered[old] = int32(len(order))
		}
		table[tuple] = uint16(renumbered[old] - 1)
	}
	w.layout.bytes([]byte(c.name))
	w.layout.count(group)
	if w.layout.count(len(order)); len(order) < len(table) {
		writeVector(w, table)
	}
	var placed func(int, []byte)
	if c.name.Hashed() {
		placed = func(page int, value []byte) { eachHash(c.name, value, func(h Hash) { index.add(h, page) }) }
	}
	w.writeList(len(order), func(code int) []byte { return c.values.at(int(order[code])) }, false, placed)
}
