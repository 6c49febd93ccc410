package e2e

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
)

// unnumbered is the rank of an event without an activity_sequence, of which the tests use none below -1.
const unnumbered = -2

func rankOf(e event) int { return number(cmp.Or(e["activity_sequence"], strconv.Itoa(unnumbered))) }

func inTimeOrder(events []event) []event { return slices.SortedFunc(slices.Values(events), byTime) }

func inStepOrder(events []event) []event {
	events, ranks, highest := inTimeOrder(events), map[string]int{}, unnumbered
	for _, e := range events {
		if ranks[e["seq"]], highest = rankOf(e), max(highest, rankOf(e)); rankOf(e) == unnumbered {
			ranks[e["seq"]] = highest
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return ranks[a["seq"]] - ranks[b["seq"]] })
	return events
}

// ending returns the event that says how a flow stands.
func ending(timeline []event) event {
	last := slices.MaxFunc(timeline, func(a, b event) int { return cmp.Or(rankOf(a)-rankOf(b), byTime(a, b)) })
	end := last
	var standing []event // later failures without a number
	for _, e := range timeline {
		if e["outcome"] != "success" && e["outcome"] != "failure" {
			continue
		}
		same := e["activity_type"] == last["activity_type"]
		if last["outcome"] == "pending" && same && rankOf(e) == rankOf(last) && rankOf(end) == rankOf(last) {
			end = e
		}
		if rankOf(last) != unnumbered && rankOf(e) == unnumbered && byTime(e, last) > 0 {
			standing = slices.DeleteFunc(standing, func(failure event) bool { return failure["activity_type"] == e["activity_type"] })
			if e["outcome"] == "failure" {
				standing = append(standing, e)
			} else if same {
				end = e
			}
		}
	}
	if len(standing) > 0 {
		return standing[len(standing)-1]
	}
	return end
}

func firstValue(timeline []event, path string) string {
	for _, e := range timeline {
		if e[path] != "" {
			return e[path]
		}
	}
	return ""
}

// A flowModel is the flows of a snapshot, and the final steps by which they are judged.
type flowModel struct {
	whole      map[string][]event // in order of time
	finalSteps []string
	held       map[string]bool // the types that have one
}

func (m model) flowModel(finalSteps []string, asOf int) flowModel {
	fm := flowModel{finalSteps: finalSteps, held: map[string]bool{}}
	_, fm.whole = group(inTimeOrder(m[:asOf]), flowOf)
	for _, e := range m[:asOf] {
		id, inFlow := flowOf(e)
		if slices.Contains(finalSteps, e["activity_type"]) && (inFlow || e["parent_flow.type"] != "") {
			fm.held[cmp.Or(e["parent_flow.type"], firstValue(fm.whole[id], "parent_flow.type"))] = true
		}
	}
	return fm
}

func (fm flowModel) status(timeline []event) string {
	held := fm.finalSteps != nil && (len(fm.held) == 0 || fm.held[firstValue(timeline, "parent_flow.type")])
	final := func(e event) bool {
		return e["outcome"] == "success" && slices.Contains(fm.finalSteps, e["activity_type"])
	}
	switch outcome := ending(timeline)["outcome"]; {
	case slices.ContainsFunc(timeline, final), !held && outcome == "success":
		return "completed"
	case outcome == "failure":
		return "failed"
	}
	return "unfinished"
}

func activityOf(e event) (string, bool) { return e["activity_type"], true }

func targetOf(e event) (string, bool) {
	id, ok := e["target_flow.correlation_id"]
	return id, ok
}

// figures sums up the events of a flow, whose type is at a path.
func (fm flowModel) figures(id string, timeline []event, typePath string) event {
	first, last, end := timeline[0], timeline[len(timeline)-1], ending(timeline)
	names, failures := group(where(timeline, "outcome", "failure"), activityOf)
	failed, _ := group(inStepOrder(times(len(names), func(i int) event { return failures[names[i]][0] })), activityOf)
	children, _ := group(timeline, targetOf)
	children = slices.DeleteFunc(children, func(child string) bool {
		return child == id || fm.whole[child] == nil || fm.status(fm.whole[child]) != "failed"
	})
	figures := event{
		"start": first["timestamp"], "last_timestamp": last["timestamp"], "duration_us": strconv.Itoa(micros(first, last)),
		"event_count": strconv.Itoa(len(timeline)), "last_step": end["activity_type"], "outcome": end["outcome"], "status": fm.status(timeline),
		"failed_steps": string(encode(append([]string{}, failed...))), "failed_children": strconv.Itoa(len(children)),
	}
	if typ := firstValue(timeline, typePath); typ != "" {
		figures["type"] = typ
	}
	return figures
}

func (m model) flows(query url.Values, asOf int) (items []event) {
	order, scoped := group(m.ordered(query, asOf), flowOf)
	fm := m.flowModel(query["final_step"], asOf)
	for _, id := range order {
		figures := fm.figures(id, fm.whole[id], "parent_flow.type")
		kept := !query.Has("idle_since") || figures["last_timestamp"] < stamp(instant(query.Get("idle_since")))
		kept = kept && (!query.Has("has_type") || query.Get("has_type") == strconv.FormatBool(figures["type"] != ""))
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
