package e2e

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"testing"
	"time"
)

// overList is [over] for the entities or the flows.
func overList(resource, query string) *walk {
	w := over(query)
	w.resource = resource
	return w
}

// busy returns events of n entities and n flows, a few of them with very many.
func (g generator) busy(events, n int) []event {
	all := g.events(events)
	for _, e := range all {
		for _, path := range []string{"entity.id", "parent_flow.correlation_id"} {
			if e[path] != "" {
				e[path] = "n-" + strconv.Itoa(g.IntN(1+g.IntN(n)))
			}
		}
	}
	return all
}

// wideScope is a scope that often has no filter, or one on the outcome alone.
func (g generator) wideScope(log model) url.Values {
	if g.oneIn(2) {
		return g.scope(log)
	}
	return g.narrow(over(pick(g, "", "", "outcome=failure", "outcome=success&outcome=pending")).query, log)
}

// subjectWalk returns a random walk of entities or flows.
func (g generator) subjectWalk(log model) *walk {
	w := &walk{resource: pick(g, "entities", "flows"), query: g.wideScope(log)}
	extras := []string{"fields=all", "fields=id,event_count", "unrecovered=true", "include_total=false"}
	if w.resource == "flows" {
		extras = []string{
			"fields=outcome,status", "final_step=red&final_step=green", "flow_status=" + pick(g, "failed", "completed", "unfinished"),
			"idle_since=" + stamp(g.time()), pick(g, "type=red", "has_type=false", "has_type=true", "last_step=Red&last_step=green"), "include_total=false",
		}
	}
	for _, extra := range extras {
		if g.oneIn(4) {
			for name, values := range over(extra).query {
				w.query[name] = values
			}
		}
	}
	return w
}

func (m model) checkSubjects(t *testing.T, w *walk) int {
	t.Helper()
	want := m.entities(w.query, w.first.AsOf)
	if w.resource == "flows" {
		want = m.flows(w.query, w.first.AsOf)
	}
	sameEvents(t, w.String(), w.items, want)
	return len(want)
}

func TestSubjectsMatchTheModel(t *testing.T) {
	f := start(t)
	found := 0
	for round := range 3 {
		if f.addInPieces(f.busy(700, 250)...); round == 1 {
			f.awaitMerges()
		}
		for range 50 {
			found += f.log.checkSubjects(t, f.wander(f.subjectWalk(f.log)))
		}
	}
	if found < 3000 {
		t.Errorf("the walks had only %d items to compare", found)
	}
}

func TestInsightsUnderLateWrites(t *testing.T) {
	f := start(t)
	f.addInPieces(f.busy(1200, 200)...)
	writers := startLoad(t, f.caller, f.caller)
	var checks []func()
	for range 30 {
		w := f.step(f.subjectWalk(f.log), 3)
		counts, flows := f.eventStats(f.statsQuery(f.log)), f.flowStats(summaryOf(f.wideScope(f.log)))
		writers.awaitMore(3)
		f.wander(w)
		checks = append(checks, func() { f.log.checkSubjects(t, w); counts.check(t, f.log); flows.check(t, f.log) })
	}
	f.absorb(writers.stop())
	for _, check := range checks {
		check()
	}
}

func TestSubjectsWithLongValues(t *testing.T) {
	f := start(t)
	events := f.busy(900, 40)
	for _, e := range events {
		if f.oneIn(2) {
			e["parent_flow.group"] = fmt.Sprintf("%02000d", 0)
		}
	}
	f.addInPieces(events...)
	for range 40 {
		f.log.checkSubjects(t, f.wander(f.subjectWalk(f.log)))
		f.eventStats(f.statsQuery(f.log)).check(t, f.log)
	}
	f.checkLatest(time.Time{}, len(f.log))
}

func TestALostOrReturningEventEndsAWalkOfEntities(t *testing.T) {
	f := startManual(t)
	events := times(30, func(i int) event { return f.plain(event{"entity.id": strconv.Itoa(i), "timestamp": stamp(month(0))}) })
	events[19] = events[19].with(vanishing)
	f.add(events...)
	o, w := f.owner(), f.step(overList("entities", "sort=seq"), 5)
	o.keep("whole")
	f.vanish()
	f.expectingFaults().refused(w.next(maxLimit), "incomplete_read", "29")

	w = f.step(overList("entities", "sort=seq"), 5)
	o.run(bringing("whole", 1, 30))
	f.serve()
	f.expectingFaults().refused(w.next(maxLimit), "incomplete_read", "30")
}

func TestStandardFieldsAreTheDefault(t *testing.T) {
	f := start(t)
	f.add(f.busy(100, 20)...)
	for _, resource := range []string{"entities", "flows"} {
		sameEvents(t, resource, f.finish(overList(resource, "fields=standard")).items, f.finish(overList(resource, "")).items)
	}
}

func TestIdleSinceIsFixedByTheFirstPage(t *testing.T) {
	f := start(t)
	now := time.Now()
	f.add(times(3, func(i int) event {
		at := []time.Time{now.Add(-time.Hour), now.Add(-time.Minute), now.Add(time.Hour)}[i]
		return f.plain(event{"parent_flow.correlation_id": strconv.Itoa(i), "timestamp": stamp(at)})
	})...)
	w := f.step(overList("flows", "idle_since=-0s&sort=timestamp"), 1)
	for _, other := range []string{"idle_since=-1s", "idle_since=-0s&flow_status=completed", "idle_since=-0s&final_step=a", ""} {
		f.refused(get("/v1/flows?sort=timestamp&"+other+"&cursor="+*w.last.NextCursor), "invalid_cursor", "another scope")
	}
	f.refused(get("/v1/entities?sort=timestamp&cursor="+*w.last.NextCursor), "invalid_cursor", "another scope")
	if f.finish(w); len(w.items) != 2 {
		t.Errorf("%v has %v", w, w.items)
	}
}

func TestPendingHidesNoResult(t *testing.T) {
	f := start(t)
	for i, c := range []struct {
		steps   [][3]string // activity_sequence, activity_type and outcome, oldest first
		outcome string
	}{
		{[][3]string{{"2", "B", "failure"}, {"2", "B", "pending"}, {"1", "A", "success"}}, "failure"},
		{[][3]string{{"2", "B", "failure"}, {"2", "B", "success"}, {"2", "B", "pending"}}, "success"},
		{[][3]string{{"1", "B", "failure"}, {"2", "B", "pending"}}, "pending"},
		{[][3]string{{"10", "A", "success"}, {"9", "B", "failure"}, {"10", "C", "pending"}}, "pending"},
	} {
		id := strconv.Itoa(i)
		for j, s := range slices.Backward(c.steps) {
			f.add(f.plain(event{
				"parent_flow.correlation_id": id, "activity_sequence": s[0], "activity_type": s[1], "outcome": s[2],
				"timestamp": stamp(month(0).Add(time.Duration(j) * time.Second)),
			}))
		}
		if got := f.finish(overList("flows", "correlation_id="+id)).items[0]["outcome"]; got != c.outcome {
			t.Errorf("the outcome of %v is %s, want %s", c.steps, got, c.outcome)
		}
	}
}

type states struct {
	Items   []state     `json:"items"`
	Missing []entityKey `json:"missing"`
}

type state struct {
	entityKey
	Event   event  `json:"event"`
	State   any    `json:"state"`
	StateID string `json:"state_event_id"`
}

// checkLatest compares the state of every entity, and of one that does not exist, with the model.
func (f *fixture) checkLatest(to time.Time, asOf int) {
	f.t.Helper()
	asked, _ := group(f.log, entityOf)
	asked = append(asked[:min(len(asked), 498)], entityKey{"red", "nobody"})
	body, query := map[string]any{"ids": append(asked, asked[0]), "as_of": asOf, "fields": []string{"outcome", "state"}}, url.Values{}
	if !to.IsZero() {
		body["to"], query["to"] = stamp(to), []string{stamp(to)}
	}
	_, histories := group(f.log.matching(query, asOf), entityOf)
	var want states
	for _, key := range asked {
		history := slices.SortedFunc(slices.Values(histories[key]), byTime)
		if history == nil {
			want.Missing = append(want.Missing, key)
			continue
		}
		s := state{entityKey: key, Event: project(history, "outcome,entity.after_value")[len(history)-1]}
		for _, e := range history {
			if after := e["entity.after_value"]; after != "" {
				s.State, s.StateID = decode[any](f.t, []byte(after)), e["id"]
			} else if e["entity.before_value"] != "" {
				s.State, s.StateID = nil, e["id"]
			}
		}
		want.Items = append(want.Items, s)
	}
	sameJSON(f.t, fmt.Sprint("entities at ", to, asOf), call[states](f.caller, post("/v1/entities:batchGet", encode(body))), want)
}

func TestLatestMatchesTheModel(t *testing.T) {
	f := start(t)
	f.addInPieces(f.busy(1000, 80)...)
	f.checkLatest(time.Time{}, len(f.log))
	for range 8 {
		f.checkLatest(f.time(), f.IntN(len(f.log)))
	}
}
