package query

import (
	"slices"

	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/segment"
)

// A pathReader makes a column of a counter from the values at a path. An event's value is that of the first of the
// path's places that has a sought one, or else any.
type pathReader struct {
	*match
	filter.Path
	read   func(p *filter.Place, stored []byte) []byte
	sought func(value []byte) bool

	values [][]byte // by code
	codeOf map[string]uint16
}

// addGroups adds to a counter the group that each matching row has at each of some paths.
func (m *match) addGroups(c *cellCounter, sel Selection, paths ...filter.Path) {
	for _, path := range paths {
		(&pathReader{match: m, Path: path, read: (*filter.Place).Group}).addTo(c, sel)
	}
}

// addValues is [match.addGroups] for the list of each row's values.
func (m *match) addValues(c *cellCounter, sel Selection, path filter.Path) {
	(&pathReader{match: m, Path: path, read: (*filter.Place).Values}).addTo(c, sel)
}

func (r *pathReader) addTo(c *cellCounter, sel Selection) {
	if fields := r.Fields(); fields.Len() > 1 {
		r.sought = sel.Filter.Sought(fields)
	}
	var columns []*segment.Column
	r.Places = slices.DeleteFunc(slices.Clone(r.Places), func(p filter.Place) bool {
		if !p.InColumn() {
			return false
		}
		found := r.columnsOf(p.Source)
		columns = append(columns, found...)
		return found == nil
	})
	switch {
	case len(r.Places) == 0:
		r.addColumn(c, nil)
		return
	case len(r.Places) == 1 && len(columns) == 1 && r.Places[0].IsText():
		r.addColumn(c, columns[0])
		return
	}
	r.values, r.codeOf = [][]byte{nil}, map[string]uint16{}
	group, table := byRow, []uint16(nil)
	switch {
	case len(columns) == 0:
		table = r.fromEvents()
	case len(columns) == 1 && (columns[0].Codes <= cheapValues || r.takesAll()):
		group, table = columns[0].Group, r.fromTuples(columns[0])
	default:
		table = r.fromRows(columns)
	}
	c.addTable(&segment.Column{Group: group, Codes: len(r.values)}, table, r.values)
}

// intern returns the code of a value. There are never more than rows, and the one for none.
func (r *pathReader) intern(value []byte) uint16 {
	code, known := r.codeOf[string(value)]
	if !known && value != nil {
		code = uint16(len(r.values))
		r.codeOf[string(value)], r.values = code, append(r.values, value)
	}
	return code
}

func (r *pathReader) fromTuples(column *segment.Column) []uint16 {
	table, codes, stored := r.codes.take(r.Tuples(column.Group)), r.codes.take(column.Codes), r.Dictionary(column)
	r.AllCodes(column, table)
	for code := range codes {
		if value := stored.Value(code); !r.Missed() {
			codes[code] = r.intern(r.read(&r.Places[0], value))
		}
	}
	for tuple, code := range table {
		table[tuple] = codes[code]
	}
	return table
}

// fromRows reads only the values that matching rows have, and each once.
func (r *pathReader) fromRows(columns []*segment.Column) []uint16 {
	const none, some, wanted = 1, 2, 3
	table, best := r.codes.take(r.Rows()), r.flags.take(r.Rows()) // by row: the stored code, and how good its value is
	place := r.flags.take(r.Rows())
	values := make([][][]byte, len(columns))
	for i, column := range columns {
		codes, merit, stored := r.codes.take(r.Tuples(column.Group)), r.flags.take(column.Codes), r.Dictionary(column)
		r.AllCodes(column, codes)
		values[i] = make([][]byte, column.Codes)
		for n, end := r.pages(); n < end; n++ {
			rows, tuples := r.page(n), &r.numbers[0]
			if len(rows) == 0 || r.ReadTuples(column.Group, n, tuples) == 0 {
				continue
			}
			for _, row := range rows {
				code := codes[tuples.At(int(row))]
				if merit[code] == 0 {
					value := r.read(&r.Places[i], stored.Value(int(code)))
					if values[i][code], merit[code] = value, some; value == nil {
						merit[code] = none
					} else if r.sought == nil || r.sought(value) {
						merit[code] = wanted
					}
				}
				if merit[code] > best[row] {
					table[row], best[row], place[row] = code, merit[code], uint8(i)
				}
			}
		}
	}
	interned := make([][]uint16, len(columns))
	for i, column := range columns {
		interned[i] = r.codes.take(column.Codes)
	}
	for row, code := range table {
		if table[row] = 0; best[row] > none {
			known := &interned[place[row]][code]
			if *known == 0 {
				*known = r.intern(values[place[row]][code])
			}
			table[row] = *known
		}
	}
	return table
}

// fromEvents is for a path that is in no column, and so has one place.
func (r *pathReader) fromEvents() []uint16 {
	table, place := r.codes.take(r.Rows()), &r.Places[0]
	for n, end := r.pages(); n < end; n++ {
		for _, row := range r.page(n) {
			if r.ReadFields(int(row), place.Fields, &r.event); !r.Missed() {
				table[row] = r.intern(r.read(place, place.Stored(&r.event, nil)))
			}
		}
	}
	return table
}

// groupOf returns what a cell has in a counter's first column, or nil if the counter has no groups.
func (m *match) groupOf(c *cellCounter, cell *cell, groups int) []byte {
	if groups == 0 {
		return nil
	}
	return m.value(c, cell, 0)
}
