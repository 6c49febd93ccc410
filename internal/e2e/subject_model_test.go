package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// The model's entities and flows. An item is flattened as an event is, so a number or a nested value is its JSON.

func byTime(a, b event) int {
	return cmp.Or(cmp.Compare(a["timestamp"], b["timestamp"]), cmp.Compare(number(a["seq"]), number(b["seq"])))
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func micros(from, to event) int {
	return int(instant(to["timestamp"]).UnixMicro() - instant(from["timestamp"]).UnixMicro())
}

func where(events []event, path, value string) []event {
	return slices.DeleteFunc(slices.Clone(events), func(e event) bool { return e[path] != value })
}

type entityKey struct {
	Type string `json:"type"`
	ID   string `json:"id"`
}

func entityOf(e event) (entityKey, bool) {
	id, ok := e["entity.id"]
	return entityKey{e["entity.type"], id}, ok
}

func flowOf(e event) (string, bool) {
	id, ok := e["parent_flow.correlation_id"]
	return id, ok
}

// group returns the subjects of events as they first come, and the events of each.
func group[K comparable](events []event, subject func(event) (K, bool)) (order []K, of map[K][]event) {
	of = map[K][]event{}
	for _, e := range events {
		if key, ok := subject(e); ok {
			if of[key] = append(of[key], e); len(of[key]) == 1 {
				order = append(order, key)
			}
		}
	}
	return order, of
}

func sortKey(e event) string {
	return fmt.Sprintf(`{"id":%q,"timestamp":%q,"seq":%s}`, e["id"], e["timestamp"], e["seq"])
}

// withFigures adds to an item the figures that a fields parameter names.
func withFigures(item, figures event, fields string) event {
	asked := strings.Split(fields, ",")
	maps.DeleteFunc(figures, func(name, _ string) bool { return !slices.Contains(asked, name) && !slices.Contains(asked, "all") })
	return item.with(figures)
}

func (m model) entities(query url.Values, asOf int) (items []event) {
	inScope := m.ordered(query, asOf)
	_, scoped := group(inScope, entityOf)
	_, whole := group(m[:asOf], entityOf)
	unrecovered := query.Get("unrecovered") == "true"
	if unrecovered {
		inScope = where(inScope, "outcome", "failure")
	}
	order, placed := group(inScope, entityOf)
	for _, key := range order {
		stands := func(failure event) bool {
			return !slices.ContainsFunc(whole[key], func(e event) bool {
				return e["outcome"] == "success" && e["activity_type"] == failure["activity_type"] && byTime(e, failure) > 0
			})
		}
		if unrecovered && !slices.ContainsFunc(placed[key], stands) {
			continue
		}
		own := scoped[key]
		items = append(items, withFigures(event{"type": key.Type, "id": key.ID, "sort_key": sortKey(placed[key][0])}, event{
			"first_timestamp": slices.MinFunc(own, byTime)["timestamp"], "last_timestamp": slices.MaxFunc(own, byTime)["timestamp"],
			"event_count": strconv.Itoa(len(own)), "failure_count": strconv.Itoa(len(where(own, "outcome", "failure"))),
			"last_event_id": slices.MaxFunc(own, byTime)["id"],
		}, query.Get("fields")))
	}
	return items
}

// rankOf orders values of activity_sequence, of which the tests use none below -1.
func rankOf(e event) int { return number(cmp.Or(e["activity_sequence"], "-2")) }

func inStepOrder(events []event) []event {
	return slices.SortedFunc(slices.Values(events), func(a, b event) int { return cmp.Or(cmp.Compare(rankOf(a), rankOf(b)), byTime(a, b)) })
}

// flowFigures sums up all the events of one flow.
func flowFigures(events []event, finalSteps []string) event {
	steps, timeline := inStepOrder(events), slices.SortedFunc(slices.Values(events), byTime)
	last := steps[len(steps)-1]
	outcome, failed, completed := last["outcome"], []string{}, false
	for _, e := range steps {
		settled := e["outcome"] == "success" || e["outcome"] == "failure"
		if last["outcome"] == "pending" && settled && e["activity_type"] == last["activity_type"] && rankOf(e) == rankOf(last) {
			outcome = e["outcome"]
		}
		if e["outcome"] == "failure" && !slices.Contains(failed, e["activity_type"]) {
			failed = append(failed, e["activity_type"])
		}
		completed = completed || e["outcome"] == "success" && slices.Contains(finalSteps, e["activity_type"])
	}
	figures := event{
		"start": timeline[0]["timestamp"], "last_timestamp": timeline[len(timeline)-1]["timestamp"],
		"duration_us": strconv.Itoa(micros(timeline[0], timeline[len(timeline)-1])), "event_count": strconv.Itoa(len(events)),
		"last_step": last["activity_type"], "failed_steps": string(encode(failed)), "outcome": outcome, "status": "unfinished",
	}
	if completed || finalSteps == nil && outcome == "success" {
		figures["status"] = "completed"
	} else if outcome == "failure" {
		figures["status"] = "failed"
	}
	if i := slices.IndexFunc(timeline, func(e event) bool { return e["parent_flow.type"] != "" }); i >= 0 {
		figures["type"] = timeline[i]["parent_flow.type"]
	}
	return figures
}

func (m model) flows(query url.Values, asOf int) (items []event) {
	order, scoped := group(m.ordered(query, asOf), flowOf)
	_, whole := group(m[:asOf], flowOf)
	for _, id := range order {
		figures := flowFigures(whole[id], query["final_step"])
		kept := !query.Has("idle_since") || figures["last_timestamp"] < stamp(instant(query.Get("idle_since")))
		for parameter, figure := range map[string]string{"flow_status": "status", "type": "type", "last_step": "last_step"} {
			kept = kept && (!query.Has(parameter) || slices.Contains(query[parameter], figures[figure]))
		}
		if kept {
			item := event{"correlation_id": id, "sort_key": sortKey(scoped[id][0])}
			items = append(items, withFigures(item, figures, cmp.Or(query.Get("fields"), "all")))
		}
	}
	return items
}
