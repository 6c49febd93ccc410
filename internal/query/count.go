package query

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

// Seqs adds the seq of each event in a selection to set.
func (l *Log) Seqs(ctx context.Context, sel Selection, set *roaring64.Bitmap) error {
	targets, err := l.plan(ctx, sel)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	targets = slices.DeleteFunc(targets, func(t target) bool {
		whole := sel.takesAll(t.Segment) && int64(t.Rows) == t.Seqs.Max-t.Seqs.Min+1
		if whole {
			set.AddRange(uint64(t.Seqs.Min), uint64(t.Seqs.Max+1))
		}
		return whole
	})
	return l.scan(ctx, sel, targets, func(_ int, m *match) error {
		var seqs []uint64
		for n, end := m.pages(); n < end; n++ {
			for _, row := range m.page(n) {
				_, seq := m.TimeAndSeq(int(row))
				seqs = append(seqs, uint64(seq))
			}
		}
		if !m.Missed() {
			slices.Sort(seqs)
			mu.Lock()
			defer mu.Unlock()
			set.AddMany(seqs)
		}
		return nil
	})
}

// Count returns the number of events in a selection.
func (l *Log) Count(ctx context.Context, sel Selection) (int64, error) {
	targets, err := l.plan(ctx, sel)
	if err != nil {
		return 0, err
	}
	var total atomic.Int64
	targets = slices.DeleteFunc(targets, func(t target) bool {
		whole := sel.takesAll(t.Segment)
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
