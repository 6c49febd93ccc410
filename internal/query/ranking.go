package query

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"unsafe"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
)

// No walk over events gives the order of a figure. Such a list sums up every subject, and keeps only the first so
// many after the cursor. They are a ranking, from which the following pages are cut.

// A Rank is a subject's place in a list: its figure, and then the key of one of its events.
type Rank struct {
	Figure int64
	keyset.Key
}

func rankOrder(s keyset.Sort) func(a, b Rank) int {
	return func(a, b Rank) int {
		switch {
		case a.Figure == b.Figure:
			return s.Compare(a.Key, b.Key)
		case s.Descending():
			return cmp.Compare(b.Figure, a.Figure)
		}
		return cmp.Compare(a.Figure, b.Figure)
	}
}

// A Ranked is a subject in a ranking. It is known only by the event of its key.
type Ranked struct {
	Rank
}

const rankedBytes = int(unsafe.Sizeof(Ranked{}))

// A Ranking is a part of a list. It never changes.
type Ranking struct {
	Total int64 // of the whole list

	order func(a, b Rank) int
	after *Rank // nil if it begins with the list
	items []Ranked
	ends  bool // with the list
}

// MaxRanking is the most subjects that a ranking should have.
const MaxRanking = 1 << 18

// Memory returns about as many bytes as r takes.
func (r *Ranking) Memory() int { return 256 + cap(r.items)*rankedBytes }

// After returns the next limit subjects after a rank, or all that the list has left. It reports false if r lacks them.
func (r *Ranking) After(after *Rank, limit int) ([]Ranked, bool) {
	if r.after != nil && (after == nil || r.order(*after, *r.after) < 0) {
		return nil, false
	}
	rest := r.items[sort.Search(len(r.items), func(i int) bool { return after == nil || r.order(r.items[i].Rank, *after) > 0 }):]
	return rest[:min(len(rest), limit)], len(rest) >= limit || r.ends
}

// Rank returns a ranking of the first subjects after a rank, up to a limit of at least 1.
func (l *List) Rank(ctx context.Context, s keyset.Sort, after *Rank, limit int) (*Ranking, error) {
	r := &Ranking{order: rankOrder(s), after: after}
	first := lowest[Ranked]{limit: limit, compare: func(a, b Ranked) int { return r.order(a.Rank, b.Rank) }}
	inner := *l
	inner.Log = l.besides(int(min(int64(limit), l.InScope.Seqs.Max)) * rankedBytes)
	err := inner.eachRanked(ctx, func(subject Ranked) {
		if r.Total++; after == nil || r.order(subject.Rank, *after) > 0 {
			first.add(subject)
		}
	})
	r.ends, r.items = !first.full(), first.sorted()
	return r, err
}

// besides returns a log whose questions need so many more bytes than they say.
func (l *Log) besides(memory int) *Log {
	inner := *l
	inner.Need = func(bytes int) error { return l.need(bytes + memory) }
	return &inner
}

func (l *List) rankOf(a *insight.Activity) Rank { return Rank{a.Figure(l.SortFigure), a.Last} }

// eachRanked calls yield, one call at a time, with each subject of the list.
func (l *List) eachRanked(ctx context.Context, yield func(Ranked)) error {
	switch {
	case !l.Narrows():
		return l.eachActivity(ctx, func(_, _ []byte, a *insight.Activity) { yield(Ranked{Rank: l.rankOf(a)}) })
	case l.Class == insight.Flows:
		return l.sieve(func(_, _ []byte, a *insight.Activity) { yield(Ranked{Rank: l.rankOf(a)}) }).over(ctx, l.InScope)
	}
	return inShares(func(s share) error {
		kept, err := l.keptEntities(ctx, s)
		if err != nil || len(kept) == 0 {
			return err
		}
		return l.eachActivity(ctx, func(typ, id []byte, a *insight.Activity) {
			if entity, ok := kept[digestOf(id).with(digestOf(typ))]; ok {
				entity.Rank = l.rankOf(a)
				yield(entity)
			}
		})
	})
}

// eachActivity calls yield, one call at a time, with each subject in scope and the events that its figures cover.
func (l *List) eachActivity(ctx context.Context, yield func(typ, id []byte, a *insight.Activity)) error {
	covered := l.InScope
	if l.Class == insight.Flows {
		covered = l.snapshot()
	}
	return (&fold[insight.Activity, *insight.Activity]{
		Log: l.Log, class: l.Class, history: []Selection{covered},
		done: func(typ, id []byte, a *insight.Activity) error {
			yield(typ, id, a)
			return nil
		},
	}).over(ctx, l.walked())
}

// maxKept bounds the entities of a share that pass a list's filters on whole histories. It is a variable for tests.
var maxKept = 1 << 18

// keptEntities returns those of a share that pass the list's filters on whole histories.
func (l *List) keptEntities(ctx context.Context, s share) (map[digest]Ranked, error) {
	kept := map[digest]Ranked{}
	err := l.sieve(func(typ, id []byte, _ *insight.Activity) {
		if d := digestOf(id).with(digestOf(typ)); s.has(d) && len(kept) <= maxKept {
			kept[d] = Ranked{}
		}
	}).over(ctx, l.walked())
	if err == nil && len(kept) > maxKept {
		err = errFull
	}
	return kept, err
}

// Name says which subjects some of a ranking are.
func (l *List) Name(ctx context.Context, ranked []Ranked) ([]Listed, error) {
	seqs := make([]int64, len(ranked))
	for i := range ranked {
		seqs[i] = ranked[i].Seq
	}
	listed := slices.Grow([]Listed(nil), len(ranked))
	err := l.readSeqs(ctx, seqs, l.Class.Fields(), func(e *event.Event) error {
		subject, _ := l.Class.Of(e)
		listed = append(listed, Listed{Subject: subject, Key: insight.KeyOf(e), Figure: ranked[len(listed)].Figure})
		return nil
	})
	return listed, err
}
