package segment

import (
	"bytes"

	"github.com/auditapi/auditapi/internal/event"
)

// Copy adds the events of v, which must come from [Segment.ReadWhole], except those in the ascending rows of except.
// Nothing of those events is kept: an event that shared a salt seed with one of them gets its derived salt instead of
// the seed.
func (b *Builder) Copy(v View, except []int) {
	rows, spent := make([]uint16, 0, v.rows), map[string]bool{}
	for row := range v.rows {
		if len(except) == 0 || except[0] != row {
			rows = append(rows, uint16(row))
			continue
		}
		except = except[1:]
		if seed := (&rowReader{View: v, row: row}).secret(&v.salts); len(seed) == event.SeedSize && !spent[string(seed)] {
			spent[string(seed)] = true
		}
	}
	if b.hasColumnsFor(v) {
		b.copyColumns(v, rows, spent)
		return
	}
	var e event.Event
	for _, row := range rows {
		if v.ReadEvent(int(row), event.All, &e); spent[string(e.Seed)] {
			e.Seed = nil
		}
		b.Add(&e)
	}
}

// copyColumns gives the same as [Builder.Add] for each row, but looks a value up once however many rows have it.
func (b *Builder) copyColumns(v View, rows []uint16, spent map[string]bool) {
	first := len(b.keys)
	for i, row := range rows {
		b.keys = append(b.keys, rowKey{v.Key(int(row)), v.receivedAt(int(row)), int32(first + i)})
	}
	tuples := make([][]uint16, len(v.groups))
	for g := range tuples {
		tuples[g] = v.allTuples(g)
	}
	for i := range v.columns {
		b.copyColumn(v, &v.columns[i], tuples[v.columns[i].Group], rows, first)
	}
	for f := range event.Restricted.Fields() {
		v.eachSecret(&v.secrets[f], rows, func(i int, value []byte) { b.setSecret(&b.secrets[f], first+i, value) })
	}
	var seed []byte // the last, which neighbours tend to share
	var isSpent bool
	v.eachSecret(&v.salts, rows, func(i int, salt []byte) {
		if len(spent) > 0 && !bytes.Equal(salt, seed) {
			seed, isSpent = salt, spent[string(salt)]
		}
		if isSpent {
			own := event.SaltOf(seed, b.keys[first+i].ID)
			salt = own[:]
		}
		b.setSecret(&b.salts, first+i, salt)
	})
}

// hasColumnsFor reports whether each of a segment's metadata keys has a column there, and can have one here.
func (b *Builder) hasColumnsFor(v View) bool {
	labels := len(b.labels)
	for _, c := range v.labels {
		if b.labels[string(c.name)] == nil {
			labels++
		}
	}
	return v.others == nil && labels <= maxLabelColumns
}

func (b *Builder) copyColumn(v View, from *Column, tuples, rows []uint16, first int) {
	table := make([]uint16, v.Tuples(from.Group))
	v.AllCodes(from, table)
	var to *columnBuilder // made for the first value, so that nothing stays of a column whose rows are all left out
	codes, copied := make([]int32, from.Codes), make([]uint16, len(rows))
	for i, row := range rows {
		code := table[tuples[row]]
		if codes[code] == 0 {
			codes[code] = 1
			if value := v.Value(from, int(code)); value != nil {
				if to == nil {
					to = b.column(from.name)
				}
				own, growth := to.intern(value)
				codes[code], b.weight = 1+int32(own), b.weight+growth
			}
		}
		copied[i] = uint16(codes[code] - 1)
	}
	if to != nil {
		to.pad(first)
		to.codes = append(to.codes, copied...)
	}
	for i := 0; from.name.isLabel() && i < len(copied); i++ {
		if copied[i] != 0 {
			b.labelBytes += labelSize(from.key, to.values.at(int(copied[i])))
		}
	}
}

func (v View) eachSecret(from *list, rows []uint16, yield func(i int, value []byte)) {
	var page *texts
	for i, n := 0, -1; i < len(rows) && from.starts != nil; i++ {
		for row := uint32(rows[i]); row >= from.starts[n+1]; page = nil {
			n++
		}
		if page == nil {
			if page = v.texts(&v.directory, from, n); page == nil {
				return
			}
		}
		yield(i, page.at(int(uint32(rows[i])-from.starts[n])))
	}
}
