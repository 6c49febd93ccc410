package query

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/scope"
)

func pick[T any](m *model, choices ...T) T { return choices[m.IntN(len(choices))] }

func (m *model) anyBreakdown() (b scope.Breakdown) {
	b.Zone, b.Interval = time.FixedZone("", 5400), pick(m, insight.NoInterval, insight.NoInterval, insight.Hour, insight.Week, insight.HourOfDay)
	b.Rank = pick(m, insight.ByCount, insight.ByFailures, insight.ByFailureRate)
	for range m.IntN(4) {
		b.GroupBy = append(b.GroupBy, must(filter.ParsePath(pick(m,
			"actor_id", "flow_type", "outcome", "metadata.own-400", "correlation_id", "activity_sequence", "actor.name", "context.n", "received_at"))))
	}
	if len(b.GroupBy) > 1 || b.GroupBy != nil && m.IntN(2) == 0 {
		b.Top = 1 + m.IntN(5)
	}
	for range m.IntN(3) {
		b.Measures = append(b.Measures, must(insight.ParseMeasure(fmt.Sprintf("%s(%s)",
			pick(m, "distinct", "distinct", "sum", "min", "max", "p50", "p99"), pick(m, "context.n", "entity.after_value.secret", "seq", "entity.id")))))
	}
	return b
}

// valueAt reads a path from one event.
func valueAt(e *event.Event, path filter.Path, sel Selection) (value string) {
	sought := sel.Filter.Sought(path.Fields())
	for _, place := range slices.Backward(path.Places) {
		if v := place.Group(place.Stored(e, nil)); v != nil && (value == "" || sought == nil || sought(v) || !sought([]byte(value))) {
			value = string(v)
		}
	}
	return value
}

// measureOf computes a function by sorting all the values.
func measureOf(function string, values []string) (m insight.Measured) {
	var numbers []*big.Int
	sum, distinct := new(big.Int), map[string]bool{}
	for _, value := range values {
		if n, ok := new(big.Int).SetString(value, 10); ok {
			numbers, sum = append(numbers, n), sum.Add(sum, n)
		}
		distinct[value] = true
	}
	if delete(distinct, ""); function == insight.Distinct {
		return insight.Measured{Distinct: int64(len(distinct)), Unmeasured: int64(len(values) - len(slices.DeleteFunc(values, func(v string) bool { return v == "" })))}
	}
	slices.SortFunc(numbers, (*big.Int).Cmp)
	m = insight.Measured{Number: "null", Unmeasured: int64(len(values) - len(numbers))}
	if function == "sum" {
		m.Number = sum.String()
	} else if percent := map[string]int{"min": 0, "p50": 50, "p99": 99, "max": 100}[function]; len(numbers) > 0 {
		m.Number = numbers[max((percent*len(numbers)+99)/100-1, 0)].String()
	}
	return m
}

func TestSeriesEqualTheModel(t *testing.T) {
	withLittleMemory(t)
	maxSlots = 4096
	forModels(t, func(t *testing.T, m *model) {
		for range 60 {
			sel, events := m.anyScope()
			b := m.anyBreakdown()
			groups, outcomes := make([][]byte, len(events)), map[insight.Text]*insight.Outcomes{}
			for i := range events {
				var values []string
				for _, path := range b.GroupBy {
					values = append(values, valueAt(&events[i], path, sel))
				}
				groups[i] = []byte(strings.Join(values, filter.Separator))
				o := cmp.Or(outcomes[insight.Text(groups[i])], new(insight.Outcomes))
				o.Add(event.OutcomeIndex(events[i].Values[event.Outcome]), 1)
				outcomes[insight.Text(groups[i])] = o
			}
			want, members := insight.NewSeries(b.Calendar), map[int][]*event.Event{}
			if b.Top > 0 {
				ranked := slices.SortedFunc(maps.Keys(outcomes), func(g, h insight.Text) int {
					return cmp.Or(b.Rank.Compare(outcomes[g], outcomes[h]), cmp.Compare(g, h))
				})
				for _, group := range ranked[:min(b.Top, len(ranked))] {
					want.Keep(group)
				}
			}
			for i := range events {
				_ = want.Add(events[i].Timestamp, groups[i], event.OutcomeIndex(events[i].Values[event.Outcome]), 1)
				n := want.Find(events[i].Timestamp, groups[i])
				members[n] = append(members[n], &events[i])
			}
			for n, bucket := range want.All() {
				for _, measure := range b.Measures {
					var values []string
					for _, e := range members[n] {
						values = append(values, valueAt(e, measure.Path, Everything))
					}
					bucket.Measures = append(bucket.Measures, measureOf(measure.Function, values))
				}
			}
			same := slices.EqualFunc(must(m.Series(t.Context(), sel, b)), want.Buckets(b.Rank), func(got, want *insight.Bucket) bool {
				return got.Group == want.Group && got.Rest == want.Rest && got.Outcomes == want.Outcomes && got.Slot == want.Slot &&
					(b.Interval == insight.NoInterval || got.Start == want.Start) && slices.Equal(got.Measures, want.Measures)
			})
			if !same {
				t.Fatalf("%+v by %+v differs from the model", sel, b)
			}
		}
	})
}
