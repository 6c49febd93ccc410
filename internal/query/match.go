package query

import (
	"context"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/segment"
)

// A match is a selection in the terms of one segment.
type match struct {
	segment.View
	*scratch
	segment  *segment.Segment
	from, to int            // rows
	seqs     *segment.Range // unless every seq is wanted
	ties     *ties          // if they leave out some of those rows; seqs is then set too
	tests    []test         // all of which a row must pass
	lazy     *lazy          // if some conditions have no test yet
}

// scan calls use, concurrently, with the match of each target that may have events of a selection. use is run again
// if it missed a page, so it must have no side effects until it knows that it has not.
func (l *Log) scan(ctx context.Context, sel Selection, targets []target, use func(task int, m *match) error) error {
	return l.each(ctx, len(targets), func(task int, r *segment.Reader, s *scratch) error {
		if m, ok := newMatch(r, s, sel, targets[task]); ok {
			return use(task, &m)
		}
		return nil
	})
}

// newMatch reports false if no row matches, or if the reader has missed.
func newMatch(r *segment.Reader, s *scratch, sel Selection, t target) (m match, ok bool) {
	if m, ok = newLazyMatch(r, s, sel, t); ok && m.lazy != nil {
		m.compileLazy(event.All)
	}
	return m, ok && m.possible() && !r.Missed()
}

// newLazyMatch is [newMatch] for a caller that wants only a few rows, and takes them from [match.page].
func newLazyMatch(r *segment.Reader, s *scratch, sel Selection, t target) (m match, ok bool) {
	s.flags.reset()
	s.codes.reset()
	s.texts = s.texts[:0]
	if m.View, ok = r.Open(t.Segment); !ok {
		return m, false
	}
	m.scratch, m.segment, m.to = s, t.Segment, t.Rows
	if !sel.Seqs.Covers(t.Seqs) {
		m.seqs = new(sel.Seqs)
	}
	if sel.ties.cut(t.Segment) {
		m.seqs, m.ties = new(sel.Seqs), new(sel.ties)
	}
	for i, x := range sel.Filter.Conditions() {
		if t.values != nil && t.values[i] != nil {
			x = &filter.Expr{Op: x.Op, Source: x.Source, Values: t.values[i]}
		}
		if m.isCostly(x) {
			m.postpone(x)
		} else if m.require(m.compile(x)); !m.possible() && !r.Missed() {
			return m, false
		}
	}
	if !sel.startsBefore(t.Segment) {
		m.from = m.Seek(sel.from.at, sel.from.id)
	}
	if !sel.endsAfter(t.Segment) {
		m.to = m.Seek(sel.to.at, sel.to.id)
	}
	return m, m.from < m.to && !r.Missed()
}

// require adds a test.
func (m *match) require(t test) { m.tests = m.combine(filter.And, m.tests, t) }

// possible reports false if no row can pass the tests.
func (m *match) possible() bool { return len(m.tests) == 0 || m.tests[0].group != constant }

// pages returns the first page of rows that the match has, and the one after its last.
func (m *match) pages() (from, to int) { return m.from / pageRows, (m.to + pageRows - 1) / pageRows }

// page returns the matching rows of the nth page, in order. They are valid until the next call.
func (m *match) page(n int) []uint16 {
	if m.lazy != nil {
		return m.lazyPage(n)
	}
	return m.tested(n)
}

// tested is [match.page] but for the conditions that have no test.
func (m *match) tested(n int) []uint16 {
	if !m.possible() || m.seqs != nil && !m.MayHaveSeqs(n, *m.seqs) ||
		slices.ContainsFunc(m.tests, func(t test) bool { return !t.zone.Meets(m.TupleZone(t.group, n)) }) {
		return nil
	}
	from, to := m.rowsOf(n)
	rows, lacking := []uint16(nil), false
	for i := range m.tests {
		if lacking = m.ReadTuples(m.tests[i].group, n, &m.numbers[0]) == 0 || lacking; !lacking {
			if rows = m.keep(&m.tests[i], rows, from, to); len(rows) == 0 {
				return nil
			}
		}
	}
	if lacking {
		return nil
	}
	if rows == nil {
		rows = m.every(from, to)
	}
	if m.seqs != nil {
		return m.keepTies(m.KeepSeqs(rows, *m.seqs))
	}
	return rows
}

// rowsOf returns the part of the match's range of rows that lies in the nth page.
func (m *match) rowsOf(n int) (from, to int) {
	return max(m.from, n*pageRows), min(m.to, (n+1)*pageRows)
}

func (m *match) every(from, to int) []uint16 {
	rows := m.rows[:to-from]
	for i := range rows {
		rows[i] = uint16(from + i)
	}
	return rows
}

// keep returns those of some rows that pass a test, whose tuples have been read. nil stands for all in a range.
func (m *match) keep(t *test, rows []uint16, from, to int) []uint16 {
	tuples, out := &m.numbers[0], &m.rows
	kept, takes := uint(0), t.takes[tuples.Base:]
	if rows == nil {
		for i, offset := range tuples.Offsets[from%pageRows:][:to-from] {
			out[kept%pageRows] = uint16(from + i)
			kept += uint(takes[offset])
		}
	}
	for _, row := range rows {
		out[kept%pageRows] = row
		kept += uint(takes[tuples.Offsets[row%pageRows]])
	}
	return out[:kept]
}

// byRow is a pseudo-group in which each row is its own tuple. The methods below accept it as well as the segment's
// groups.
const byRow = -1

func (m *match) Tuples(group int) int {
	if group == byRow {
		return m.Rows()
	}
	return m.View.Tuples(group)
}

func (m *match) TupleZone(group, n int) segment.Range {
	if group == byRow {
		return segment.Range{Min: int64(n * pageRows), Max: int64((n+1)*pageRows - 1)}
	}
	return m.View.TupleZone(group, n)
}

func (m *match) ReadTuples(group, n int, dst *segment.Numbers) int {
	if group == byRow {
		dst.SetAscending(n * pageRows)
		return min(pageRows, m.Rows()-n*pageRows)
	}
	return m.View.ReadTuples(group, n, dst)
}
