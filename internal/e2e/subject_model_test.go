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
