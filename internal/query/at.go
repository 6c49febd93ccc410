package query

import (
	"context"
	"slices"
)

// At returns a hit for each of some distinct seqs. It has no Segment if the log lacks that event, and never a Key.
func (l *Log) At(ctx context.Context, seqs []int64) ([]Hit, error) {
	if len(seqs) == 0 {
		return nil, nil
	}
	sorted := slices.Sorted(slices.Values(seqs))
	sel := Everything.Between(sorted[0]-1, sorted[len(sorted)-1])
	targets, err := l.plan(ctx, sel)
	if err != nil {
		return nil, err
	}
	targets = slices.DeleteFunc(targets, func(t target) bool {
		i, _ := slices.BinarySearch(sorted, t.Seqs.Min)
		return i == len(sorted) || sorted[i] > t.Seqs.Max
	})
	places, hits := make(map[int64]int, len(seqs)), make([]Hit, len(seqs))
	for i, seq := range seqs {
		places[seq] = i
	}
	return hits, l.scan(ctx, sel, targets, func(task int, m *match) error {
		for n, end := m.pages(); n < end; n++ {
			for _, row := range m.page(n) {
				_, seq := m.TimeAndSeq(int(row))
				if i, ok := places[seq]; ok && !m.Missed() {
					hits[i] = Hit{Segment: targets[task].Segment, Row: int(row)}
				}
			}
		}
		return nil
	})
}
