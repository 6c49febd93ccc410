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

// A list that is sorted by a figure, or by drift, cannot be made by walking events in order. It sums up every subject
// instead, and keeps the best-ranked ones after the cursor. That is a ranking, and the following pages are cut from
// it.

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
	drift *drift
}

const rankedBytes = int(unsafe.Sizeof(Ranked{}) + unsafe.Sizeof(drift{}))

// A Ranking is a part of a list. It never changes.
type Ranking struct {
	// Of the whole list, its subjects and the events that follow an erased value.
	Total, Unjudged int64

	order func(a, b Rank) int
	after *Rank // nil if it begins with the list
	items []Ranked
	ends  bool // it reaches the end of the list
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
	unjudged, err := l.besides(int(min(int64(limit), l.InScope.Seqs.Max))*rankedBytes).eachRanked(ctx, s, func(subject Ranked) {
		if r.Total++; after == nil || r.order(subject.Rank, *after) > 0 {
			first.add(subject)
		}
	})
	r.Unjudged, r.ends, r.items = unjudged, !first.full(), first.sorted()
	return r, err
}

// besides returns a copy of l that adds memory to every amount that it reports to Need.
func (l *List) besides(memory int) *List {
	log := *l.Log
	log.Need = func(bytes int) error { return l.need(bytes + memory) }
	return &List{Log: &log, Subjects: l.Subjects, InScope: l.InScope}
}

func (l *List) rankOf(a *insight.Activity) Rank { return Rank{a.Figure(l.SortFigure), a.Last} }

// eachRanked calls yield, one call at a time, with each subject of the list. It returns how many events follow an
// erased value, if the list depends on those.
func (l *List) eachRanked(ctx context.Context, sort keyset.Sort, yield func(Ranked)) (unjudged int64, err error) {
	whole := func(_, _ []byte, a *insight.Activity) { yield(Ranked{Rank: l.rankOf(a)}) }
	switch {
	case !l.Narrows():
		return 0, l.eachActivity(ctx, whole)
	case l.Class == insight.Flows:
		return 0, l.sieve(whole).over(ctx, l.InScope)
	}
	err = inShares(func(s share) error {
		kept, doubts, err := l.keptEntities(ctx, s, sort)
		if err != nil {
			return err
		}
		if unjudged += doubts; l.SortFigure == "" || len(kept) == 0 {
			for _, entity := range kept {
				yield(entity)
			}
			return nil
		}
		return l.besides(len(kept)*keptBytes).eachActivity(ctx, func(typ, id []byte, a *insight.Activity) {
			if entity, ok := kept[entityDigest(typ, id)]; ok {
				entity.Rank = l.rankOf(a)
				yield(entity)
			}
		})
	})
	return unjudged, err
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

// keptBytes is about what each of them takes in a map.
const keptBytes = 128

// keptEntities returns those of a share that pass the list's filters on whole histories.
func (l *List) keptEntities(ctx context.Context, s share, sort keyset.Sort) (kept map[digest]Ranked, unjudged int64, err error) {
	var drifted map[digest]Ranked
	if l.Drifted {
		if drifted, unjudged, err = l.drifted(ctx, s, sort); err != nil || !l.Unrecovered || len(drifted) == 0 {
			return drifted, unjudged, err
		}
	}
	kept = map[digest]Ranked{}
	err = l.besides(len(drifted)*keptBytes).sieve(func(typ, id []byte, _ *insight.Activity) {
		d := entityDigest(typ, id)
		if entity, ok := drifted[d]; ok || !l.Drifted && s.has(d) && len(kept) <= maxKept {
			kept[d] = entity
		}
	}).over(ctx, l.walked())
	if err == nil && len(kept) > maxKept {
		err = errFull
	}
	return kept, unjudged, err
}

// Name looks up the type and id of each ranked subject.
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
	if err == nil && l.Drifted {
		err = l.explain(ctx, listed, ranked)
	}
	return listed, err
}
