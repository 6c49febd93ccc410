package e2e

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
)

// A model is a log with no segments, indexes or pages: the event with seq n is at index n-1, or nil once it is purged.
type model []event

// anyTime stands for received_at, which only the server knows.
const anyTime = "a time in UTC with six decimals"

func (m *model) add(events ...event) {
	for _, e := range events {
		*m = append(*m, e.with(event{"seq": strconv.Itoa(len(*m) + 1), "received_at": anyTime}))
	}
}

// filters gives the fields that each filter looks at. A metadata filter looks at the path that it names.
var filters = map[string][]string{
	"activity_type":   {"activity_type"},
	"activity_group":  {"activity_group"},
	"activity_status": {"activity_status"},
	"outcome":         {"outcome"},
	"error_code":      {"error_code"},
	"entity_type":     {"entity.type"},
	"entity_id":       {"entity.id"},
	"actor_id":        {"actor.id"},
	"actor_type":      {"actor.actor_type"},
	"actor_role":      {"actor.role"},
	"correlation_id":  {"parent_flow.correlation_id", "target_flow.correlation_id"},
	"flow_type":       {"parent_flow.type", "target_flow.type"},
}

func filtered(parameter string) []string {
	if strings.HasPrefix(parameter, "metadata.") {
		return []string{parameter}
	}
	return filters[parameter]
}

// matching returns the events up to asOf that are in the query's scope, in the order of seq.
func (m model) matching(query url.Values, asOf int) []event {
	afterSeq, _ := strconv.Atoi(query.Get("after_seq"))
	events := slices.Clone(m[afterSeq:asOf])
	keep := func(ok func(event) bool) {
		events = slices.DeleteFunc(events, func(e event) bool { return !ok(e) })
	}
	keep(func(e event) bool { return e != nil })
	for parameter, values := range query {
		switch paths := filtered(parameter); {
		case parameter == "from":
			from := stamp(instant(values[0]))
			keep(func(e event) bool { return e["timestamp"] >= from })
		case parameter == "to":
			to := stamp(instant(values[0]))
			keep(func(e event) bool { return e["timestamp"] < to })
		case paths != nil:
			keep(func(e event) bool {
				return slices.ContainsFunc(paths, func(path string) bool { return slices.Contains(values, e[path]) })
			})
		}
	}
	return events
}

// ordered returns the matching events in the order of the query's sort.
func (m model) ordered(query url.Values, asOf int) []event {
	events := m.matching(query, asOf)
	sort := cmp.Or(query.Get("sort"), "-timestamp")
	if strings.HasSuffix(sort, "timestamp") {
		slices.SortFunc(events, func(a, b event) int {
			return cmp.Or(cmp.Compare(a["timestamp"], b["timestamp"]), cmp.Compare(a["id"], b["id"]))
		})
	} else if sort != "seq" {
		slices.SortFunc(events, byTime)
	}
	if sort[0] == '-' {
		slices.Reverse(events)
	}
	return events
}

// project returns the events as a read with that fields parameter shows them.
func project(events []event, fields string) []event {
	asked := append(strings.Split(fields, ","), "id", "seq", "timestamp")
	shown := func(path string) bool {
		if slices.Contains(restricted, path) {
			return slices.Contains(asked, path) || slices.Contains(asked, "restricted")
		}
		object, _, _ := strings.Cut(path, ".")
		return slices.Contains(asked, path) || slices.Contains(asked, object) || slices.Contains(asked, "standard")
	}
	projected := make([]event, len(events))
	for i, e := range events {
		projected[i] = maps.Clone(e)
		maps.DeleteFunc(projected[i], func(path, _ string) bool { return !shown(path) })
	}
	return projected
}

// check fails the test unless a finished walk equals the model at the walk's as_of.
func (m model) check(t *testing.T, w *walk) {
	t.Helper()
	if w.first.AsOf > len(m) {
		t.Fatalf("%s: as_of is %d in a log of %d events", w, w.first.AsOf, len(m))
	}
	sameEvents(t, w.String(), w.items, project(m.ordered(w.query, w.first.AsOf), cmp.Or(w.query.Get("fields"), "standard")))
}

// sameEvents fails the test unless the server's events equal the model's, and shows the first that differs.
func sameEvents(t *testing.T, what string, got, want []event) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("%s: got %d events, want %d", what, len(got), len(want))
	}
	for i := range min(len(got), len(want)) {
		e := got[i]
		if _, err := time.Parse(stampLayout, e["received_at"]); err == nil {
			e = e.with(event{"received_at": anyTime})
		}
		if !maps.Equal(e, want[i]) {
			t.Errorf("%s: item %d (-want +got):\n%.2000s", what, i, gocmp.Diff(want[i], e))
			return
		}
	}
}
