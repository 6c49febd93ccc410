package query

import (
	"context"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/segment"
)

// readSeqs is [Log.Read] for the events with some seqs, which the log is known to have had.
func (l *Log) readSeqs(ctx context.Context, seqs []int64, fields event.Set, yield func(*event.Event) error) error {
	sorted := slices.Compact(slices.Sorted(slices.Values(seqs)))
	segmentOf := func(seq int64) *segment.Segment {
		if from, to := Overlapping(l.Segments, segment.Range{Min: seq, Max: seq}); from < to {
			return l.Segments[from]
		}
		return nil
	}
	found, tasks := make([]Hit, len(sorted)), runsOf(sorted, segmentOf)
	err := l.each(ctx, len(tasks), func(task int, r *segment.Reader, _ *scratch) error {
		sought, s := tasks[task], segmentOf(tasks[task][0])
		if s == nil {
			return nil
		}
		first, _ := slices.BinarySearch(sorted, sought[0])
		if v, ok := r.Open(s); ok {
			findSeqs(v, sought, func(i, row int) { found[first+i] = Hit{Segment: s, Row: row} })
		}
		return nil
	})
	if err != nil {
		return err
	}
	hits := make([]Hit, len(seqs))
	for i, seq := range seqs {
		at, _ := slices.BinarySearch(sorted, seq)
		if hits[i] = found[at]; hits[i].Segment == nil {
			return problem.New(problem.IncompleteRead, "the event with seq %d has gone from the database; tell the operator", seq)
		}
	}
	return l.Read(ctx, hits, fields, yield)
}

// findSeqs calls yield with the row of each of some sorted seqs that a segment has.
func findSeqs(v segment.View, seqs []int64, yield func(i, row int)) {
	for n := 0; n*pageRows < v.Rows(); n++ {
		if !slices.ContainsFunc(seqs, func(seq int64) bool { return v.MayHaveSeqs(n, segment.Range{Min: seq, Max: seq}) }) {
			continue
		}
		for row := n * pageRows; row < min((n+1)*pageRows, v.Rows()); row++ {
			_, seq := v.TimeAndSeq(row)
			if i, ok := slices.BinarySearch(seqs, seq); ok {
				yield(i, row)
			}
		}
	}
}
