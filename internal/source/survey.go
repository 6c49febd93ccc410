package source

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/auditapi/auditapi/internal/event"
)

// A table writes all of its dates in one order, so 17/05/2026 in one row says what 03/05/2026 is in another.

var startsWithNumericDate = regexp.MustCompile(`^(\d\d?)[-/.](\d\d?)[-/.]\d{4}\b`)

// Survey notes the order of the dates in a row's columns of times, and reports whether more rows may tell more.
func (t *Table) Survey(cells []string) (more bool) {
	for i, cell := range cells[:min(len(cells), len(t.columns))] {
		m := startsWithNumericDate.FindStringSubmatch(cell)
		if m == nil || !t.mapper.isTimeColumn(t.columns[i]) {
			continue
		}
		first, _ := strconv.Atoi(m[1])
		second, _ := strconv.Atoi(m[2])
		t.hasDayFirst, t.hasMonthFirst, more = t.hasDayFirst || first > 12, t.hasMonthFirst || second > 12, true
	}
	return more || Blank(cells)
}

// dateOrder returns the order that the surveyed rows show, if they show just one.
func (t *Table) dateOrder() DateOrder {
	switch {
	case t.hasDayFirst == t.hasMonthFirst:
		return ""
	case t.hasDayFirst:
		return DayFirst
	}
	return MonthFirst
}

func (m *Mapper) isTimeColumn(column string) bool {
	name := m.names.of(column)
	if !m.rules.set(event.Timestamp) {
		return name.synonym == event.Timestamp
	}
	return slices.ContainsFunc(m.rules, func(r rule) bool {
		date, _, _ := r.halves()
		return r.field == event.Timestamp && (fold(date) == name.folded || fold(r.path) == name.folded)
	})
}
