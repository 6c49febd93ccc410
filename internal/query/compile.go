package query

import (
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/segment"
)

// A test is a condition in the terms of one segment: the tuples of a group that meet it.
type test struct {
	group int
	zone  segment.Range // bounds those tuples
	takes []uint8       // 1 or 0, by tuple
}

// constant is the group of the two tests that need no look at a row.
const constant = -2

var (
	never  = test{group: constant, zone: segment.Empty}
	always = test{group: constant}
)

func (t *test) isNever() bool { return t.zone.Min > t.zone.Max }

// compile returns the test of a condition. It need be right only for the rows that pass the match's tests so far.
func (m *match) compile(x *filter.Expr) test {
	var tests []test
	switch x.Op {
	case filter.And, filter.Or:
		for _, operand := range x.Operands {
			if tests = m.combine(x.Op, tests, m.compile(operand)); len(tests) > 0 && tests[0].group == constant && !m.Missed() {
				break
			}
		}
		return m.collapse(x.Op, tests)
	case filter.Not:
		return m.negate(m.compile(x.Operands[0]))
	case filter.Column:
		for _, c := range m.columnsOf(x.Source) {
			tests = m.combine(filter.Or, tests, m.newTest(c, m.codesOf(c, x)))
		}
		return m.collapse(filter.Or, tests)
	case filter.Erased:
		return m.compileErased(x.Source.Fields)
	case filter.Range:
		if !m.splits(x) {
			return constantTest(rangeOf(x).Meets(boundsOf(m.segment, x)))
		}
	case filter.Row:
	}
	t := m.emptyTest(byRow)
	for n, end := m.pages(); n < end; n++ {
		for _, row := range m.keepEvents(x, m.tested(n)) {
			t.take(int(row))
		}
	}
	return t
}

func constantTest(passes bool) test {
	if passes {
		return always
	}
	return never
}

func rangeOf(x *filter.Expr) segment.Range { return segment.Range{Min: x.Min, Max: x.Max} }

// boundsOf returns what a segment's summary says of the field of a range.
func boundsOf(s *segment.Segment, x *filter.Expr) segment.Range {
	switch {
	case x.Source.Fields.Has(event.Timestamp):
		return s.Times
	case x.Source.Fields.Has(event.Seq):
		return s.Seqs
	}
	return s.Received
}

// splits reports whether a range may have some of the segment's events and not others.
func (m *match) splits(x *filter.Expr) bool {
	bounds := boundsOf(m.segment, x)
	return rangeOf(x).Meets(bounds) && !rangeOf(x).Covers(bounds)
}

func (m *match) compileErased(fields event.Set) test {
	c := m.Column(segment.Presence)
	if c == nil {
		return never
	}
	var codes []uint16
	for code := range c.Codes {
		if _, erased := segment.ParsePresence(m.Value(c, code)); erased&fields != 0 {
			codes = append(codes, uint16(code))
		}
	}
	return m.newTest(c, codes)
}

// columnsOf returns the columns of a source in which some event has a value.
func (m *match) columnsOf(s filter.Source) (columns []*segment.Column) {
	if s.Key == nil && s.Fields.Has(event.Metadata) {
		return m.LabelColumns()
	}
	for _, name := range namesOf(s) {
		if c := m.Column(name); c != nil {
			columns = append(columns, c)
		}
	}
	return columns
}

// codesOf returns, in order, the codes of c whose values x accepts. They are valid until the next call.
func (m *match) codesOf(c *segment.Column, x *filter.Expr) []uint16 {
	codes := m.accepted[:0]
	if x.Values != nil && 4*len(x.Values) < c.Codes && c.Hashed() {
		for _, value := range x.Values {
			codes = m.Find(codes, c, []byte(value))
		}
		slices.Sort(codes)
		codes = slices.Compact(codes)
	} else {
		codes = m.Search(codes, c, x.MayAcceptIn, x.Accepts)
	}
	m.accepted = codes
	return codes
}

func (m *match) emptyTest(group int) test {
	return test{group: group, zone: segment.Empty, takes: m.flags.take(m.Tuples(group))}
}

func (t *test) take(tuple int) { t.takes[tuple], t.zone = 1, t.zone.With(int64(tuple)) }

// newTest takes the tuples that have one of some sorted codes.
func (m *match) newTest(c *segment.Column, codes []uint16) test {
	if len(codes) == 0 || len(codes) == c.Codes {
		return constantTest(len(codes) > 0)
	}
	wanted := m.flags.take(c.Codes)
	defer m.flags.give(wanted)
	for _, code := range codes {
		wanted[code] = 1
	}
	t, page := m.emptyTest(c.Group), &m.numbers[0]
	for n := 0; n*pageRows < len(t.takes); n++ {
		zone := m.CodeZone(c, n)
		if i, _ := slices.BinarySearch(codes, uint16(zone.Min)); i == len(codes) || int64(codes[i]) > zone.Max {
			continue
		}
		for i := range m.ReadCodes(c, n, page) {
			if wanted[page.At(i)] != 0 {
				t.take(n*pageRows + i)
			}
		}
	}
	return t
}

func (m *match) negate(t test) test {
	if t.group == constant {
		return constantTest(t.isNever())
	}
	for i := range t.takes {
		t.takes[i] ^= 1
	}
	t.zone = segment.Range{Min: int64(slices.Index(t.takes, 1)), Max: int64(len(t.takes) - 1)}
	return t
}

// maxTests bounds the memory of one And or Or.
const maxTests = 6

// combine adds t to a list of tests that are joined by And or Or. It merges tests of the same group, and reduces the
// list to one constant test if that decides the result.
func (m *match) combine(op filter.Op, tests []test, t test) []test {
	switch {
	case len(tests) > 0 && tests[0].group == constant, op == filter.Or && t.isNever(), op == filter.And && t.group == constant && !t.isNever():
		m.flags.give(t.takes)
		return tests
	case t.group == constant || t.isNever():
		for _, t := range append(tests, t) {
			m.flags.give(t.takes)
		}
		return append(tests[:0], constantTest(op == filter.Or))
	}
	i := slices.IndexFunc(tests, func(other test) bool { return other.group == t.group })
	switch {
	case i >= 0:
		tests[i].merge(op, &t)
		m.flags.give(t.takes)
		return tests
	case len(tests) >= maxTests && t.group != byRow:
		return m.combine(op, tests, m.toRows(t))
	}
	return append(tests, t)
}

func (t *test) merge(op filter.Op, other *test) {
	if op == filter.And {
		for i := max(t.zone.Min, 0); i <= t.zone.Max; i++ {
			t.takes[i] &= other.takes[i]
		}
		t.zone = segment.Range{Min: max(t.zone.Min, other.zone.Min), Max: min(t.zone.Max, other.zone.Max)}
		return
	}
	for i := max(other.zone.Min, 0); i <= other.zone.Max; i++ {
		t.takes[i] |= other.takes[i]
	}
	t.zone = t.zone.Join(other.zone)
}

// collapse returns one test for some that have been combined.
func (m *match) collapse(op filter.Op, tests []test) test {
	if len(tests) > 1 {
		var merged []test
		for _, t := range tests {
			merged = m.combine(op, merged, m.toRows(t))
		}
		tests = merged
	}
	if len(tests) == 0 {
		return constantTest(op == filter.And)
	}
	return tests[0]
}

// toRows returns a test of the same rows in the group [byRow].
func (m *match) toRows(t test) test {
	if t.group == byRow {
		return t
	}
	defer m.flags.give(t.takes)
	rows, tuples := m.emptyTest(byRow), &m.numbers[0]
	for n, end := m.pages(); n < end; n++ {
		if t.zone.Meets(m.TupleZone(t.group, n)) {
			size := m.ReadTuples(t.group, n, tuples)
			for i, offset := range tuples.Offsets[:size] {
				rows.takes[n*pageRows+i] = t.takes[tuples.Base+int(offset)]
			}
			rows.zone = rows.zone.With(int64(n * pageRows)).With(int64(n*pageRows + max(size-1, 0)))
		}
	}
	return rows
}
