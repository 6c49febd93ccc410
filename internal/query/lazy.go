package query

import (
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/segment"
)

// Compiling some conditions into a test means reading most of a segment. For a page that fills quickly it is cheaper
// to evaluate them event by event, so a lazy match postpones them. It compiles them after all if few events pass.

type lazy struct {
	conditions filter.Expr
	seqs       *segment.Range // those of the selection, which the match may narrow for a while
	pages      int            // that it has been asked for
	whole      int            // of those, the ones before the first miss
}

// cheapValues is the number of a column's values that are always worth testing at once.
const cheapValues = 2048

func (m *match) isCostly(x *filter.Expr) bool {
	values := 0
	return x.Values == nil && slices.ContainsFunc(x.Terms(), func(term *filter.Expr) bool {
		if term.Op == filter.Column && term.Values == nil {
			for _, c := range m.columnsOf(term.Source) {
				values += c.Codes
			}
		}
		return values > cheapValues || term.Op == filter.Row || term.Op == filter.Range && m.splits(term)
	})
}

func (m *match) postpone(x *filter.Expr) {
	if m.lazy == nil {
		m.lazy = &lazy{conditions: filter.Expr{Op: filter.And}, seqs: m.seqs}
	}
	m.lazy.conditions.Operands = append(m.lazy.conditions.Operands, x)
}

// compileLazy makes tests of the postponed conditions that look at no more than some fields. Restricted ones come last,
// so that they are tried on the fewest events.
func (m *match) compileLazy(fields event.Set) {
	l, narrowed := m.lazy, m.seqs
	m.seqs = l.seqs
	for _, allowed := range [...]event.Set{^event.Restricted, fields} {
		l.conditions.Operands = slices.DeleteFunc(l.conditions.Operands, func(x *filter.Expr) bool {
			if x.Fields()&^allowed != 0 {
				return false
			}
			m.require(m.compile(x))
			return true
		})
	}
	if m.seqs = narrowed; len(l.conditions.Operands) == 0 {
		m.lazy = nil
	}
}

func (m *match) lazyPage(n int) []uint16 {
	l := m.lazy
	if l.pages++; !m.Missed() {
		l.whole = l.pages
	} else if l.pages > 4*l.whole { // so that it fetches little that it does not need, in few round trips
		return nil
	}
	if m.fewPass && !m.Missed() {
		if m.compileLazy(^event.Restricted); m.lazy == nil {
			return m.tested(n)
		}
	}
	rows := m.tested(n)
	tried := len(rows)
	rows = m.keepEvents(&l.conditions, rows)
	m.fewPass = m.fewPass || !m.Missed() && 32*(len(rows)+1) < tried
	return rows
}

// keepEvents returns those of some rows whose events meet a condition. It overwrites rows.
func (m *match) keepEvents(x *filter.Expr, rows []uint16) []uint16 {
	fields := x.Fields()
	return slices.DeleteFunc(rows, func(row uint16) bool {
		m.ReadFields(int(row), fields, &m.event)
		return m.GaveUp() || !x.Matches(&m.event)
	})
}
