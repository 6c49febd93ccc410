package e2e

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var sortFigures = map[string][]string{
	"entities": {"event_count", "failure_count", "first_timestamp", "last_timestamp"},
	"flows":    {"event_count", "failure_count", "duration_us", "start", "last_timestamp"},
}

// byFigure gives a walk a random order by a figure.
func (g generator) byFigure(w *walk) *walk {
	w.query.Del("after_seq")
	w.query.Set("sort", pick(g, "", "-")+pick(g, sortFigures[w.resource]...))
	return w
}

// sorted returns the items of a walk by a figure: those of the list in its default order, in another.
func (m model) sorted(w *walk) []event {
	figure, descending := strings.CutPrefix(w.query.Get("sort"), "-")
	query, asOf := maps.Clone(w.query), w.first.AsOf
	query.Del("sort")
	_, ofEntity := group(m.matching(query, asOf), entityOf)
	_, ofFlow := group(m.matching(nil, asOf), flowOf)
	items := m.entities(query, asOf)
	if w.resource == "flows" {
		items = m.flows(query, asOf)
	}
	for _, item := range items {
		covered := ofEntity[entityKey{item["type"], item["id"]}]
		if w.resource == "flows" {
			covered = ofFlow[item["correlation_id"]]
		}
		first, last := slices.MinFunc(covered, byTime), slices.MaxFunc(covered, byTime)
		item["sort_key"], item[figure] = sortKey(last), event{
			"event_count": strconv.Itoa(len(covered)), "failure_count": strconv.Itoa(len(where(covered, "outcome", "failure"))),
			"duration_us": strconv.Itoa(micros(first, last)), "last_timestamp": last["timestamp"],
			"start": first["timestamp"], "first_timestamp": first["timestamp"],
		}[figure]
	}
	slices.SortFunc(items, func(a, b event) int {
		return cmp.Or(len(a[figure])-len(b[figure]), cmp.Compare(a[figure], b[figure]), byTime(keyOfItem(a), keyOfItem(b)))
	})
	if descending {
		slices.Reverse(items)
	}
	return items
}

func keyOfItem(item event) (key event) {
	if err := key.UnmarshalJSON([]byte(item["sort_key"])); err != nil {
		panic(err)
	}
	return key
}

func TestListsByAFigureEqualTheModel(t *testing.T) {
	f := startManual(t)
	other, found := f.site.Serve("--no-purge"), 0
	check := func(w *walk) {
		sameEvents(t, w.String(), w.items, f.log.sorted(w))
		found += len(w.items)
	}
	f.addInPieces(f.busy(600, 200)...)
	for range 30 {
		w := f.step(f.byFigure(f.subjectWalk(f.log)), f.IntN(4))
		f.add(f.busy(5, 200)...)
		if !w.done() && f.oneIn(2) {
			as(t, other, f.key).step(w, 2)
		}
		check(f.wander(w))
	}

	overtaken := f.step(f.step(overList("entities", "sort=-event_count"), 1), 1)
	f.erase(`{"actor_id":"n-0"}`)
	f.step(overtaken, 1)
	call[event](f.caller, settingPolicy(`{"activity_group":"red","keep":"2s"}`))
	f.awaitAge()
	f.purge(having("activity_group", "red"))
	if res := f.send(overtaken.next(1)); res.Status != http.StatusGone {
		t.Errorf("a walk whose figures a purge has changed: %v", res)
	}
	for range 15 {
		w := f.byFigure(f.subjectWalk(f.log.matching(nil, len(f.log))))
		w.query = retained(w.query)
		check(f.wander(w))
	}
	if found < 1000 {
		t.Errorf("the walks had only %d items to compare", found)
	}
}

func TestARunByAFigureHasTheRowsOfTheWalk(t *testing.T) {
	f := start(t)
	f.add(f.busy(3000, 1500)...)
	for resource, sort := range map[string]string{"entities": "-failure_count", "flows": "duration_us"} {
		run := f.order(ordering(`{"format":"ndjson","resource":"` + resource + `","scope":{"sort":"` + sort + `"}}`))
		sameEvents(t, resource, linesOf(t, f.resultOf(run)), f.log.sorted(f.step(overList(resource, "sort="+sort), 0)))
	}
}

func TestASortByAFigureIsRefusedWhereItDoesNotFit(t *testing.T) {
	f := start(t)
	f.add(f.busy(50, 20)...)
	cursor := *f.step(overList("entities", "sort=event_count"), 1).last.NextCursor
	for _, target := range []string{
		"events?sort=-event_count", "entities?sort=duration_us", "flows?sort=--start", "flows?sort=start&sort=start",
		"flows?sort=start&after_seq=1", "entities?sort=failure_count&cursor=" + cursor, "entities?sort=timestamp,seq&cursor=" + cursor,
	} {
		if res := f.send(get("/v1/" + target)); res.Status != http.StatusBadRequest {
			t.Errorf("%s: %v", target, res)
		}
	}
	pinned := f.newKey("acme", "read", "actor_id=n-0")
	if res := pinned.send(get("/v1/flows?actor_id=n-0&fields=correlation_id&sort=-duration_us")); res.Status != http.StatusForbidden {
		t.Errorf("a pinned key sorted by a figure of whole flows: %v", res)
	}
}
