package segment

import (
	"bytes"
	"iter"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
)

// A Name names a column. A metadata column is named by its escaped key. All other names start with a control byte,
// which an escaped key cannot have.
type Name string

// The columns that hold no field.
const (
	// Presence has two sets of restricted fields: those that an event has, and those that have been erased.
	Presence Name = "\x01"
	// otherLabels has the metadata whose keys have no column, as each key and value followed by a zero byte.
	otherLabels Name = "\x02"
)

// Sessions is the column of [event.Event.Session]. It stands in for the restricted field that filters name.
var Sessions = NameOf(event.ActorContext)

// NameOf returns the name of a field's column.
func NameOf(f event.Field) Name { return fieldNames[f] }

var fieldNames = func() (names [event.NumFields]Name) {
	for f := range names {
		names[f] = Name([]byte{0, byte(f)})
	}
	return names
}()

func (n Name) field() (f event.Field, ok bool) {
	if len(n) != 2 || n[0] != 0 || n[1] >= event.NumFields {
		return 0, false
	}
	return event.Field(n[1]), true
}

func (n Name) isLabel() bool { return n != "" && n[0] >= ' ' }

// A Column is the values of one field or metadata key in a segment. Each row has a tuple of the column's group,
// each tuple a code, and each code a value or none. Two codes may have the same value.
type Column struct {
	Group int
	Codes int

	name       Name
	key        []byte // the name again, as a label has it
	dictionary list
	table      vector // from tuples to codes; unused if there are as many of each, as they are then the same
	within     []byte // the key, if this is a view of otherLabels
}

// A group gives each row a tuple.
type group struct {
	tuples       int
	rows, counts vector
}

// Column returns the named column, or nil if no event has a value in it.
func (v View) Column(name Name) *Column {
	if f, ok := name.field(); ok {
		return v.byField[f]
	}
	for i := range v.columns {
		if v.columns[i].name == name {
			return &v.columns[i]
		}
	}
	if v.others == nil || !name.isLabel() {
		return nil
	}
	c := *v.others
	c.name, c.within = name, []byte(name)
	return &c
}

// LabelColumns returns the columns of metadata. The last may be the one that further keys share, which only
// [View.Search] can read.
func (v View) LabelColumns() []*Column {
	if v.others == nil {
		return v.labels
	}
	return append(slices.Clip(v.labels), v.others)
}

// Tuples returns the number of tuples in a group.
func (v View) Tuples(group int) int { return v.groups[group].tuples }

// TupleZone bounds the tuples that a group has in the nth page of rows.
func (v View) TupleZone(group, n int) Range { return v.groups[group].rows.zones[n] }

// ReadTuples sets dst to the tuples of the nth page of rows. It returns the number of rows, or 0 if the page is not
// loaded.
func (v View) ReadTuples(group, n int, dst *Numbers) int {
	return v.unpack(&v.directory, &v.groups[group].rows, n, dst)
}

// ReadCounts is like [View.ReadTuples], but reads the row count of each tuple in the nth page of tuples.
func (v View) ReadCounts(group, n int, dst *Numbers) int {
	return v.unpack(&v.directory, &v.groups[group].counts, n, dst)
}

// CodeZone bounds the codes of the nth page of tuples.
func (v View) CodeZone(c *Column, n int) Range {
	if c.table.length == 0 {
		return Range{int64(n * PageRows), int64(min((n+1)*PageRows, c.Codes) - 1)}
	}
	return c.table.zones[n]
}

// ReadCodes is [View.ReadTuples] for the codes of the nth page of tuples.
func (v View) ReadCodes(c *Column, n int, dst *Numbers) int {
	if c.table.length > 0 {
		return v.unpack(&v.directory, &c.table, n, dst)
	}
	dst.SetAscending(n * PageRows)
	return min(PageRows, c.Codes-n*PageRows)
}

// AllCodes fills dst with the code of each tuple.
func (v View) AllCodes(c *Column, dst []uint16) {
	readAll(dst, func(n int, page *Numbers) int { return v.ReadCodes(c, n, page) })
}

func (v View) allTuples(group int) []uint16 {
	tuples := make([]uint16, v.rows)
	readAll(tuples, func(n int, page *Numbers) int { return v.ReadTuples(group, n, page) })
	return tuples
}

// RowsWhere yields the rows whose value in a column is accepted, and calls accepts once for each code. v must come
// from [Segment.ReadWhole].
func (v View) RowsWhere(name Name, accepts func(value []byte) bool) iter.Seq[int] {
	tuples, table, accepted := make([]uint16, v.rows), []uint16{0}, []bool{accepts(nil)}
	if c := v.Column(name); c != nil {
		tuples, table, accepted = v.allTuples(c.Group), make([]uint16, v.Tuples(c.Group)), make([]bool, c.Codes)
		v.AllCodes(c, table)
		for code := range accepted {
			accepted[code] = accepts(v.Value(c, code))
		}
	}
	return func(yield func(int) bool) {
		for row, tuple := range tuples {
			if accepted[table[tuple]] && !yield(row) {
				return
			}
		}
	}
}

func readAll(dst []uint16, read func(n int, page *Numbers) int) {
	page := new(Numbers)
	for n := range pagesFor(len(dst), PageRows) {
		for i := range read(n, page) {
			dst[n*PageRows+i] = uint16(page.At(i))
		}
	}
}

// Value returns the value of a code, or nil if it has none. A nil column has one code, without a value.
func (v View) Value(c *Column, code int) []byte {
	if c == nil {
		return nil
	}
	return c.pick(v.text(&v.directory, &c.dictionary, code))
}

// A Dictionary gives the values of a column. It is quicker than [View.Value] for codes that are near each other.
type Dictionary struct {
	view     View
	column   *Column
	page     *texts
	from, to int // the codes of the page
}

// Dictionary returns the dictionary of a column, which may be nil.
func (v View) Dictionary(c *Column) Dictionary { return Dictionary{view: v, column: c} }

// Value is [View.Value].
func (d *Dictionary) Value(code int) []byte {
	if d.column == nil {
		return nil
	}
	if code < d.from || code >= d.to {
		l := &d.column.dictionary
		n := l.pageOf(code)
		d.page, d.from, d.to = d.view.texts(&d.view.directory, l, n), int(l.starts[n]), int(l.starts[n+1])
	}
	if d.page == nil {
		return nil
	}
	return d.column.pick(d.page.at(code - d.from))
}

// Search appends the codes whose value is accepted. It first calls mayHave with all the values of a page joined
// together, and skips the page if that returns false.
func (v View) Search(codes []uint16, c *Column, mayHave, accepts func([]byte) bool) []uint16 {
	if c.name == otherLabels {
		one := accepts
		accepts = func(entry []byte) bool {
			return slices.ContainsFunc(slices.Collect(labelsIn(entry)), func(l event.Label) bool { return one(l.Value) })
		}
	}
	for n := range c.dictionary.pages() {
		if page := v.texts(&v.directory, &c.dictionary, n); page != nil && !v.GaveUp() && mayHave(page.data) {
			for i := range page.len() {
				if accepts(c.pick(page.at(i))) {
					codes = append(codes, uint16(int(c.dictionary.starts[n])+i))
				}
			}
		}
	}
	return codes
}

// Hashed reports whether [View.Find] can be used on the column.
func (c *Column) Hashed() bool { return c.name.Hashed() }

// Find appends the codes that have a value.
func (v View) Find(codes []uint16, c *Column, value []byte) []uint16 {
	search := func(n int) {
		page := v.texts(&v.directory, &c.dictionary, n)
		for i := 0; page != nil && i < page.len(); i++ {
			if found := c.pick(page.at(i)); len(found) == len(value) && found != nil && bytes.Equal(found, value) {
				codes = append(codes, uint16(int(c.dictionary.starts[n])+i))
			}
		}
	}
	if pages := c.dictionary.pages(); pages == 1 {
		search(0)
	} else {
		v.lookUp(HashOf(c.name, value), pages, search)
	}
	return codes
}

// pick returns the column's own part of an entry of its dictionary.
func (c *Column) pick(entry []byte) []byte {
	if c.within == nil {
		return entry
	}
	return labelIn(entry, c.within)
}

func labelIn(entry, key []byte) []byte {
	for label := range labelsIn(entry) {
		if bytes.Equal(label.Key, key) {
			return label.Value
		}
	}
	return nil
}

// labelsIn yields the labels in a value of otherLabels.
func labelsIn(entry []byte) iter.Seq[event.Label] {
	return func(yield func(event.Label) bool) {
		for len(entry) > 0 {
			var label event.Label
			label.Key, entry, _ = bytes.Cut(entry, []byte{0})
			label.Value, entry, _ = bytes.Cut(entry, []byte{0})
			if !yield(label) {
				return
			}
		}
	}
}

// eachHash calls yield with the hashes by which filters find an entry of a column's dictionary.
func eachHash(name Name, entry []byte, yield func(Hash)) {
	switch {
	case name == otherLabels:
		for label := range labelsIn(entry) {
			yield(HashOf(Name(label.Key), label.Value))
		}
	case entry != nil:
		yield(HashOf(name, entry))
	}
}

// Hashed reports whether the values of a column are in the hash indexes, as those of plain parameters are.
func (n Name) Hashed() bool {
	f, isField := n.field()
	return isField && f.Filter() != "" || n.isLabel() || n == otherLabels
}
