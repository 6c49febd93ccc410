package e2e

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

const treeFields = "activity_type,activity_status,activity_sequence,outcome,error_code,actor.id," +
	"entity.type,entity.id,target_flow.type,target_flow.correlation_id"

// tree returns a flow and those that it leads to, flattened, and the events of each.
func (m model) tree(root string, asOf int) (nodes []event, steps [][]event) {
	_, whole := group(m[:asOf], flowOf)
	nodes = []event{{"correlation_id": root, "depth": "0", "event_count": "0"}}
	for i := 0; i < len(nodes); i++ {
		id := nodes[i]["correlation_id"]
		if steps = append(steps, project(inStepOrder(whole[id]), treeFields)); whole[id] != nil {
			delete(nodes[i], "type")
			nodes[i] = nodes[i].with(flowFigures(whole[id], nil))
		}
		for _, e := range steps[i] {
			if target := e["target_flow.correlation_id"]; target != "" && len(where(nodes, "correlation_id", target)) == 0 {
				child := event{"correlation_id": target, "parent": id, "depth": strconv.Itoa(number(nodes[i]["depth"]) + 1), "event_count": "0"}
				if nodes = append(nodes, child); e["target_flow.type"] != "" {
					child["type"] = e["target_flow.type"]
				}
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
		root, ok := flowOf(pick(f.generator, f.log[:asOf]...))
		if !ok {
			continue
		}
		got := f.tree(fmt.Sprintf("correlation_id=%s&as_of=%d", root, asOf))
		want, steps := f.log.tree(root, asOf)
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
	sameEvents(t, "a flow that is only a target", f.tree("correlation_id=1000"),
		[]event{{"correlation_id": "1000", "depth": "0", "type": "next", "event_count": "0", "events": "[]"}})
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
}
