package store

import (
	"context"
	"slices"
	"sync"

	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/query"
)

// rankingsMemory bounds the rankings that a store keeps.
const rankingsMemory = 32 << 20

// rankings caches the latest ranking of each recent walk that has gone past its first page. It is only a cache: a
// walk whose ranking was evicted, or is on another server, computes it again.
type rankings struct {
	mu   sync.Mutex
	kept []keptRanking // the one that was used last is last
}

type keptRanking struct {
	walk walkID
	*query.Ranking
}

// A walkID is what all the cursors of a walk have in common.
type walkID struct {
	log    LogID
	cursor keyset.Cursor
}

// take removes the ranking of a walk and returns it, or nil. The caller holds the lock.
func (r *rankings) take(walk walkID) *query.Ranking {
	i := slices.IndexFunc(r.kept, func(k keptRanking) bool { return k.walk == walk })
	if i < 0 {
		return nil
	}
	ranking := r.kept[i].Ranking
	r.kept = slices.Delete(r.kept, i, i+1)
	return ranking
}

func (r *rankings) get(walk walkID) *query.Ranking {
	r.mu.Lock()
	defer r.mu.Unlock()
	ranking := r.take(walk)
	if ranking != nil {
		r.kept = append(r.kept, keptRanking{walk, ranking})
	}
	return ranking
}

func (r *rankings) put(walk walkID, ranking *query.Ranking) {
	const maxWalks = 256
	r.mu.Lock()
	defer r.mu.Unlock()
	r.take(walk)
	r.kept = append(r.kept, keptRanking{walk, ranking})
	first := len(r.kept) - 1
	for memory := ranking.Memory(); first > 0 && len(r.kept)-first < maxWalks; first-- {
		if memory += r.kept[first-1].Memory(); memory > rankingsMemory {
			break
		}
	}
	r.kept = slices.Delete(r.kept, 0, first)
}

// rank returns the subjects of a query's page and one more, and the ranking that they are from.
func (l Log) rank(ctx context.Context, list *query.List, q *PageQuery) ([]query.Ranked, *query.Ranking, error) {
	walk, size := walkID{log: l.id}, q.Limit+1
	var after *query.Rank
	if q.Cursor != nil {
		if walk.cursor, size = q.Cursor.AtStart(), query.MaxRanking; q.After != nil {
			after = &query.Rank{Figure: q.Cursor.Figure, Key: *q.After}
		}
		if ranking := l.store.rankings.get(walk); ranking != nil {
			if ranked, ok := ranking.After(after, q.Limit+1); ok {
				return ranked, ranking, nil
			}
		}
	}
	ranking, err := list.Rank(ctx, q.Sort, after, size)
	if err != nil {
		return nil, nil, err
	}
	if q.Cursor != nil {
		l.store.rankings.put(walk, ranking)
	}
	ranked, _ := ranking.After(after, q.Limit+1)
	return ranked, ranking, nil
}

// rankedSubjects is [Log.Subjects] for a list that needs a ranking.
func (l Log) rankedSubjects(ctx context.Context, list *query.List, q *PageQuery) (listed []query.Listed, found Page, err error) {
	ranked, ranking, err := l.rank(ctx, list, q)
	if err != nil {
		return nil, Page{}, err
	}
	listed, err = list.Name(ctx, ranked[:min(len(ranked), q.Limit)])
	return listed, Page{Total: ranking.Total, More: len(ranked) > q.Limit, Unjudged: ranking.Unjudged}, err
}
