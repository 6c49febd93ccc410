package query

import (
	"context"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/segment"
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
		first, _ := slices.BinarySearch(sorted, targets[task].Seqs.Min)
		last, _ := slices.BinarySearch(sorted, targets[task].Seqs.Max+1)
		for n, end := m.pages(); n < end; n++ {
			if !slices.ContainsFunc(sorted[first:last], func(seq int64) bool { return m.MayHaveSeqs(n, segment.Range{Min: seq, Max: seq}) }) {
				continue
			}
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

// readSeqs is [Log.Read] for the events with some distinct seqs, which the log is known to have had.
func (l *Log) readSeqs(ctx context.Context, seqs []int64, fields event.Set, yield func(*event.Event) error) error {
	hits, err := l.At(ctx, seqs)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(hits, func(h Hit) bool { return h.Segment == nil }); i >= 0 {
		return problem.New(problem.IncompleteRead, "the event with seq %d has gone from the database; tell the operator", seqs[i])
	}
	return l.Read(ctx, hits, fields, yield)
}
