package source

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/auditapi/auditapi/internal/event"
)

// A Table reads the rows under one header, each as an object of strings.
type Table struct {
	mapper     *Mapper
	columns    []string
	members    []column
	format     *format // that its columns are those of, if any
	isDeclared bool    // by the user
	isUTF8     bool    // are its columns' names
	isOwn      bool    // the columns are named as our fields or by the rules

	hasDayFirst, hasMonthFirst bool // some date in its first rows
}

var errNotUTF8 = errors.New("the text is not UTF-8: name its encoding, as in --encoding windows-1252")

func (m *Mapper) newTable(columns []string) *Table {
	t := &Table{mapper: m, columns: slices.Clone(columns), isUTF8: utf8.ValidString(strings.Join(columns, ","))}
	for _, name := range columns {
		t.members = append(t.members, column{key: string(appendQuoted(nil, name)) + ":", isPlain: isPlain(name), meaning: m.names.of(name)})
	}
	return t
}

// Table returns the table with the given columns, or an error that says what they lack. Some tables are known
// only by their first row, which may be nil.
func (m *Mapper) Table(columns, first []string) (*Table, error) {
	t := m.newTable(columns)
	if slices.ContainsFunc(columns, func(column string) bool { return textValue(column).open().isObject() }) {
		return nil, errors.New("a cell holds JSON, so the line is no header")
	}
	row, err := t.row(first)
	t.isDeclared = err == nil && m.firstMatch(m.declared, row) != nil
	header := t.header()
	if t.isDeclared = t.isDeclared || m.firstMatch(m.declared, header) != nil; t.isDeclared {
		return t, nil
	}
	fault := m.checkColumns(header)
	if t.isOwn = fault == nil && m.takes(ownFormat); t.isOwn {
		return t, nil
	}
	isKnown := func(r Record) bool { return r.format != nil && (r.format != mappedFormat || !r.isRow) }
	isValue := func(column string) bool { return column != "" && isDigits(column[:1]) }
	if t.format = m.recognise(header); t.format == mappedFormat {
		t.format = nil
	}
	if t.format != nil ||
		slices.ContainsFunc(t.Open(first), isKnown) && !slices.ContainsFunc(columns, isValue) {
		return t, nil
	}
	return nil, cmp.Or(fault, errors.New("its columns are not those of the format"))
}

// header returns a row that has a value in every column.
func (t *Table) header() view {
	text := []byte("{")
	for _, c := range t.members {
		text = append(append(separate(text), c.key...), `"?"`...)
	}
	return t.mapper.view(jsonValue(string(text)+"}"), true)
}

// Headerless returns the table of a format that writes no header, if cells are one of its rows.
func (m *Mapper) Headerless(cells []string) *Table {
	for _, f := range m.formats {
		if len(f.columns) == 0 || len(cells) > len(f.columns) {
			continue
		}
		t := m.newTable(f.columns[:len(cells)]) // A system's later versions add columns at the end.
		if row, err := t.row(cells); err == nil && f.matches(m, row) {
			t.format = f
			return t
		}
	}
	return nil
}

// checkColumns returns nil if a header names all that an event needs and all that the rules read.
func (m *Mapper) checkColumns(header view) error {
	has := func(path string) bool {
		for range m.names.starts(header.value, path) {
			return true
		}
		return header.get(path).exists()
	}
	for _, r := range m.rules {
		if date, clock, joined := r.halves(); !has(r.path) && (!joined || !has(date) || !has(clock)) {
			return fmt.Errorf("no column is named %q, as --map %s asks", r.path, r.text)
		}
	}
	if !m.rules.set(event.ActivityType) && !m.names.has(header.value, event.ActivityType) && !m.names.synonym(header.value, event.ActivityType).exists() {
		return fmt.Errorf("no column is named as the activity: say which it is with --map %s=COLUMN", event.ActivityType)
	}
	if !m.rules.set(event.Timestamp) && !m.names.synonym(header.value, event.Timestamp).exists() {
		return fmt.Errorf("no column is named as the time: say which it is with --map %s=COLUMN", event.Timestamp)
	}
	return nil
}

// Columns returns the names of the columns.
func (t *Table) Columns() []string { return t.columns }

// Open is [Mapper.Open] for a row: it returns the row, or the records that its cells hold as JSON.
func (t *Table) Open(cells []string) []Record {
	m := t.mapper
	m.beginRecords()
	row, err := t.row(cells)
	r := Record{value: row.value, isRow: true, order: t.dateOrder(), err: err}
	switch {
	case err != nil:
	case t.isOwn:
		r.format = ownFormat
	case t.isDeclared || t.format != nil && t.format.columns != nil:
		r.format = cmp.Or(m.firstMatch(m.declared, row), t.format)
	default:
		found := false
		for cell := range row.children() {
			if m.collect(cell, row.value, 1) {
				found = true
			} else {
				m.passed = append(m.passed, cell)
			}
		}
		if found {
			return m.endRecords()
		}
		r.format = cmp.Or(m.recognise(row), t.format)
	}
	m.records = append(m.records, r)
	return m.records
}

// row returns the cells as an object.
func (t *Table) row(cells []string) (view, error) {
	n := min(len(cells), len(t.columns))
	if !Blank(cells[n:]) || !Blank(t.columns[n:]) {
		return view{}, fmt.Errorf("the row has %d cells and the header has %d", len(cells), len(t.columns))
	}
	row, isUTF8 := t.mapper.document.row(t.members, cells[:n])
	if !isUTF8 || !t.isUTF8 {
		return view{}, errNotUTF8
	}
	return t.mapper.view(row, true), nil
}

// Blank reports whether no cell has a value.
func Blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" })
}
