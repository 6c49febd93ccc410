package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	beforeValue = "entity.before_value"
	afterValue  = "entity.after_value"
)

// A meaning is what a value says at each of its paths. The model knows values only as it has made them.
type meaning map[string]int

type meanings map[string]meaning // by spelling

// spell returns one of the many spellings of a random value, which mostly is one of a few.
func (known meanings) spell(g generator) string {
	price, owner, dotted := g.IntN(2), g.IntN(1+g.IntN(2)), g.oneIn(8)
	means := meaning{"price": price, "dealer.owner": owner}
	dealer := fmt.Sprintf(`{"owner":"%sJos%s%d"}`, private, pick(g, `é`, `\u00e9`), owner)
	members := []string{
		`"price":` + pick(g, "900719925474099%d", "900719925474099%d.0", "900719925474099%d0e-1"),
		`"dealer":` + pick(g, dealer, dealer, string(encode(dealer))),
	}
	if members[0] = fmt.Sprintf(members[0], 2+price); dotted {
		members, means[`"a.b"`] = append(members, `"a.b":[1]`), 1
	}
	g.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	text := "{" + strings.Join(members, ",") + "}"
	known[text] = means
	return text
}

// differ returns the paths at which two values differ, in the order of their keys.
func (known meanings) differ(a, b string) []string {
	return slices.DeleteFunc([]string{`"a.b"`, "dealer.owner", "price"}, func(path string) bool {
		x, inA := known[a][path]
		y, inB := known[b][path]
		return x == y && inA == inB
	})
}

// changing returns events of a few entities within some hours, many at the same minute.
func (known meanings) changing(g generator, n int) []event {
	all := g.busy(n, 60)
	for _, e := range all {
		e["timestamp"] = stamp(month(0).Add(time.Duration(g.IntN(240)) * time.Minute))
		if e["entity.type"] != "" {
			e["entity.type"] = pick(g, "red", "green")
		}
		for _, path := range []string{beforeValue, afterValue} {
			if e[path] != "" {
				e[path] = known.spell(g)
			}
		}
	}
	return all
}

func (e event) lost(path string) bool { return strings.Contains(e["erased"], path) }

// drifts returns the items of a walk of drifted entities, and how many events it cannot judge.
func (m model) drifts(known meanings, w *walk) (items []event, unjudged int) {
	query, asOf := w.query, w.first.AsOf
	_, whole := group(slices.SortedFunc(slices.Values(m.matching(nil, asOf)), byTime), entityOf)
	previous := map[string]event{} // of each event that has drifted
	for _, e := range m.matching(query, asOf) {
		var last event
		if key, ok := entityOf(e); ok {
			for _, other := range whole[key] {
				if byTime(other, e) < 0 && (other[afterValue] != "" || other.lost(afterValue)) {
					last = other
				}
			}
		}
		switch {
		case e.lost(beforeValue), e[beforeValue] != "" && last.lost(afterValue):
			unjudged++
		case e[beforeValue] != "" && last != nil && len(known.differ(last[afterValue], e[beforeValue])) > 0:
			previous[e["id"]] = last
		}
	}

	figure, descending := strings.CutPrefix(query.Get("sort"), "-")
	byFigure, inOrder := slices.Contains(sortFigures["entities"], figure), m.ordered(query, asOf)
	if items = m.entities(query, asOf); byFigure {
		if items, inOrder = m.sorted(w), slices.SortedFunc(slices.Values(inOrder), byTime); descending {
			slices.Reverse(inOrder)
		}
	}
	order, drifted := group(slices.DeleteFunc(inOrder, func(e event) bool { return previous[e["id"]] == nil }), entityOf)
	keyOf := func(item event) entityKey { return entityKey{item["type"], item["id"]} }
	items = slices.DeleteFunc(items, func(item event) bool { return drifted[keyOf(item)] == nil })
	for _, item := range items {
		e := drifted[keyOf(item)][0]
		item["drift"] = fmt.Sprintf(`{"count":%d,"event_id":%q,"previous_event_id":%q,"paths":%s}`, len(drifted[keyOf(item)]),
			e["id"], previous[e["id"]]["id"], encode(known.differ(previous[e["id"]][afterValue], e[beforeValue])))
		if !byFigure {
			item["sort_key"] = sortKey(e)
		}
	}
	if !byFigure {
		slices.SortFunc(items, func(a, b event) int { return slices.Index(order, keyOf(a)) - slices.Index(order, keyOf(b)) })
	}
	return items, unjudged
}

type windowStats struct {
	Count       int      `json:"count"`
	Failures    int      `json:"failures"`
	FailureRate *float64 `json:"failure_rate"`
}

type pathStats struct {
	Path     string      `json:"path"`
	Changes  int         `json:"changes"`
	Entities int         `json:"entities"`
	Before   windowStats `json:"before"`
	After    windowStats `json:"after"`
}

type changeStats struct {
	Paths    []pathStats `json:"paths"`
	Total    int         `json:"total_in_scope"`
	Unjudged int         `json:"unjudged"`
	AsOf     int         `json:"as_of"`
}

func (m model) changeStats(known meanings, query url.Values, asOf int) changeStats {
	window, _ := time.ParseDuration(cmp.Or(query.Get("window"), "1h"))
	inScope, changes := m.matching(query, asOf), map[string][]event{}
	stats := changeStats{Paths: []pathStats{}, Total: len(inScope), AsOf: asOf}
	for _, e := range inScope {
		if e.lost(beforeValue) || e.lost(afterValue) {
			stats.Unjudged++
		}
		for _, path := range known.differ(e[beforeValue], e[afterValue]) {
			changes[path] = append(changes[path], e)
		}
	}
	for path, changed := range changes {
		entities, ofEntity := group(changed, entityOf)
		side := func(sign int) (w windowStats) {
			for _, e := range m.matching(nil, asOf) {
				key, ok := entityOf(e)
				if ok && slices.ContainsFunc(ofEntity[key], func(c event) bool {
					return byTime(e, c) == sign && sign*micros(c, e) <= int(window.Microseconds())
				}) {
					w.Count, w.Failures = w.Count+1, w.Failures+len(where([]event{e}, "outcome", "failure"))
					w.FailureRate = new(float64(w.Failures) / float64(w.Count))
				}
			}
			return w
		}
		stats.Paths = append(stats.Paths, pathStats{path, len(changed), len(entities), side(-1), side(1)})
	}
	slices.SortFunc(stats.Paths, func(a, b pathStats) int { return cmp.Or(b.Changes-a.Changes, cmp.Compare(a.Path, b.Path)) })
	return stats
}

func TestDriftsAndChangesEqualTheModel(t *testing.T) {
	f, known := startManual(t), meanings{}
	drifts, doubts := 0, 0
	check := func(rounds int, change func(url.Values)) {
		for range rounds {
			w := &walk{resource: "entities", query: f.wideScope(f.log.matching(nil, len(f.log)))}
			for _, bound := range []string{"from", "to"} {
				if w.query.Del(bound); f.oneIn(3) {
					w.query.Set(bound, stamp(month(0).Add(time.Duration(map[string]int{"to": 120}[bound]+f.IntN(120))*time.Minute)))
				}
			}
			change(w.query)
			query := summaryOf(maps.Clone(w.query))
			if !f.oneIn(4) {
				query.Set("window", pick(f.generator, "1s", "1m", "20m", "100h"))
			}
			got := call[changeStats](f.caller, get("/v1/stats/changes?"+query.Encode()))
			sameJSON(t, query.Encode(), got, f.log.changeStats(known, query, got.AsOf))

			if f.oneIn(3) {
				f.byFigure(w)
			}
			w.query.Set("unrecovered", strconv.FormatBool(f.oneIn(4)))
			w.query.Set("fields", pick(f.generator, "standard", "all"))
			w.query.Set("drifted", "true")
			f.step(w, f.IntN(3))
			f.add(known.changing(f.generator, 3)...)
			want, unjudged := f.log.drifts(known, f.wander(w))
			if sameEvents(t, w.String(), w.items, want); w.first.Unjudged != unjudged || w.last.Unjudged != unjudged {
				t.Errorf("%s: %d and then %d are unjudged, want %d", w, w.first.Unjudged, w.last.Unjudged, unjudged)
			}
			drifts, doubts = drifts+len(want), doubts+unjudged
		}
	}
	f.addInPieces(known.changing(f.generator, 500)...)
	check(20, func(url.Values) {})

	f.erase(`{"actor_id":"n-0"}`)
	f.log.erase(having("actor.id", "n-0"))
	f.add(f.plain(nil))
	afterErasure := len(f.log)
	check(15, func(query url.Values) {
		if query.Del("after_seq"); query.Has("as_of") {
			query.Set("as_of", strconv.Itoa(afterErasure))
		}
	})

	call[event](f.caller, settingPolicy(`{"activity_group":"red","keep":"2s"}`))
	f.awaitAge()
	f.purge(having("activity_group", "red"))
	check(10, func(query url.Values) { retained(query).Del("as_of") })
	if drifts < 300 || doubts < 100 {
		t.Errorf("the walks had only %d drifts and %d unjudged events to compare", drifts, doubts)
	}
}

// history returns events of one entity, a minute apart, with the given before and after values.
func (f *fixture) history(id string, values ...string) []event {
	return times(len(values)/2, func(i int) event {
		return f.plain(event{
			"timestamp": fmt.Sprintf("2026-03-04T09:%02d:00.000000Z", i), "entity.id": id, "actor.id": fmt.Sprint(id, i),
			"activity_group": fmt.Sprint(id, i), beforeValue: values[2*i], afterValue: values[2*i+1],
		})
	})
}

func TestDriftsAndChangesAreGatedAndRecorded(t *testing.T) {
	f := start(t)
	events := f.history("a", `1`, `2`, `3`, `4`)
	f.add(events...)
	standard, byActor, byEntity := f.newKey("acme", "read"), f.newKey("acme", "read,restricted", "actor_id=a1"), f.newKey("acme", "read,restricted", "entity_id=a")
	for _, target := range []string{"/v1/entities?drifted=true&limit=0&", "/v1/entities?drifted=true&", "/v1/stats/changes?"} {
		for who, res := range map[string]int{"no restricted": standard.send(get(target + "to=today")).Status, "a pin": byActor.send(get(target + "actor_id=a1")).Status} {
			if res != http.StatusForbidden {
				t.Errorf("%s with %s: %d", target, who, res)
			}
		}
		for _, entity := range []string{"a&as_of=0", "a"} {
			before := len(f.restrictedReads())
			call[event](byEntity, get(target+"entity_id="+entity))
			if records := f.restrictedReads(); len(records) != before+1 {
				t.Errorf("%s of %s left %d records", target, entity, len(records)-before)
			}
		}
	}
	if !slices.ContainsFunc(f.restrictedReads(), func(e event) bool {
		return strings.Contains(e["context"], fmt.Sprintf(`["%s","%s"],"ids":%s`, beforeValue, afterValue, encode(idsOf(events))))
	}) {
		t.Errorf("no record names the fields and the two events of the drift: %v", f.restrictedReads())
	}
}

func TestLosingAnEventOutsideTheScopeEndsAReadOfDrifts(t *testing.T) {
	f := startManual(t)
	f.add(slices.Concat(f.history("a", `1`, `2`, `3`, `4`), f.history("b", `1`, `2`, `3`, `4`), f.history("c", `1`, `2`, `3`, `4`))...)
	const scope = "from=2026-03-04T09:01:00Z&drifted=true"
	w := f.step(f.step(overList("entities", scope), 1), 1)
	runs := []reportRun{
		f.order(ordering(`{"resource":"entities","scope":{"drifted":true,"entity_id":"a"}}`)),
		f.order(ordering(`{"resource":"changes","scope":{"window":"1m"}}`)),
	}
	for i, want := range []string{
		"type,id,drift.count,drift.event_id,drift.previous_event_id,drift.paths,drift.more_paths\r\n" +
			`"",a,1,` + f.log[1]["id"] + "," + f.log[0]["id"] + `,"[""""]",` + "\r\n",
		"path,changes,entities,before.count,before.failures,before.failure_rate,after.count,after.failures,after.failure_rate\r\n" +
			`"",6,3,3,0,0,3,0,0` + "\r\n",
	} {
		if got := string(f.resultOf(runs[i])); got != "\ufeff"+want {
			t.Errorf("a run has\n%s\nwant\n%s", got, want)
		}
	}

	f.erase(`{"actor_id":"a0"}`)
	f.add(f.plain(nil))
	for _, r := range []string{w.next(1).Target, "/v1/entities?as_of=6&" + scope, "/v1/stats/changes?as_of=6", runs[0].path("/result"), runs[1].path("/result")} {
		if res := f.send(get(r)); res.Status != http.StatusGone {
			t.Errorf("%s after an erasure: %v", r, res)
		}
	}
	if later := f.step(overList("entities", scope), 0).first; *later.Total != 2 || later.Unjudged != 1 {
		t.Errorf("a later read has %d entities and %d unjudged events, want 2 and 1", *later.Total, later.Unjudged)
	}

	call[event](f.caller, settingPolicy(`{"activity_group":"b0","keep":"2s"}`))
	f.awaitAge()
	f.purge(having("activity_group", "b0"))
	for query, status := range map[string]int{
		"entities?activity_group=b1&" + scope:                http.StatusGone,
		"stats/changes?from=2026-03-04T09:01:00Z&window=1m":  http.StatusGone,
		"stats/changes?from=2026-03-04T09:01:00Z&window=59s": http.StatusOK,
		"stats/changes?window=0s":                            http.StatusBadRequest,
		"stats/changes?window=99999999999w":                  http.StatusBadRequest,
		"flows?drifted=true":                                 http.StatusBadRequest,
	} {
		if res := f.send(get("/v1/" + query)); res.Status != status {
			t.Errorf("%s: %v, want %d", query, res, status)
		}
	}
}

func TestValuesWithVeryManyPathsStayBounded(t *testing.T) {
	f := start(t)
	wide := "{" + strings.Join(times(20_000, func(i int) string { return fmt.Sprintf(`"%d":0`, i) }), ",") + "}"
	long := `{"` + strings.Repeat("k", 500_000) + `":` + wide + "}"
	f.add(slices.Concat(f.history("wide", `{}`, `{}`, wide, `{}`), f.history("long", `{}`, `{}`, long, `{}`))...)
	for id, paths := range map[string]int{"wide": 100, "long": 0} {
		drift := decode[struct {
			Paths []string `json:"paths"`
			More  bool     `json:"more_paths"`
		}](t, []byte(f.finish(overList("entities", "drifted=true&entity_id="+id)).items[0]["drift"]))
		if len(drift.Paths) != paths || !drift.More {
			t.Errorf("%s has %d paths, and more: %t", id, len(drift.Paths), drift.More)
		}
		if res := f.send(get("/v1/stats/changes?entity_id=" + id)); res.Status != http.StatusBadRequest {
			t.Errorf("the changes of %s: %v", id, res)
		}
	}
}
