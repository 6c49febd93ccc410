package e2e

import (
	"cmp"
	"maps"
	"math"
	"math/big"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
)

type flowStats struct {
	Types     []map[string]any `json:"flow_types"`
	Total     int              `json:"total_in_scope"`
	Unmatched []string         `json:"unmatched_final_steps"`
	AsOf      int              `json:"as_of"`
	query     url.Values
}

func (c caller) flowStats(query url.Values) flowStats {
	c.t.Helper()
	stats := call[flowStats](c, get("/v1/stats/flows?"+query.Encode()))
	stats.query = query
	return stats
}

// withDurations adds the distribution of some microseconds, if there are any.
func withDurations(figures map[string]any, all []int) map[string]any {
	if slices.Sort(all); all != nil {
		sum := new(big.Int)
		for _, micros := range all {
			sum.Add(sum, big.NewInt(int64(micros)))
		}
		durations := map[string]int{"max": all[len(all)-1], "mean": int(sum.Div(sum, big.NewInt(int64(len(all)))).Int64())}
		for _, p := range []int{50, 90, 99} {
			digits := strconv.Itoa(all[int(math.Ceil(float64(p*len(all))/100))-1])
			kept := min(3, len(digits))
			durations["p"+strconv.Itoa(p)] = number(digits[:kept] + strings.Repeat("0", len(digits)-kept))
		}
		figures["duration_us"] = durations
	}
	return figures
}

// A stepModel is what some flows do at one step.
type stepModel struct {
	events        []event
	waits         []int
	flows, starts int
	next, from    map[string]int // flows by the step that they pass to, and by the one from which they first came
}

func stepModels(timelines [][]event) map[string]*stepModel {
	steps := map[string]*stepModel{}
	for _, timeline := range timelines {
		for i, e := range timeline {
			name := e["activity_type"]
			steps[name] = cmp.Or(steps[name], &stepModel{next: map[string]int{}, from: map[string]int{}})
			if steps[name].events = append(steps[name].events, e); i > 0 {
				steps[name].waits = append(steps[name].waits, micros(timeline[i-1], e))
			}
		}
		ordered, passed := inStepOrder(timeline), map[[2]string]bool{}
		path := slices.Compact(times(len(ordered), func(i int) string { return ordered[i]["activity_type"] }))
		steps[path[0]].starts++
		for i, name := range path {
			if slices.Index(path, name) == i {
				if steps[name].flows++; i > 0 {
					steps[name].from[path[i-1]]++
				}
			}
			if i > 0 && !passed[[2]string(path[i-1:])] {
				passed[[2]string(path[i-1:])] = true
				steps[path[i-1]].next[name]++
			}
		}
	}
	return steps
}

// stepStats returns the figures of the steps of some flows, in order.
func stepStats(timelines [][]event, stalled []event) (all []any) {
	steps := stepModels(timelines)
	waiting := func(name string) (share float64) {
		for from, flows := range steps[name].from {
			if steps[from] != nil {
				share += float64(flows)
			}
		}
		return share / float64(steps[name].flows)
	}
	lowest := func(name string) int {
		return rankOf(slices.MinFunc(steps[name].events, func(a, b event) int { return rankOf(a) - rankOf(b) }))
	}
	for len(steps) > 0 {
		name := slices.MinFunc(slices.Collect(maps.Keys(steps)), func(a, b string) int {
			return cmp.Or(cmp.Compare(waiting(a), waiting(b)), lowest(a)-lowest(b), cmp.Compare(a, b))
		})
		step, next := steps[name], []any{}
		delete(steps, name)
		for _, to := range slices.SortedFunc(maps.Keys(step.next), func(a, b string) int { return cmp.Or(step.next[b]-step.next[a], cmp.Compare(a, b)) }) {
			next = append(next, map[string]any{"activity_type": to, "count": step.next[to]})
		}
		counts := outcomesOf(step.events)
		all = append(all, withDurations(map[string]any{
			"activity_type": name, "count": len(step.events), "outcomes": counts, "flows": step.flows, "starts": step.starts, "next": next,
			"failure_rate": float64(counts["failure"]) / float64(len(step.events)), "stalled": len(where(stalled, "last_step", name)),
		}, step.waits))
	}
	return all
}

func (got flowStats) check(t *testing.T, m model) {
	t.Helper()
	scope := maps.Clone(got.query)
	scope.Del("idle_since")
	scope.Del("group_by")
	flows, whole := m.flows(scope, got.AsOf), m.flowModel(nil, got.AsOf).whole
	want := flowStats{Total: len(flows), AsOf: got.AsOf, Unmatched: slices.Clone(scope["final_step"])}
	_, inScope := group(inTimeOrder(m.matching(scope, got.AsOf)), flowOf)
	keys, members := group(flows, func(flow event) ([2]string, bool) {
		return [2]string{flow["type"], firstValue(inScope[flow["correlation_id"]], got.query.Get("group_by"))}, true
	})
	slices.SortFunc(keys, func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	for _, key := range keys {
		var timelines [][]event
		var durations []int
		var stalled []event
		for _, flow := range members[key] {
			timeline := whole[flow["correlation_id"]]
			want.Unmatched = slices.DeleteFunc(want.Unmatched, func(step string) bool { return len(where(timeline, "activity_type", step)) > 0 })
			if timelines = append(timelines, timeline); flow["status"] == "completed" {
				durations = append(durations, number(flow["duration_us"]))
			} else if flow["status"] == "unfinished" && flow["last_timestamp"] < cmp.Or(got.query.Get("idle_since"), "~") {
				stalled = append(stalled, flow)
			}
		}
		figures := map[string]any{
			"type": key[0], "count": len(timelines), "completed": len(durations), "failed": len(where(members[key], "status", "failed")),
			"unfinished": len(where(members[key], "status", "unfinished")), "completion_rate": float64(len(durations)) / float64(len(timelines)),
			"steps": stepStats(timelines, stalled),
		}
		if got.query.Has("group_by") {
			figures["group"] = key[1]
		}
		want.Types = append(want.Types, withDurations(figures, durations))
	}
	sameJSON(t, "the flow stats of "+got.query.Encode(), got, want)
}

func TestFlowStatsMatchTheModel(t *testing.T) {
	f := start(t)
	events := f.busy(1700, 400)
	for _, e := range events {
		if f.oneIn(150) { // a step that only some types have
			e["activity_type"] = "rare"
		}
	}
	f.addInPieces(events[:1500]...)
	f.add(events[1500:]...)
	for range 40 {
		query := summaryOf(f.wideScope(f.log))
		if f.oneIn(2) {
			query["final_step"] = pick(f.generator, []string{"green"}, []string{"rare"}, []string{"misspelt", "rare"}, []string{"misspelt"})
		}
		if f.oneIn(2) {
			query.Set("idle_since", stamp(f.time()))
		}
		if f.oneIn(2) {
			query.Set("group_by", pick(f.generator, "metadata.partner_id", "actor.role", "activity_sequence"))
		}
		f.flowStats(query).check(t, f.log)
	}
}
