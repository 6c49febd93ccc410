package query

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/segment"
	"github.com/auditapi/auditapi/internal/segment/segmenttest"
)

// A model is a log, and the events that it retains as a plain slice.
type model struct {
	*Log
	*rand.Rand
	events []event.Event
	head   int
}

// forModels runs a test on a log of many small segments and two tiers of indexes whose cache holds next to nothing,
// and on one of a few large segments whose cache holds everything.
func forModels(t *testing.T, test func(*testing.T, *model)) {
	for seed, shape := range []struct{ events, perSegment, cache int }{{6000, 130, 20_000}, {12_000, 5000, 1 << 30}} {
		t.Run(fmt.Sprint(shape.perSegment), func(t *testing.T) {
			test(t, newModel(newRand(seed), shape.events, shape.perSegment, shape.cache))
		})
	}
}

func newModel(r *rand.Rand, n, perSegment, cache int) *model {
	disk, all := new(segmenttest.Disk), segmenttest.Events(r, n)
	m := &model{Log: &Log{Loader: disk.Loader(cache)}, Rand: r, head: n}
	rising := segment.Range{Min: 0, Max: 1 << 41}
	for len(all) > 0 {
		some := all[:min(1+r.IntN(perSegment), len(all))]
		all = all[len(some):]
		seqs, purged := segment.Range{Min: some[0].Seq, Max: some[len(some)-1].Seq}, []int{0, 0, 0, 0, 0, 0, 3, 10}[r.IntN(8)]
		some = slices.DeleteFunc(some, func(event.Event) bool { return r.IntN(10) < purged })
		s := disk.Put(some, seqs, rising)
		m.Segments, m.events, rising.Min = append(m.Segments, s), append(m.events, some...), max(rising.Min, s.IDs.Rising.Max)
	}
	for segments := range slices.Chunk(m.Segments[:len(m.Segments)/segment.IndexFanIn*segment.IndexFanIn], segment.IndexFanIn) {
		x, stored, _ := segment.BuildIndex(segmenttest.Key, segments, disk.Read)
		m.Indexes = append(m.Indexes, disk.PutIndex(x, stored))
	}
	if len(m.Indexes) > segment.IndexFanIn {
		var merged []*segment.Index
		_ = segment.MergeIndexes(segmenttest.Key, m.Indexes[:segment.IndexFanIn], disk.Read, func(x *segment.Index, stored segment.Stored) error {
			merged = append(merged, disk.PutIndex(x, stored))
			return nil
		})
		m.Indexes = append(merged, m.Indexes[segment.IndexFanIn:]...)
	}
	return m
}

func (m *model) anyEvent() *event.Event { return &m.events[m.IntN(len(m.events))] }

func (m *model) anySort() keyset.Sort {
	return keyset.Sort(keyset.Sorts[m.IntN(len(keyset.Sorts))])
}

// anyScope returns a selection, and its events in order of seq.
func (m *model) anyScope() (Selection, []event.Event) {
	sc, asOf, params := scope.Scope{From: event.MinTime, To: event.MaxTime}, int64(m.head), url.Values{}
	if m.IntN(2) == 0 {
		a, b := m.anyEvent().Timestamp, m.anyEvent().Timestamp
		sc.From, sc.To = min(a, b), max(a, b)
	}
	if m.IntN(3) == 0 {
		asOf = m.Int64N(asOf + 1)
	}
	if m.IntN(5) == 0 {
		sc.AfterSeq = m.Int64N(asOf + 1)
	}
	for range m.IntN(3) {
		fields := []event.Field{
			event.ActivityType, event.Outcome, event.ParentFlowType, event.TargetCorrelationID, event.EntityID, event.EntityType, event.ActorID, event.Metadata,
		}
		f := fields[m.IntN(len(fields))]
		for range 1 + m.IntN(2)*m.IntN(60) {
			if e := m.anyEvent(); f == event.Metadata && len(e.Labels) > 0 && len(params) < 2 {
				params.Add("metadata."+string(e.Labels[0].Key), string(e.Labels[0].Value))
			} else if len(e.Values[f]) > 0 {
				params.Add(f.Filter(), string(e.Values[f]))
			}
		}
	}
	if m.IntN(3) > 0 {
		params.Set(filter.Parameter, m.anyExpression(2))
	}
	sc.Filter = must(filter.Parse(params))
	sc.Filter.Blind(func(session []byte) []byte { return session })
	return Select(&sc, asOf), m.where(func(e *event.Event) bool {
		return e.Seq <= asOf && sc.Has(e)
	})
}

// anyExpression returns a filter with terms of every kind that the scan tells apart.
func (m *model) anyExpression(depth int) string {
	if depth > 0 && m.IntN(3) > 0 {
		terms := make([]string, 1+m.IntN(9))
		for i := range terms {
			terms[i] = []string{"", "NOT "}[m.IntN(2)] + m.anyExpression(depth-1)
		}
		return "(" + strings.Join(terms[:1+m.IntN(len(terms))], []string{" AND ", " OR ", " OR "}[m.IntN(3)]) + ")"
	}
	e := m.anyEvent()
	end := func(f event.Field) []byte { return e.Values[f][max(len(e.Values[f])-2, 0):] }
	equal := func(path string, value []byte) string {
		if len(value) == 0 {
			return path + " = absent"
		}
		return fmt.Sprintf(`%s = "%s"`, path, value)
	}
	return []string{
		equal("actor.id", e.Values[event.ActorID]), equal("entity.id", e.Values[event.EntityID]),
		equal("correlation_id", e.Values[event.ParentCorrelationID]), fmt.Sprintf(`correlation_id = "*%s"`, end(event.ParentCorrelationID)),
		fmt.Sprintf(`activity_type > "%s"`, e.Values[event.ActivityType]), fmt.Sprintf(`"%s"`, end(event.EntityID)),
		fmt.Sprintf(`seq > %d`, e.Seq), fmt.Sprintf(`timestamp <= "%v"`, e.Timestamp), fmt.Sprintf(`received_at >= "%v"`, e.ReceivedAt),
		fmt.Sprintf(`id = %v`, e.ID), equal("session_id", e.Session), fmt.Sprintf(`metadata:"%d"`, m.IntN(100)),
		fmt.Sprintf(`entity.after_value:"%d"`, m.IntN(10)), "outcome = failure", "entity.type:*", "actor.name:*", "changed()", "metadata.own-400:*",
	}[m.IntN(18)]
}

func (m *model) where(keep func(*event.Event) bool) (events []event.Event) {
	for i := range m.events {
		if keep(&m.events[i]) {
			events = append(events, m.events[i])
		}
	}
	return events
}

func keysOf(events []event.Event, sort keyset.Sort) (keys []keyset.Key) {
	for i := range events {
		keys = append(keys, insight.KeyOf(&events[i]))
	}
	slices.SortFunc(keys, sort.Compare)
	return keys
}

// sums folds some events by subject, one event at a time.
func sums[F any, P folder[F]](class insight.Class, events []event.Event) map[insight.Subject]*F {
	all := map[insight.Subject]*F{}
	for i := range events {
		if s, ok := class.Of(&events[i]); ok {
			if all[s] == nil {
				all[s] = new(F)
			}
			P(all[s]).Add(new(insight.StepOf(&events[i])))
		}
	}
	return all
}

// withLittleMemory makes questions go in shares and passes, and many subjects share a place in a census, for the rest of a test.
func withLittleMemory(t *testing.T) {
	slots, memory, candidates, mask := maxSlots, foldMemory, maxCandidates, censusMask
	maxSlots, foldMemory, maxCandidates, censusMask = 256, 48<<10, 500, 0xfff<<52
	t.Cleanup(func() { maxSlots, foldMemory, maxCandidates, censusMask = slots, memory, candidates, mask })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRand(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 2)) }
