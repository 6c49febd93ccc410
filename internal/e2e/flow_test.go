package e2e

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// addFlow adds one a second apart. A step is NAME, and then any of #SEQUENCE, ! for a failure, and >TARGET.
func (f *fixture) addFlow(typ, id, steps string) {
	f.t.Helper()
	var events []event
	for i, step := range strings.Fields(steps) {
		e := f.plain(event{"parent_flow.correlation_id": id, "timestamp": stamp(month(0).Add(time.Duration(len(f.log)+i) * time.Second))})
		step, target, links := strings.Cut(step, ">")
		step, failed := strings.CutSuffix(step, "!")
		step, sequence, numbered := strings.Cut(step, "#")
		if e["activity_type"] = step; links {
			e["target_flow.correlation_id"], e["target_flow.type"] = target, "TARGET"
		}
		if failed {
			e["outcome"] = "failure"
		}
		if numbered {
			e["activity_sequence"] = sequence
		}
		if typ != "" && (i == 0 || !strings.HasSuffix(typ, "_ONCE")) {
			e["parent_flow.type"] = typ
		}
		events = append(events, e)
	}
	f.add(events...)
}

// has requires a value at a path into the answer to a read.
func (f *fixture) has(read, path, want string) {
	f.t.Helper()
	answer := call[jsontext.Value](f.caller, get("/v1/"+read))
	if got := gjson.GetBytes(answer, path).Raw; got != want {
		f.t.Errorf("%s has %s at %s, want %s", read, got, path, want)
	}
}

func TestAFinalStepAppliesOnlyToTheTypesThatHaveIt(t *testing.T) {
	f := start(t)
	f.addFlow("ORDER", "stuck", "PLACED")
	f.has("flows?final_step=SHIPPED", "[items.#.status,unmatched_final_steps]", `[["unfinished"],["SHIPPED"]]`)

	f.addFlow("ORDER", "shipped", "PLACED>payment SHIPPED")
	f.addFlow("PAYMENT", "payment", "AUTHORIZED CAPTURED")
	f.has("stats/flows?final_step=SHIPPED", "[flow_types.#.[type,completion_rate,steps.#.stalled],unmatched_final_steps]",
		`[[["ORDER",0.5,[1,0]],["PAYMENT",1,[0,0]]]]`)
	f.has("flows:tree?correlation_id=shipped&final_step=SHIPPED", "flows.#.status", `["completed","completed"]`)
	f.has("flows?final_step=SHIPPED&flow_status=unfinished", "[items.#.correlation_id,unmatched_final_steps]", `[["stuck"]]`)
	for read, flows := range map[string]string{"flows": "items", "flows:tree": "flows"} {
		f.has(read+"?correlation_id=stuck&final_step=SHIPPED", "["+flows+".#.status,unmatched_final_steps]", `[["unfinished"],["SHIPPED"]]`)
	}
	f.has("stats/flows?final_step=SHIPPED&final_step=CAPTURD", "unmatched_final_steps", `["CAPTURD"]`)

	// Only the first event of these says what type they have.
	f.addFlow("RETURN_ONCE", "returned", "ASKED SHIPPED")
	f.addFlow("RETURN_ONCE", "asked", "ASKED")
	f.has("flows?final_step=SHIPPED&flow_status=unfinished", "items.#.correlation_id", `["asked","stuck"]`)
}

func TestAPinnedKeyCannotAskWhichStepsAFlowHas(t *testing.T) {
	f := start(t)
	f.addFlow("ORDER", "order", "PLACED FRAUD_CHECKED")
	pinned := f.newKey("acme", "read", "activity_type=PLACED")
	for _, list := range []string{"fields=correlation_id", "limit=0"} {
		answer := call[jsontext.Value](pinned, get("/v1/flows?activity_type=PLACED&final_step=FRAUD_CHECKED&final_step=REFUNDED&"+list))
		if got := gjson.GetBytes(answer, "[total_in_scope,unmatched_final_steps]").Raw; got != "[1]" {
			t.Errorf("with %s, the total and the unmatched steps are %s", list, got)
		}
	}
}

func TestALaterEventWithoutASequence(t *testing.T) {
	f := start(t)
	for i, c := range [][2]string{
		{"A#1 B#2 C!", `["failed","C",["C"]]`},
		{"A#1! B#2 C! NOTE", `["failed","C",["A","C"]]`},
		{"A#1 B#2 C! C", `["completed","B",["C"]]`},
		{"A#1 C! B#2", `["completed","B",["C"]]`},
		{"A#1 B#2! NOTE", `["failed","B",["B"]]`},
		{"A#1 B#2! B", `["completed","B",["B"]]`},
	} {
		f.addFlow("", strconv.Itoa(i), c[0])
		f.has("flows?correlation_id="+strconv.Itoa(i), "items.0.[status,last_step,failed_steps]", c[1])
	}
	f.has("flows:tree?correlation_id=0", "flows.0.events.#.activity_type", `["A","B","C"]`)
	f.has("flows:tree?correlation_id=3", "flows.0.events.#.activity_type", `["A","C","B"]`)
}

func TestAFlowThatIsOnlyATarget(t *testing.T) {
	f := start(t)
	f.addFlow("SYNC", "sync", "RECEIVED PRICED>pricing CHECKED!>pricing")
	const node = "[target_only,type,event_count,failed_steps,status,events.#.activity_type,parent,started_by]"
	const want = `[true,"TARGET",2,["CHECKED"],["PRICED","CHECKED"],"sync"]`
	f.has("flows:tree?correlation_id=pricing", "flows.0."+node, want)
	f.has("flows:tree?correlation_id=sync", "flows.1."+node, want)
}

func TestAFailedChildShowsInItsParent(t *testing.T) {
	f := start(t)
	f.addFlow("ORDER", "order", "PLACED>declined RESERVED>declined PAID>retried PACKED>unheard")
	f.addFlow("PAYMENT", "declined", "AUTHORIZED!")
	f.addFlow("PAYMENT", "retried", "AUTHORIZED! AUTHORIZED")
	f.has("flows?type=ORDER", "items.#.[status,failed_children]", `[["completed",1]]`)
	f.has("flows?type=ORDER&as_of=4", "items.#.failed_children", `[0]`)
	f.has("flows:tree?correlation_id=order", "flows.#.failed_children", `[1,0,0,0]`)
}

func TestFlowsWithoutAType(t *testing.T) {
	f := start(t)
	f.addFlow("ORDER_ONCE", "typed", "A B")
	f.addFlow("", "untyped", "A B")
	f.has("flows?has_type=false", "items.#.correlation_id", `["untyped"]`)
	f.has("flows?has_type=true", "items.#.correlation_id", `["typed"]`)
}

func TestStepsComeInTheOrderInWhichFlowsTakeThem(t *testing.T) {
	f := start(t)
	for i, steps := range []string{
		"PLACED RESERVED PAID SHIPPED", "PLACED RESERVED PAID SHIPPED", "PLACED RESERVED PAID! PAID! RESERVED PAID SHIPPED",
		"PLACED FLAGGED CHECKED APPROVED RESERVED PAID SHIPPED", "PLACED",
	} {
		f.addFlow("ORDER", strconv.Itoa(i), steps)
	}
	f.has("stats/flows", "flow_types.0.steps.#.activity_type", `["PLACED","FLAGGED","CHECKED","APPROVED","RESERVED","PAID","SHIPPED"]`)
	f.has("stats/flows", `flow_types.0.steps.#(activity_type=="PAID").[count,flows,next]`,
		`[6,4,[{"activity_type":"SHIPPED","count":4},{"activity_type":"RESERVED","count":1}]]`)
	f.has("stats/flows?final_step=SHIPPED", "flow_types.0.[duration_us.mean,steps.0.starts,steps.0.stalled]", `[4500000,5,1]`)
	f.has("stats/flows?final_step=SHIPPED&idle_since="+f.log[len(f.log)-1]["timestamp"], "flow_types.0.[unfinished,steps.0.stalled]", `[1,0]`)
}

func TestFlowsAreGroupedByTheirFirstValueInScope(t *testing.T) {
	f := start(t)
	for i, fields := range []event{
		{}, {"context": `{"lane":1}`, "actor.name": "Ann"}, {"context": `{"lane":2}`, "actor.name": "Bob"}, {"parent_flow.correlation_id": "other"},
	} {
		f.add(f.plain(event{"parent_flow.correlation_id": "f", "timestamp": stamp(month(0).Add(time.Duration(i) * time.Second))}.with(fields)))
	}
	const groups = "flow_types.#.[group,count,steps.0.count]"
	f.has("stats/flows?group_by=context.lane", groups, `[["",1,1],["1",1,3]]`)
	f.has("stats/flows?group_by=context.lane&from="+f.log[2]["timestamp"], groups, `[["",1,1],["2",1,3]]`)
	f.refused(get("/v1/stats/flows?group_by=outcome&group_by=actor.id"), "invalid_parameter", "group_by")

	f.newKey("acme", "read").refused(get("/v1/stats/flows?group_by=actor.name"), "forbidden", "restricted")
	f.has("stats/flows?group_by=actor.name", groups, `[["",1,1],["Ann",1,3]]`)
	f.has("events?log=system&activity_type=restricted_read", "items.#.context.fields", `[["actor.name"]]`)
}
