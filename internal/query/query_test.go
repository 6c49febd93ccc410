package query

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/segment"
)

func TestCountsAndPagesEqualTheModel(t *testing.T) {
	forModels(t, func(t *testing.T, m *model) {
		for range 80 {
			sel, events := m.anyScope()
			if n := must(m.Count(t.Context(), sel)); n != int64(len(events)) {
				t.Fatalf("%+v: counted %d, want %d", sel, n, len(events))
			}
			sort, limit := m.anySort(), 1+m.IntN(300)
			want := keysOf(events, sort)
			if len(want) > 0 && m.IntN(2) == 0 {
				skip := m.IntN(len(want))
				sel, want = sel.After(sort, &want[skip]), want[skip+1:]
			}
			var got []keyset.Key
			err := m.Read(t.Context(), must(m.First(t.Context(), sel, sort, limit)), event.Keys, func(e *event.Event) error {
				got = append(got, insight.KeyOf(e))
				return nil
			})
			if want = want[:min(limit, len(want))]; err != nil || !slices.Equal(got, want) {
				t.Fatalf("%+v by %s: got %d keys that are not the %d of the model: %v", sel, sort, len(got), len(want), err)
			}
		}
	})
}

func TestEveryIDIsFoundAndNoOther(t *testing.T) {
	forModels(t, func(t *testing.T, m *model) {
		var ids []uuid.UUID
		for i := range m.events {
			absent := m.events[i].ID
			absent[12]++
			ids = append(ids, m.events[i].ID, absent)
		}
		hits := must(m.Find(t.Context(), ids))
		for i, h := range hits {
			if (h.Segment == nil) != (i%2 == 1) {
				t.Fatalf("id %d, %v, is in %v", i, ids[i], h.Segment)
			}
		}
		next := 0
		err := m.Read(t.Context(), slices.DeleteFunc(hits, func(h Hit) bool { return h.Segment == nil }), event.Keys, func(e *event.Event) error {
			if next++; e.Seq != m.events[next-1].Seq {
				return fmt.Errorf("%v has seq %d, and not %d", m.events[next-1].ID, m.events[next-1].Seq, e.Seq)
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	})
}

func TestIndexesSpareALookupMostSegmentsAndAreNotNeeded(t *testing.T) {
	m := newModel(newRand(5), 6000, 130, 1<<30)
	e := m.where(func(e *event.Event) bool { return len(e.Values[event.ParentCorrelationID]) > 0 })[500]
	sel := Everything.Where(filter.In(event.ParentCorrelationID.Set(), string(e.Values[event.ParentCorrelationID])))
	want := must(m.Count(t.Context(), sel))
	if targets := must(m.plan(t.Context(), sel)); want == 0 || len(targets) > 2*segment.IndexFanIn {
		t.Errorf("its %d events are sought in %d of %d segments", want, len(targets), len(m.Segments))
	}
	for all, i := m.Indexes, 0; i < len(all); i++ {
		m.Indexes = slices.Delete(slices.Clone(all), i, i+1)
		if got := must(m.Count(t.Context(), sel)); got != want {
			t.Errorf("without index %d it has %d events, and not %d", i, got, want)
		}
	}
}

func TestListsOfSubjectsEqualTheModel(t *testing.T) {
	withLittleMemory(t)
	forModels(t, func(t *testing.T, m *model) {
		for range 30 {
			sel, events := m.anyScope()
			list := &List{Log: m.Log, InScope: sel, Subjects: scope.Subjects{Class: insight.Class(m.IntN(2)), FlowFilter: insight.FlowFilter{IdleSince: event.MaxTime}}}
			snapshot := m.where(func(e *event.Event) bool { return e.Seq <= sel.Seqs.Max })
			figures, keeps := sums[insight.Flow](list.Class, events), func(insight.Subject) bool { return true }
			if list.Class == insight.Flows {
				figures = sums[insight.Flow](list.Class, snapshot)
			}
			if narrow := m.IntN(2) == 0; narrow && list.Class == insight.Flows {
				list.FlowFilter = []insight.FlowFilter{
					{Statuses: []insight.Text{insight.Failed}}, {Statuses: []insight.Text{insight.Unfinished}},
					{Types: []insight.Text{"type-1"}}, {LastSteps: []insight.Text{"step-4"}},
				}[m.IntN(4)]
				list.FlowFilter.IdleSince = event.MaxTime
				keeps = func(s insight.Subject) bool { return list.FlowFilter.Keeps(figures[s]) }
			} else if list.Unrecovered = narrow; narrow {
				events = slices.DeleteFunc(events, func(e event.Event) bool { return string(e.Values[event.Outcome]) != "failure" })
				recoveries := sums[insight.Recovery](list.Class, append(slices.DeleteFunc(snapshot, func(e event.Event) bool {
					return string(e.Values[event.Outcome]) != "success" || e.Timestamp < sel.from.at
				}), events...))
				keeps = func(s insight.Subject) bool { return recoveries[s].Pending() }
			}
			sort := m.anySort()
			slices.SortFunc(events, func(a, b event.Event) int { return sort.Compare(insight.KeyOf(&a), insight.KeyOf(&b)) })
			var want []string
			seen := map[insight.Subject]bool{}
			for i := range events {
				if s, ok := list.Class.Of(&events[i]); ok && !seen[s] && keeps(s) {
					seen[s], want = true, append(want, describe(list.Class, &Listed{Subject: s, Key: insight.KeyOf(&events[i]), Figures: *figures[s]}))
				}
			}
			total, got := must(list.Count(t.Context())), firstPages(t.Context(), list, sort)
			if total != int64(len(want)) || !slices.Equal(got, want[:min(len(want), 3*pageSize)]) {
				t.Fatalf("%+v of %+v by %s: got %d, %v; want %d, %v", list.Subjects, sel, sort, total, got, len(want), want)
			}
		}
	})
}

const pageSize = 9

func firstPages(ctx context.Context, list *List, sort keyset.Sort) (items []string) {
	var after *keyset.Key
	for range 3 {
		page := must(list.Next(ctx, sort, after, pageSize, -1))
		page = page[:min(len(page), pageSize)]
		must(0, list.Describe(ctx, page))
		for i := range page {
			items, after = append(items, describe(list.Class, &page[i])), &page[i].Key
		}
	}
	return items
}

func describe(class insight.Class, l *Listed) string {
	f := &l.Figures
	if class == insight.Entities {
		return fmt.Sprint(l.Subject, l.Key, f.Activity)
	}
	return fmt.Sprint(l.Subject, l.Key, f.Events, f.Duration(), f.Type, f.LastStep(), f.FailedSteps(), f.Status(nil))
}

func TestFlowStatsAndLatestEventsEqualTheModel(t *testing.T) {
	withLittleMemory(t)
	forModels(t, func(t *testing.T, m *model) {
		for range 12 {
			sel, events := m.anyScope()
			got, want := insight.FlowStats{IdleSince: m.anyEvent().Timestamp}, insight.FlowStats{}
			want.IdleSince = got.IdleSince
			histories := sums[insight.History](insight.Flows, m.where(func(e *event.Event) bool { return e.Seq <= sel.Seqs.Max }))
			var groupBy *filter.Path
			if got.Grouped = m.IntN(2) == 0; got.Grouped {
				groupBy, want.Grouped = new(must(filter.ParsePath("target_flow.type"))), true
				for i := range events {
					if flow, ok := insight.Flows.Of(&events[i]); ok && len(events[i].Values[event.TargetFlowType]) > 0 {
						histories[flow].AddGroup(insight.KeyOf(&events[i]), insight.Text(events[i].Values[event.TargetFlowType]))
					}
				}
			}
			for flow := range sums[insight.Activity](insight.Flows, events) {
				must(0, want.Add(histories[flow]))
			}
			must(0, m.SumFlows(t.Context(), sel, groupBy, &got))
			spell := func(s *insight.FlowStats) string {
				types, total := s.Finish()
				return fmt.Sprint(total, string(must(json.Marshal(types))))
			}
			if got, want := spell(&got), spell(&want); got != want {
				t.Fatalf("%+v:\ngot  %s\nwant %s", sel, got, want)
			}
			latest := sums[insight.Latest](insight.Entities, events)
			entities := slices.Collect(maps.Keys(latest))
			entities = entities[:min(len(entities), 40)]
			for i, found := range must(m.Latest(t.Context(), entities, sel)) {
				if found != *latest[entities[i]] {
					t.Fatalf("%+v: the latest of %v is %v, and not %v", sel, entities[i], found, latest[entities[i]])
				}
			}
		}
	})
}
