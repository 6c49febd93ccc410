package e2e

import (
	"net/url"
	"slices"
	"strconv"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

const treeFields = "activity_type,activity_status,activity_sequence,outcome,error_code,actor.id," +
	"entity.type,entity.id,target_flow.type,target_flow.correlation_id"

// tree returns a flow and those that it leads to, flattened, and the events of each.
func (m model) tree(root string, finalSteps []string, asOf int) (nodes []event, steps [][]event) {
	fm := m.flowModel(finalSteps, asOf)
	_, naming := group(inTimeOrder(m[:asOf]), targetOf)
	nodes = []event{{"correlation_id": root, "depth": "0"}}
	if parents, _ := group(naming[root], flowOf); len(parents) > 1 || len(parents) == 1 && parents[0] != root {
		nodes[0]["started_by"] = slices.DeleteFunc(parents, func(id string) bool { return id == root })[0]
	}
	for i := 0; i < len(nodes); i++ {
		id := nodes[i]["correlation_id"]
		events := fm.whole[id]
		if events != nil {
			nodes[i] = nodes[i].with(fm.figures(id, events, "parent_flow.type"))
		} else {
			events = naming[id]
			nodes[i] = nodes[i].with(fm.figures(id, events, "target_flow.type")).with(event{"target_only": "true"})
			delete(nodes[i], "status")
		}
		steps = append(steps, project(inStepOrder(events), treeFields))
		targets, _ := group(events, targetOf)
		for _, target := range targets {
			if len(where(nodes, "correlation_id", target)) == 0 {
				nodes = append(nodes, event{"correlation_id": target, "parent": id, "depth": strconv.Itoa(number(nodes[i]["depth"]) + 1)})
			}
		}
	}
	return nodes, steps
}

func (c caller) tree(query string) (nodes []event) {
	c.t.Helper()
	for _, flow := range call[struct {
		Flows []jsontext.Value `json:"flows"`
	}](c, get("/v1/flows:tree?"+query)).Flows {
		nodes = append(nodes, decode[event](c.t, flow))
	}
	return nodes
}

func TestTreesMatchTheModel(t *testing.T) {
	f := start(t)
	f.add(f.events(150)...) // Its few flows start each other at random, so there are cycles.
	for range 25 {
		asOf := 1 + f.IntN(len(f.log))
		root, ok := pick(f.generator, flowOf, targetOf)(pick(f.generator, f.log[:asOf]...))
		if !ok {
			continue
		}
		query := url.Values{"correlation_id": {root}, "as_of": {strconv.Itoa(asOf)}}
		if f.oneIn(2) {
			query.Set("final_step", "green")
		}
		got := f.tree(query.Encode())
		want, steps := f.log.tree(root, query["final_step"], asOf)
		sameEvents(t, "the flows alone of "+root, f.tree(query.Encode()+"&events=false"), want)
		for i := range min(len(got), len(want)) {
			sameEvents(t, "the events of "+got[i]["correlation_id"], decode[[]event](t, []byte(got[i]["events"])), steps[i])
			delete(got[i], "events")
		}
		sameEvents(t, "the tree of "+root, got, want)
	}
}

func TestTreeLimits(t *testing.T) {
	f := start(t)
	f.add(times(1000, func(i int) event {
		return f.plain(event{"parent_flow.correlation_id": strconv.Itoa(i), "target_flow.correlation_id": strconv.Itoa(i + 1), "target_flow.type": "next"})
	})...)
	f.refused(get("/v1/flows:tree?correlation_id=0"), "too_large", "1000 flows")
	if got := len(f.tree("correlation_id=1")); got != 1000 {
		t.Errorf("a chain of 1000 flows has %d", got)
	}
	f.refused(get("/v1/flows:tree?correlation_id=1000&as_of=999"), "not_found", "correlation_id")

	f.add(times(10_001, func(i int) event {
		return f.plain(event{"parent_flow.correlation_id": "long", "activity_type": strconv.Itoa(i), "outcome": "failure"})
	})...)
	f.refused(get("/v1/flows?correlation_id=long"), "too_large", "failed_steps")
	f.log.checkSubjects(t, f.finish(overList("flows", "correlation_id=long&fields=event_count")))
	f.refused(get("/v1/stats/flows"), "invalid_parameter", "10000 types and steps")
	f.refused(get("/v1/flows:tree?correlation_id=long"), "too_large", "10000 events")
	if got := f.tree("correlation_id=long&as_of=11000")[0]["event_count"]; got != "10000" {
		t.Errorf("a flow of 10000 events has %s", got)
	}
	f.refused(get("/v1/flows:tree?correlation_id=long&events=false"), "too_large", "failed steps")
	f.add(f.plain(event{"parent_flow.correlation_id": "longer", "target_flow.correlation_id": "2"}))
	f.add(times(10_000, func(int) event { return f.plain(event{"parent_flow.correlation_id": "longer"}) })...)
	f.refused(get("/v1/flows:tree?correlation_id=longer"), "too_large", "events=false")
	if got := f.tree("correlation_id=longer&events=false"); len(got) != 1000 || got[0]["event_count"] != "10001" || got[0]["events"] != "" {
		t.Errorf("without its events, the tree has %d flows and the root %v", len(got), got[0])
	}
}
