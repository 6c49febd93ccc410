package query

import (
	"maps"
	"slices"
	"testing"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/scope"
)

func setFor[T any](t *testing.T, variable *T, value T) {
	old := *variable
	*variable = value
	t.Cleanup(func() { *variable = old })
}

// walkRankings returns all of a list, a page at a time, from rankings of some size.
func walkRankings(t *testing.T, list *List, sort keyset.Sort, size int) (all []Listed) {
	limit, ranking := 1+size/3, must(list.Rank(t.Context(), sort, nil, size))
	for after := (*Rank)(nil); ; {
		page, ok := ranking.After(after, limit)
		if !ok {
			ranking = must(list.Rank(t.Context(), sort, after, size))
			continue
		}
		if all = append(all, must(list.Name(t.Context(), page))...); len(page) < limit {
			break
		}
		after = &page[limit-1].Rank
	}
	if ranking.Total != int64(len(all)) {
		t.Errorf("the total is %d, and the walk has %d", ranking.Total, len(all))
	}
	return all
}

func TestRankingsMakeUpTheListOfTheModel(t *testing.T) {
	withLittleMemory(t)
	setFor(t, &maxKept, 40)
	forModels(t, func(t *testing.T, m *model) {
		for range 8 {
			sel, events := m.anyScope()
			class := insight.Class(m.IntN(2))
			list := &List{Log: m.Log, InScope: sel, Subjects: scope.Subjects{Class: class, FlowFilter: insight.FlowFilter{IdleSince: event.MaxTime}}}
			figures := sums[insight.Activity](class, events)
			if list.Unrecovered = class == insight.Entities && m.IntN(2) == 0; list.Unrecovered {
				kept := subjectsOf(must(list.Next(t.Context(), keyset.BySeq, nil, len(m.events), -1)))
				maps.DeleteFunc(figures, func(s insight.Subject, _ *insight.Activity) bool { return !slices.Contains(kept, s) })
			} else if class == insight.Flows {
				whole := sums[insight.Activity](class, m.where(func(e *event.Event) bool { return e.Seq <= sel.Seqs.Max }))
				for s := range figures {
					figures[s] = whole[s]
				}
			}
			var sort keyset.Sort
			list.SortFigure, sort = keyset.ByFigure([]string{"", "-"}[m.IntN(2)] + class.SortFigures()[m.IntN(4)])
			want := slices.SortedFunc(maps.Keys(figures), func(a, b insight.Subject) int {
				return rankOrder(sort)(list.rankOf(figures[a]), list.rankOf(figures[b]))
			})
			if got := subjectsOf(walkRankings(t, list, sort, 2+len(want)/2)); !slices.Equal(got, want) {
				t.Fatalf("%+v by %s %s: got %d subjects, want %d, or another order", sel, list.SortFigure, sort, len(got), len(want))
			}
		}
	})
}
