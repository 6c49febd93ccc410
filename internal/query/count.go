package query

import (
	"context"
	"slices"
	"sync/atomic"
)

// Count returns the number of events in a selection.
func (l *Log) Count(ctx context.Context, sel Selection) (int64, error) {
	targets, err := l.plan(ctx, sel)
	if err != nil {
		return 0, err
	}
	var total atomic.Int64
	targets = slices.DeleteFunc(targets, func(t target) bool {
		whole := len(sel.Filters) == 0 && sel.Seqs.Covers(t.Seqs) && sel.startsBefore(t.Segment) && sel.endsAfter(t.Segment)
		if whole {
			total.Add(int64(t.Rows))
		}
		return whole
	})
	err = l.scan(ctx, sel, targets, func(_ int, m *match) error {
		if cells := m.count(m.newCounter(0)); len(cells) > 0 && !m.Missed() {
			total.Add(int64(cells[0].events))
		}
		return nil
	})
	return total.Load(), err
}
