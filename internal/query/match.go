package query

import (
	"context"
	"slices"

	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/segment"
)

// A match is a selection in the terms of one segment.
type match struct {
	segment.View
	*scratch
	from, to int            // rows
	seqs     *segment.Range // unless every seq is wanted
	ties     *ties          // if they leave out some of those rows; seqs is then set too
	tests    []test         // all of which a row must pass
}

// A test is a filter. A row passes if one of the terms takes it.
type test []term

// A term takes some tuples of a group.
type term struct {
	group int
	zone  segment.Range // of those tuples
	takes []uint8       // 1 or 0, by tuple
}

// scan calls use, side by side, with the match of each target that may have events of a selection. use must have
// no effect unless it ends without a miss.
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
	s.flags.reset()
	s.codes.reset()
	if m.View, ok = r.Open(t.Segment); !ok {
		return m, false
	}
	m.scratch, m.to = s, t.Rows
	if !sel.Seqs.Covers(t.Seqs) {
		m.seqs = new(sel.Seqs)
	}
	if sel.ties.cut(t.Segment) {
		m.seqs, m.ties = new(sel.Seqs), new(sel.ties)
	}
	for i, f := range sel.Filters {
		values := f.Values
		if t.values != nil && t.values[i] != nil {
			values = t.values[i]
		}
		if !m.addTest(columnsOf(f.Fields, f.Key), values) && !r.Missed() {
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

// addTest requires one of some columns to have one of some values. It reports whether any row can.
func (m *match) addTest(names []segment.Name, values []string) bool {
	var t test
	var codes []uint16
	for _, name := range names {
		c := m.Column(name)
		if c == nil {
			continue
		}
		if codes = m.codesOf(codes[:0], c, values); len(codes) == c.Codes { // every row passes
			return true
		} else if len(codes) > 0 {
			t = append(t, m.newTerm(c, codes))
		}
	}
	m.tests = append(m.tests, t)
	return len(t) > 0
}

// codesOf appends, in order, those that have one of some sorted values.
func (m *match) codesOf(codes []uint16, c *segment.Column, values []string) []uint16 {
	if 4*len(values) < c.Codes {
		for _, value := range values {
			codes = m.Find(codes, c, []byte(value))
		}
		slices.Sort(codes)
		return slices.Compact(codes)
	}
	wanted := scope.Filter{Values: values}
	for code := range c.Codes {
		if value := m.Value(c, code); value != nil && wanted.Accepts(value) {
			codes = append(codes, uint16(code))
		}
	}
	return codes
}

// newTerm takes the tuples that have one of some sorted codes.
func (m *match) newTerm(c *segment.Column, codes []uint16) term {
	wanted := m.flags.take(c.Codes)
	for _, code := range codes {
		wanted[code] = 1
	}
	t := term{group: c.Group, zone: segment.Empty, takes: m.flags.take(m.Tuples(c.Group))}
	for n := 0; n*pageRows < len(t.takes); n++ {
		zone := m.CodeZone(c, n)
		if i, _ := slices.BinarySearch(codes, uint16(zone.Min)); i == len(codes) || int64(codes[i]) > zone.Max {
			continue
		}
		for i := range m.ReadCodes(c, n, &m.numbers[0]) {
			if wanted[m.numbers[0].At(i)] != 0 {
				t.takes[n*pageRows+i], t.zone = 1, t.zone.With(int64(n*pageRows+i))
			}
		}
	}
	return t
}

// pages returns the first page of rows that the match has, and the one after its last.
func (m *match) pages() (from, to int) { return m.from / pageRows, (m.to + pageRows - 1) / pageRows }

// page returns the matching rows of the nth page, in order. They are valid until the next call.
func (m *match) page(n int) []uint16 {
	if m.seqs != nil && !m.MayHaveSeqs(n, *m.seqs) {
		return nil
	}
	for _, t := range m.tests {
		if !slices.ContainsFunc(t, func(t term) bool { return t.zone.Meets(m.TupleZone(t.group, n)) }) {
			return nil
		}
	}
	from, to := m.rowsOf(n)
	rows, lacking := []uint16(nil), false
	for _, t := range m.tests {
		for i := range t {
			lacking = m.ReadTuples(t[i].group, n, &m.numbers[i]) == 0 || lacking
		}
		if !lacking {
			if rows = m.keep(t, rows, from, to); len(rows) == 0 {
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

// keep returns those of some rows that pass a test, whose terms' tuples have been read. nil stands for all in a range.
func (m *match) keep(t test, rows []uint16, from, to int) []uint16 {
	first, last, out := &m.numbers[0], &m.numbers[len(t)-1], &m.rows
	kept, a, b := uint(0), t[0].takes[first.Base:], t[len(t)-1].takes[last.Base:]
	switch {
	case len(t) == 1 && rows == nil:
		for i, offset := range first.Offsets[from%pageRows:][:to-from] {
			out[kept%pageRows] = uint16(from + i)
			kept += uint(a[offset])
		}
		return out[:kept]
	case rows == nil:
		rows = m.every(from, to)
	}
	for _, row := range rows {
		out[kept%pageRows] = row
		kept += uint(a[first.Offsets[row%pageRows]] | b[last.Offsets[row%pageRows]])
	}
	return out[:kept]
}
