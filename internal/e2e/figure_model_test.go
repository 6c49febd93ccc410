package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// figurePath returns one to group by or to measure. A test of their own has the two that stand for either flow.
func (g generator) figurePath() string {
	for {
		if path := g.path(true); path != "flow_type" && path != "correlation_id" {
			return path
		}
	}
}

// breakdown adds to a scope, at random, an interval, groups, a rank and measures.
func (g generator) breakdown(query url.Values) url.Values {
	query.Set("interval", pick(g, "none", "none", "day", "week", "hour_of_day", "day_of_week"))
	query.Set("timezone", pick(g, "UTC", "Asia/Kolkata", "America/St_Johns"))
	addNew := func(name, value string) {
		if !slices.Contains(query[name], value) {
			query.Add(name, value)
		}
	}
	for range g.IntN(4) {
		addNew("group_by", g.figurePath())
		query.Set("rank", pick(g, "count", "failures", "failure_rate"))
		if len(query["group_by"]) > 1 || g.oneIn(2) {
			query.Set("top", strconv.Itoa(1+g.IntN(6)))
		}
	}
	for range g.IntN(4) {
		numbers := pick(g, "context.n", "context.v", "context.list.v", "context.serial", "activity_sequence", "raw.n")
		addNew("measure", pick(g, "distinct("+g.figurePath()+")", pick(g, "sum", "avg", "min", "max", "p50", "p90", "p99")+"("+numbers+")"))
	}
	return query
}

func (e event) presentAt(path string) []any {
	return slices.DeleteFunc(e.at(path), func(v any) bool { return !present(v) })
}

func (e event) groupAt(path string) string {
	switch values := e.presentAt(path); len(values) {
	case 0:
		return ""
	case 1:
		return canonicalText(values[0])
	default:
		return "[" + strings.Join(times(len(values), func(i int) string { return canonicalJSON(values[i]) }), ",") + "]"
	}
}

func partsOf(measure string) (function, path string) {
	function, path, _ = strings.Cut(strings.TrimSuffix(measure, ")"), "(")
	return function, path
}

// measured returns a measure of some events, or nil, and how many have no value for it.
func measured(measure string, events []event) (result *big.Rat, unmeasured int) {
	function, path := partsOf(measure)
	numbers, sum, distinct := []*big.Rat{}, new(big.Rat), map[string]bool{}
	for _, e := range events {
		values := slices.DeleteFunc(e.presentAt(path), func(v any) bool { return function != "distinct" && rational(v) == nil })
		if len(values) == 0 {
			unmeasured++
		}
		for _, v := range values {
			if distinct[canonicalText(v)] = true; function != "distinct" {
				numbers, sum = append(numbers, rational(v)), sum.Add(sum, rational(v))
			}
		}
	}
	slices.SortFunc(numbers, (*big.Rat).Cmp)
	switch n := len(numbers); {
	case function == "distinct":
		return big.NewRat(int64(len(distinct)), 1), unmeasured
	case function == "sum":
		return sum, unmeasured
	case n == 0:
		return nil, unmeasured
	case function == "avg":
		return sum.Quo(sum, big.NewRat(int64(n), 1)), unmeasured
	}
	percent := map[string]int{"min": 0, "p50": 50, "p90": 90, "p99": 99, "max": 100}[function]
	return numbers[max((len(numbers)*percent+99)/100-1, 0)], unmeasured
}

// nearly reports whether a number is the one wanted, or for a mean has its first 15 digits.
func nearly(measure string, got gjson.Result, want *big.Rat) bool {
	n, ok := new(big.Rat).SetString(got.Raw)
	if !ok || want == nil {
		return want == nil && got.Raw == "null"
	}
	room := new(big.Rat)
	if strings.HasPrefix(measure, "avg") {
		room.Abs(room.Mul(want, big.NewRat(1, 1e14)))
	}
	return n.Abs(n.Sub(n, want)).Cmp(room) <= 0
}

// periodOf returns the start or the slot of a time's bucket.
func periodOf(at time.Time, interval string, zone *time.Location) string {
	sinceMonday := (int(at.In(zone).Weekday()) + 6) % 7
	switch interval {
	case "hour_of_day":
		return fmt.Sprintf("%2d", at.In(zone).Hour())
	case "day_of_week":
		return strconv.Itoa(sinceMonday + 1)
	case "week":
		year, month, day := at.In(zone).Date()
		return startOf(time.Date(year, month, day-sinceMonday, 12, 0, 0, 0, zone), "day", zone)
	}
	return startOf(at, interval, zone)
}

// byRank orders two groups by their events, the highest first.
func byRank(rank string, a, b []event) int {
	failed, otherFailed := outcomesOf(a)["failure"], outcomesOf(b)["failure"]
	return cmp.Or(map[string]int{"failures": otherFailed - failed, "failure_rate": otherFailed*len(a) - failed*len(b)}[rank], len(b)-len(a))
}

// A cell is where an event is counted. Its groups have a zero byte between each two.
type cell struct{ period, rest, groups string }

// cellsOf returns the buckets of some events, in order.
func cellsOf(events []event, query url.Values) (cells []cell, members map[cell][]event) {
	zone, _ := time.LoadLocation(query.Get("timezone"))
	paths, rank := query["group_by"], query.Get("rank")
	groupsOf := func(e event) (string, bool) {
		return strings.Join(times(len(paths), func(i int) string { return e.groupAt(paths[i]) }), "\x00"), true
	}
	byName := func(a, b string) int { // as they are spelled in JSON, less the quotes
		spelled := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
		return cmp.Compare(spelled(a), spelled(b))
	}
	top, of := group(events, groupsOf)
	if query.Has("top") {
		slices.SortFunc(top, func(a, b string) int { return cmp.Or(byRank(rank, of[a], of[b]), byName(a, b)) })
		top = top[:min(len(top), number(query.Get("top")))]
	}
	cells, members = group(events, func(e event) (cell, bool) {
		period := periodOf(instant(e["timestamp"]), query.Get("interval"), zone)
		if groups, _ := groupsOf(e); !query.Has("top") || slices.Contains(top, groups) {
			return cell{period, "", groups}, true
		}
		return cell{period, "true", strings.Repeat("\x00", len(paths)-1)}, true
	})
	slices.SortFunc(cells, func(a, b cell) int {
		return cmp.Or(cmp.Compare(a.period, b.period), cmp.Compare(a.rest, b.rest), byRank(rank, members[a], members[b]), byName(a.groups, b.groups))
	})
	return cells, members
}

// agreeOnFigures checks the buckets of a breakdown of what a clause selects.
func (f *fixture) agreeOnFigures(c clause, query url.Values, erasedAt int) {
	f.t.Helper()
	query, read := filtering(c.text, query.Encode()), restrictedIn(query["group_by"]...)
	for _, measure := range query["measure"] {
		_, path := partsOf(measure)
		read = append(read, restrictedIn(path)...)
	}
	asOf := f.log.snapshotOf(query)
	unjudged, events := c.unjudged(f.log.matching(query, asOf), read...), f.log.only(c).matching(query, asOf)
	if f.refusesErased("/v1/stats/events", query, unjudged, erasedAt) {
		return
	}
	answer := f.look("/v1/stats/events?" + query.Encode())
	buckets := answer.Get("buckets").Array()
	cells, members := cellsOf(events, query)
	if len(buckets) != len(cells) || int(answer.Get("total_in_scope").Int()) != len(events) || int(answer.Get("unjudged").Int()) != unjudged {
		f.t.Errorf("%v: got %d buckets and %s, want %d of %d events and %d unjudged", query, len(buckets), answer.Get("{total_in_scope,unjudged}"), len(cells), len(events), unjudged)
		return
	}
	for i, b := range buckets {
		want, events := cells[i], members[cells[i]]
		got := cell{b.Get("start").Str + b.Get("slot").Raw, b.Get("rest").Raw, strings.Join(decode[[]string](f.t, []byte(cmp.Or(b.Get("groups").Raw, "[]"))), "\x00")}
		want.period = strings.TrimSpace(want.period)
		if got != want || int(b.Get("count").Int()) != len(events) || !maps.Equal(decode[outcomes](f.t, []byte(b.Get("outcomes").Raw)), outcomesOf(events)) {
			f.t.Errorf("%v: bucket %d is %s, want %q with %v", query, i, b.Raw, want, outcomesOf(events))
			return
		}
		for _, measure := range query["measure"] {
			number, unmeasured := measured(measure, events)
			if !nearly(measure, b.Get("measures").Map()[measure], number) || int(b.Get("unmeasured").Map()[measure].Int()) != unmeasured {
				f.t.Errorf("%v: bucket %d is %s, want %s to be %v with %d unmeasured", query, i, b.Raw, measure, number, unmeasured)
				return
			}
		}
	}
}
