package query

import (
	"bytes"
	"context"
	"sync"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
)

// A subtotal is the numbers that the events of a segment have in one interval and group.
type subtotal struct {
	insight.Subtotal
	at       event.Micros
	group    [insight.MaxGroupBy][]byte
	unscaled map[uint16]int64 // how many have each other code
}

// addUp gives each bucket's sums all its numbers at a path. Unlike a pass over tallies, its work under the lock does not
// grow with how many different numbers there are, and it cannot serve a percentile.
func (b *bucketing) addUp(ctx context.Context, series *insight.Series, path filter.Path, sums []*insight.Numbers) error {
	targets, err := b.plan(ctx, b.sel)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	return b.scan(ctx, b.sel, targets, func(_ int, m *match) error {
		groups, numbers := m.newCounter(0), m.newCounter(1)
		m.addGroups(groups, b.sel, b.GroupBy...)
		m.addValues(numbers, b.sel, path)
		lists := make([][]byte, 1)
		if column := numbers.columns[0]; column != nil {
			lists = make([][]byte, column.Codes)
		}
		for code := range lists {
			lists[code] = m.value(numbers, &cell{key: uint64(code)}, 0)
		}
		scaled, scale := insight.Scale(lists)
		var all []subtotal
		m.eachInterval(b.Calendar, func(at event.Micros) { all = m.appendSubtotals(all, at, groups, numbers, scaled) })
		if m.Missed() {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		for i := range all {
			sum := sums[series.Find(all[i].at, bytes.Join(all[i].group[:len(b.GroupBy)], []byte(filter.Separator)))]
			err := sum.AddSubtotal(&all[i].Subtotal, scale)
			for code, events := range all[i].unscaled {
				if err == nil {
					_, err = sum.Add(lists[code], events)
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// appendSubtotals appends one for each group of the matching rows.
func (m *match) appendSubtotals(all []subtotal, at event.Micros, groups, numbers *cellCounter, scaled []insight.Scaled) []subtotal {
	var cells [pageRows]int32
	first := len(all)
	groups.clear()
	for n, end := m.pages(); n < end; n++ {
		rows := m.page(n)
		if len(rows) == 0 {
			continue
		}
		for i, key := range m.keysOf(groups, n, rows) {
			cells[i] = groups.find(key)
		}
		for _, c := range groups.cells[len(all)-first:] {
			t := subtotal{at: at}
			for column := range groups.columns {
				t.group[column] = m.value(groups, &c, column)
			}
			all = append(all, t)
		}
		codes := m.keysOf(numbers, n, rows)
		if m.Missed() {
			continue
		}
		for i, code := range codes {
			t := &all[first+int(cells[i])]
			if scaled[code] != insight.Unscaled {
				t.Add(scaled[code])
			} else if t.unscaled == nil {
				t.unscaled = map[uint16]int64{uint16(code): 1}
			} else {
				t.unscaled[uint16(code)]++
			}
		}
	}
	return all
}
