package query

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sort"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/batchget"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/segment"
)

// A target is a segment that may have events of a selection.
type target struct {
	*segment.Segment
	values [][]string // by condition, those that it may have; nil for all
}

// plan returns the targets of a selection, in order of seq.
func (l *Log) plan(ctx context.Context, sel Selection) ([]target, error) {
	from, to := Overlapping(l.Segments, sel.Seqs)
	targets, times := make([]target, 0, to-from), sel.Times()
	for _, s := range l.Segments[from:to] {
		if s.Times.Meets(times) {
			targets = append(targets, target{Segment: s})
		}
	}
	// Parameters are sorted by name, which tends to put the most selective, such as entity_id, after the others.
	conditions := sel.Filter.Conditions()
	for i, x := range slices.Backward(conditions) {
		var err error
		switch terms := x.Alternatives(); {
		case len(targets) <= 2:
			return targets, nil
		case x.Op == filter.Range:
			targets = slices.DeleteFunc(targets, func(t target) bool { return !rangeOf(x).Meets(boundsOf(t.Segment, x)) })
		case !slices.ContainsFunc(terms, func(term *filter.Expr) bool { return term.ID == nil }):
			targets, err = l.pruneByID(ctx, targets, terms)
		case len(l.Indexes) > 0 && !slices.ContainsFunc(terms, func(term *filter.Expr) bool { return !isIndexed(term) }):
			targets, err = l.prune(ctx, targets, conditions, i)
		}
		if err != nil {
			return nil, err
		}
	}
	return targets, nil
}

// isIndexed leaves out sessions, which are in no index, and outcomes, which are in every segment.
func isIndexed(x *filter.Expr) bool {
	return x.Values != nil && x.Source.Fields&(event.Restricted|event.Outcome.Set()) == 0 && namesOf(x.Source)[0].Hashed()
}

func (l *Log) pruneByID(ctx context.Context, targets []target, terms []*filter.Expr) ([]target, error) {
	ids := make([]uuid.UUID, len(terms))
	for i, term := range terms {
		ids[i] = *term.ID
	}
	hits, err := l.Find(ctx, batchget.Distinct(ids))
	return slices.DeleteFunc(targets, func(t target) bool {
		return !slices.ContainsFunc(hits, func(h Hit) bool { return h.Segment == t.Segment })
	}), err
}

// prune leaves out the targets in which, by the indexes, no value of the nth condition occurs.
func (l *Log) prune(ctx context.Context, targets []target, conditions []*filter.Expr, n int) ([]target, error) {
	x := conditions[n]
	var probes []probe
	for _, term := range x.Alternatives() {
		for _, name := range namesOf(term.Source) {
			for i, value := range term.Values {
				probes = append(probes, probe{segment.HashOf(name, []byte(value)), i})
			}
		}
	}
	seqs := targets[0].Seqs.Join(targets[len(targets)-1].Seqs)
	found, covered, err := l.lookUp(ctx, probes, func(x *segment.Index, _ int) bool { return x.Seqs.Meets(seqs) })
	kept := targets[:0]
	for _, t := range targets {
		for len(found) > 0 && found[0].segment.Seqs.Min < t.Seqs.Min {
			found = found[1:]
		}
		if t.Seqs.Max <= covered && (len(found) == 0 || found[0].segment != t.Segment) {
			continue
		}
		for ; x.Values != nil && t.Seqs.Max <= covered && len(found) > 0 && found[0].segment == t.Segment; found = found[1:] {
			if t.values == nil {
				t.values = make([][]string, len(conditions))
			}
			t.values[n] = append(t.values[n], x.Values[found[0].item])
		}
		kept = append(kept, t)
	}
	return kept, err
}

// A probe is the hash of the caller's nth item.
type probe struct {
	hash segment.Hash
	item int
}

// A candidate is a segment that may have an item.
type candidate struct {
	segment *segment.Segment
	item    int
}

func sortCandidates(found []candidate) []candidate {
	slices.SortFunc(found, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.segment.Seqs.Min, b.segment.Seqs.Min), a.item-b.item)
	})
	return slices.Compact(found)
}

// maxCandidates is the number beyond which a lookup does without the indexes. It is a variable for tests.
var maxCandidates = 1 << 20

// lookUp asks each index for which mayHave is true where an item may be. It returns the candidates in order of seq,
// and the seq up to which they are complete. Every segment that no index covers below that seq is a candidate.
func (l *Log) lookUp(ctx context.Context, probes []probe, mayHave func(x *segment.Index, item int) bool) (found []candidate, covered int64, err error) {
	if len(probes) == 0 {
		return nil, 0, nil
	}
	slices.SortFunc(probes, func(a, b probe) int { return cmp.Compare(a.hash, b.hash) })
	type task struct {
		index  *segment.Index
		probes []probe
	}
	var tasks []task
	suspect := func(seqs segment.Range, item int) {
		from, to := Overlapping(l.Segments, seqs)
		for _, s := range l.Segments[from:to] {
			if s.Rows > 0 {
				found = append(found, candidate{s, item})
			}
		}
	}
	reach := make([]int64, len(probes))
	for _, x := range l.Indexes {
		first, last := x.Hashes()
		from := sort.Search(len(probes), func(i int) bool { return probes[i].hash >= first })
		to := sort.Search(len(probes), func(i int) bool { return probes[i].hash > last })
		asked := false
		for i := from; i < to; i++ {
			if reach[i]+1 < x.Seqs.Min {
				suspect(segment.Range{Min: reach[i] + 1, Max: x.Seqs.Min - 1}, probes[i].item)
			}
			reach[i], asked = max(reach[i], x.Seqs.Max), asked || mayHave(x, probes[i].item)
		}
		if asked {
			tasks = append(tasks, task{x, probes[from:to]})
		}
	}
	next := counter(len(tasks))
	err = l.Loader.Each(ctx, next, func(n int, r *segment.Reader) error {
		before, x := len(found), tasks[n].index
		for _, p := range tasks[n].probes {
			if mayHave(x, p.item) {
				r.Probe(x, p.hash, func(zone segment.Range) { suspect(zone, p.item) })
			}
		}
		if r.Missed() {
			found = found[:before]
		} else if len(found) > maxCandidates {
			return errFull
		}
		return nil
	})
	if errors.Is(err, errFull) {
		return nil, 0, nil
	}
	return sortCandidates(found), slices.Min(reach), err
}

// EmptyBetween reports whether the log retains no event after one seq and up to another.
func (l *Log) EmptyBetween(after, through int64) bool {
	from, to := Overlapping(l.Segments, segment.Range{Min: after + 1, Max: through})
	return !slices.ContainsFunc(l.Segments[from:to], func(s *segment.Segment) bool { return s.Rows > 0 })
}

// counter returns a function that gives the numbers below n in turn.
func counter(n int) func() (int, bool) {
	next := 0
	return func() (int, bool) {
		next++
		return next - 1, next <= n
	}
}
