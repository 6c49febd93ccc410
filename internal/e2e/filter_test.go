package e2e

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func init() { statuses["erased"] = 410 }

// filtering returns a query that the test has written, with a filter.
func filtering(text, query string) url.Values {
	values := over(query).query
	values.Set("filter", text)
	return values
}

// refusesErased reports whether a read must fail, because it asks for a snapshot from before the erasure of values that
// it cannot judge. If so it checks that it does.
func (f *fixture) refusesErased(target string, query url.Values, unjudged, erasedAt int) bool {
	f.t.Helper()
	must := unjudged > 0 && query.Has("as_of") && number(query.Get("as_of")) <= erasedAt
	if must {
		f.refused(get(target+"?"+query.Encode()), "erased", "erasure")
	}
	return must
}

func (m model) snapshotOf(query url.Values) int {
	if query.Has("as_of") {
		return number(query.Get("as_of"))
	}
	return len(m)
}

// agreeOnFilter checks the count and the first pages of a clause and of its NOT, and that the counts add up.
func (f *fixture) agreeOnFilter(c clause, scope url.Values, erasedAt int) (selected int) {
	f.t.Helper()
	inScope, sum := f.log.ordered(scope, f.log.snapshotOf(scope)), 0
	unjudged := c.unjudged(inScope)
	for _, c := range []clause{c.not(), c} {
		w := &walk{query: filtering(c.text, scope.Encode()+"&fields=id")}
		if f.refusesErased("/v1/events", w.query, unjudged, erasedAt) {
			return 0
		}
		want := slices.DeleteFunc(slices.Clone(inScope), func(e event) bool { return !c.holds(e) })
		if f.oneIn(2) { // so that the first page does not count
			w.query.Set("include_total", "false")
			f.step(w, 5)
		}
		counted := f.step(&walk{query: filtering(c.text, scope.Encode())}, 0).first
		for range 2 {
			if !w.done() {
				f.step(w, 15)
			}
		}
		selected, sum = *counted.Total, sum+*counted.Total
		if selected != len(want) || counted.Unjudged != unjudged || w.last.Unjudged != unjudged {
			f.t.Errorf("%s in %s: %d events and %d then %d unjudged, want %d and %d", c.text, scope.Encode(), selected, counted.Unjudged, w.last.Unjudged, len(want), unjudged)
		}
		if !w.done() {
			want = want[:min(len(want), len(w.items))]
		}
		sameEvents(f.t, c.text+" in "+scope.Encode(), w.items, project(want, "id"))
	}
	if sum != len(inScope) {
		f.t.Errorf("%s and its NOT add up to %d of %d", c.text, sum, len(inScope))
	}
	return selected
}

func TestFiltersAndFiguresEqualTheModelThroughErasuresAndPurges(t *testing.T) {
	f := startManual(t)
	f.add(f.documented(2600)...) // too many distinct values in one segment to test them all for a page
	f.addInPieces(f.documented(400)...)
	samples, erasedAt := slices.Clone(f.log), -1
	for i, e := range samples {
		samples[i] = maps.Clone(e)
	}
	ask := func(when string) {
		selective := 0
		for range 30 {
			scope := retained(pick(f.generator, url.Values{}, f.narrow(url.Values{}, samples), f.scope(samples)))
			if n := f.agreeOnFilter(f.clause(samples, 3, true), scope, erasedAt); n > 0 {
				selective++
			}
			f.agreeOnFigures(f.clause(samples, 1, true), f.breakdown(summaryOf(scope)), erasedAt)
		}
		if t.Failed() || selective < 10 {
			t.Fatalf("%s, %d filters selected something", when, selective)
		}
	}
	ask("at first")

	f.awaitMerges()
	for _, actor := range []string{"n-0", "n-3"} {
		f.erase(`{"actor_id":"` + actor + `"}`)
		f.log.erase(having("actor.id", actor))
	}
	erasedAt = len(f.log)
	f.add(f.documented(100)...)
	ask("after erasures")

	// What a purge spares is what a filter selects.
	spared := f.clause(samples, 2, false).or(equal("outcome", "failure"))
	f.holdAll([]url.Values{filtering(spared.text, "")})
	f.purge(func(e event) bool { return !spared.holds(e) })
	ask("after a purge of all but " + spared.text)
}

func TestAGroupIsTheFlowThatTheScopeAsksFor(t *testing.T) {
	f := start(t)
	for i, target := range []string{"p-1", "p-1", "p-2"} {
		f.add(f.plain(event{
			"parent_flow.type": "ORDER", "parent_flow.correlation_id": "o-1", "target_flow.type": "PRICING", "target_flow.correlation_id": target,
			"activity_sequence": strconv.Itoa(i),
		}))
	}
	f.add(f.plain(event{"parent_flow.type": "PRICING", "parent_flow.correlation_id": "p-3", "target_flow.type": "QUOTE", "target_flow.correlation_id": "q-1"}))
	for query, want := range map[string]string{
		"group_by=flow_type":                                                  `[["ORDER",3],["PRICING",1]]`,
		"group_by=flow_type&flow_type=PRICING":                                `[["PRICING",4]]`,
		"group_by=flow_type&filter=flow_type=PRIC*":                           `[["PRICING",4]]`,
		"group_by=correlation_id&correlation_id=p-1":                          `[["p-1",2]]`,
		"group_by=target_flow.correlation_id&filter=target_flow.type=PRICING": `[["p-1",2],["p-2",1]]`,
		"group_by=parent_flow.type&flow_type=PRICING":                         `[["ORDER",3],["PRICING",1]]`,
	} {
		f.shows(f.look("/v1/stats/events?"+query), "buckets.#.[group,count]", want)
	}
	f.shows(f.look("/v1/stats/events?flow_type=PRICING&measure=distinct(flow_type)"), "buckets.0.measures.@values", "[1]")
}

func TestABadFilterIsRefusedWithItsPosition(t *testing.T) {
	f := start(t)
	for text, want := range map[string]struct {
		position int
		cause    string
	}{
		`é:"x"`:                           {1, "not a field"},
		`outcome = failed`:                {11, "one of"},
		`"é" AND a OR b`:                  {11, "mixed"},
		`timestamp > yesterday`:           {13, "is a time"},
		`(a`:                              {1, "not closed"},
		strings.Repeat("a ", 201):         {401, "200 terms"},
		strings.Repeat("(", 33):           {33, "32 deep"},
		strings.Repeat("a", 16<<10) + "a": {16<<10 + 1, "16 KiB"},
	} {
		for _, path := range []string{"events", "entities", "flows", "stats/events", "stats/flows", "stats/changes"} {
			r := get("/v1/" + path + "?" + filtering(text, "").Encode())
			f.refused(r, "invalid_parameter", want.cause)
			f.shows(gjson.ParseBytes(f.send(r).Body), "position", strconv.Itoa(want.position))
		}
	}
}
