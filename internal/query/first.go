package query

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/segment"
)

// A Hit is where an event is.
type Hit struct {
	keyset.Key
	Segment *segment.Segment
	Row     int
}

// maxWave bounds the segments that are searched at once, before what they gave narrows the search of the others.
const maxWave = 64

// First returns the first events of a selection in an order, up to a limit of at least 1.
func (l *Log) First(ctx context.Context, sel Selection, sort keyset.Sort, limit int) ([]Hit, error) {
	targets, err := l.plan(ctx, sel)
	if err != nil {
		return nil, err
	}
	// Segments are taken in the order of the nearest event that each could have.
	switch {
	case sort.Descending():
		slices.Reverse(targets)
		slices.SortStableFunc(targets, func(a, b target) int { return cmp.Compare(b.Times.Max, a.Times.Max) })
	case sort != keyset.BySeq:
		slices.SortStableFunc(targets, func(a, b target) int { return cmp.Compare(a.Times.Min, b.Times.Min) })
	}
	s := newScratch()
	defer s.release()
	var best, found []Hit
	wave := 1
	if !sel.Filter.SelectsAll() && len(targets) <= maxWave { // the indexes have led to a few, which should share their fetches
		wave = maxWave
	}
	for ; len(targets) > 0 && err == nil; wave = min(4*wave, maxWave) {
		some := targets[:min(wave, len(targets))]
		targets = targets[len(some):]
		err = l.Loader.Each(ctx, counter(len(some)), func(i int, r *segment.Reader) error {
			if !sel.reaches(some[i].Segment) {
				return nil
			}
			m, ok := newLazyMatch(r, s, sel, some[i])
			if !ok {
				return nil
			}
			if found = m.first(found[:0], some[i].Segment, sort, limit); !r.Missed() {
				if best = mergeHits(best, found, sort, limit); len(best) == limit {
					sel = sel.Through(sort, best[limit-1].Key)
				}
			}
			return nil
		})
		if len(best) == limit {
			targets = slices.DeleteFunc(targets, func(t target) bool { return !sel.reaches(t.Segment) })
		}
	}
	return best, err
}

func (s Selection) reaches(seg *segment.Segment) bool {
	return s.Seqs.Meets(seg.Seqs) && s.Times().Meets(seg.Times) && s.ties.meet(seg)
}

// first appends the match's first hits, in order.
func (m *match) first(hits []Hit, s *segment.Segment, sort keyset.Sort, limit int) []Hit {
	switch {
	case sort == keyset.BySeq:
		return m.firstBySeq(hits, s, limit)
	case sort.TiesBySeq():
		return m.firstByTimeAndSeq(hits, s, sort, limit)
	}
	for row := range m.inOrder(sort) {
		if hits = append(hits, Hit{m.Key(row), s, row}); len(hits) == limit {
			break
		}
	}
	return hits
}

// inOrder yields the matching rows, in the direction of a sort by time.
func (m *match) inOrder(sort keyset.Sort) iter.Seq[int] {
	return func(yield func(int) bool) {
		from, to := m.pages()
		for i := range to - from {
			var rows []uint16
			if sort.Descending() {
				rows = m.page(to - 1 - i)
				slices.Reverse(rows)
			} else {
				rows = m.page(from + i)
			}
			for _, row := range rows {
				if !yield(int(row)) {
					return
				}
			}
		}
	}
}

// firstBySeq searches ever longer ranges of seq, since rows are in another order.
func (m *match) firstBySeq(hits []Hit, s *segment.Segment, limit int) []Hit {
	rest := s.Seqs
	if m.seqs != nil {
		rest = segment.Range{Min: max(rest.Min, m.seqs.Min), Max: min(rest.Max, m.seqs.Max)}
	}
	for length := int64(limit); rest.Min <= rest.Max && len(hits) < limit && !m.Missed(); length *= 8 {
		m.seqs = &segment.Range{Min: rest.Min, Max: min(rest.Max, rest.Min+length-1)}
		rest.Min = m.seqs.Max + 1
		for n, end := m.pages(); n < end; n++ {
			for _, row := range m.page(n) {
				_, seq := m.TimeAndSeq(int(row))
				hits = append(hits, Hit{keyset.Key{Seq: seq}, s, int(row)})
			}
		}
	}
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Compare(a.Seq, b.Seq) })
	return m.withIDs(hits[:min(len(hits), limit)])
}

// withIDs completes the keys of some hits.
func (m *match) withIDs(hits []Hit) []Hit {
	for i := range hits {
		hits[i].Key = m.Key(hits[i].Row)
	}
	return hits
}

// mergeHits merges two sorted lists of hits, and keeps the first limit.
func mergeHits(best, found []Hit, sort keyset.Sort, limit int) []Hit {
	i, j := len(best)-1, len(found)-1
	best = append(best, found...)
	for k := len(best) - 1; j >= 0; k-- {
		if i >= 0 && sort.Compare(best[i].Key, found[j].Key) > 0 {
			best[k], i = best[i], i-1
		} else {
			best[k], j = found[j], j-1
		}
	}
	return best[:min(len(best), limit)]
}
