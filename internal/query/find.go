package query

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/segment"
)

// Find returns a hit for each of some ids. It has no Segment if the log lacks the id, and never a Key.
func (l *Log) Find(ctx context.Context, ids []uuid.UUID) ([]Hit, error) {
	type ranked struct {
		rank int64
		item int
	}
	hits, sought := make([]Hit, len(ids)), make([]ranked, len(ids))
	for i, id := range ids {
		sought[i] = ranked{segment.Rank(id), i}
	}
	slices.SortFunc(sought, func(a, b ranked) int {
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		return bytes.Compare(ids[a.item][:], ids[b.item][:])
	})
	var candidates []candidate
	add := func(s *segment.Segment, ranks segment.Range) {
		if len(sought) > 0 && ranks.Meets(segment.Range{Min: sought[0].rank, Max: sought[len(sought)-1].rank}) {
			i := sort.Search(len(sought), func(i int) bool { return sought[i].rank >= ranks.Min })
			for ; i < len(sought) && sought[i].rank <= ranks.Max; i++ {
				candidates = append(candidates, candidate{s, sought[i].item})
			}
		}
	}

	for _, s := range l.Segments {
		add(s, s.IDs.Rising)
	}
	if err := l.search(ctx, ids, hits, candidates, segment.View.FindRising); err != nil {
		return nil, err
	}

	sought = slices.DeleteFunc(sought, func(r ranked) bool { return hits[r.item].Segment != nil })
	var probes []probe
	if len(l.Indexes) > 0 {
		for _, r := range sought {
			probes = append(probes, probe{segment.HashID(ids[r.item]), r.item})
		}
	}
	candidates, covered, err := l.lookUp(ctx, probes, func(x *segment.Index, i int) bool { return x.IDs.MayBeLoose(segment.Rank(ids[i])) })
	if err != nil {
		return nil, err
	}
	unindexed, _ := Overlapping(l.Segments, Everything.Between(covered, Everything.Seqs.Max).Seqs)
	for _, s := range l.Segments[unindexed:] {
		add(s, s.IDs.Below)
		add(s, s.IDs.Above)
	}
	return hits, l.search(ctx, ids, hits, candidates, segment.View.FindLoose)
}

// search looks for ids among their candidates, in which those of one segment stand together.
func (l *Log) search(ctx context.Context, ids []uuid.UUID, hits []Hit, candidates []candidate,
	find func(v segment.View, ids []uuid.UUID, yield func(i, row int)),
) error {
	tasks := runsOf(candidates, func(c candidate) *segment.Segment { return c.segment })
	return l.each(ctx, len(tasks), func(task int, r *segment.Reader, s *scratch) error {
		some := tasks[task]
		if v, ok := r.Open(some[0].segment); ok {
			s.ids = s.ids[:0]
			for _, c := range some {
				s.ids = append(s.ids, ids[c.item])
			}
			// A hit is valid even if the step missed a page, and no other segment has the id.
			find(v, s.ids, func(i, row int) { hits[some[i].item] = Hit{Segment: some[i].segment, Row: row} })
		}
		return nil
	})
}
