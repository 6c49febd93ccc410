package e2e

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
)

// sameJSON fails the test unless two values have the same JSON.
func sameJSON(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := gocmp.Diff(decode[any](t, encode(want)), decode[any](t, encode(got))); diff != "" {
		t.Errorf("%s (-want +got):\n%.2500s", what, diff)
	}
}

type outcomes map[string]int

func outcomesOf(events []event) outcomes {
	counts := outcomes{"success": 0, "failure": 0, "pending": 0, "unknown": 0}
	for _, e := range events {
		counts[e["outcome"]]++
	}
	return counts
}

type bucket struct {
	Start    string   `json:"start"`
	Group    string   `json:"group"`
	Rest     bool     `json:"rest"`
	Count    int      `json:"count"`
	Outcomes outcomes `json:"outcomes"`
}

type eventStats struct {
	Buckets []bucket `json:"buckets"`
	Total   int      `json:"total_in_scope"`
	AsOf    int      `json:"as_of"`
	query   url.Values
}

// summaryOf leaves out of a scope what only a list takes.
func summaryOf(query url.Values) url.Values {
	query.Del("sort")
	query.Del("after_seq")
	return query
}

func (g generator) statsQuery(log model) url.Values {
	query := summaryOf(g.wideScope(log))
	query.Set("interval", pick(g, "none", "minute", "hour", "day", "month"))
	query.Set("timezone", pick(g, "UTC", "Asia/Kolkata", "America/St_Johns", "Europe/Berlin", "Australia/Lord_Howe"))
	if !g.oneIn(4) {
		query.Set("group_by", pick(g, filterNames...))
		if g.oneIn(2) {
			query.Set("top", strconv.Itoa(1+g.IntN(4)))
		}
	}
	return query
}

func (c caller) eventStats(query url.Values) eventStats {
	c.t.Helper()
	stats := call[eventStats](c, get("/v1/stats/events?"+query.Encode()))
	stats.query = query
	return stats
}

// startOf finds where the bucket of a time starts, by going back for as long as the clock reads the same.
func startOf(at time.Time, interval string, zone *time.Location) string {
	layout := map[string]string{"minute": "2006-01-02 15:04 -070000", "hour": "2006-01-02 15 -070000", "day": time.DateOnly, "month": "2006-01"}[interval]
	if layout == "" {
		return ""
	}
	at = at.Truncate(time.Second).In(zone)
	for _, step := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		for at.Add(-step).Format(layout) == at.Format(layout) {
			at = at.Add(-step)
		}
	}
	return stamp(at)
}

func (got eventStats) check(t *testing.T, m model) {
	t.Helper()
	query, events := got.query, m.matching(got.query, got.AsOf)
	zone, err := time.LoadLocation(query.Get("timezone"))
	if err != nil {
		t.Fatal(err)
	}
	groupOf := func(e event) (name string, _ bool) {
		for _, path := range filtered(query.Get("group_by")) {
			if slices.Contains(query[query.Get("group_by")], e[path]) { // of two flows, the one that is asked for
				return e[path], true
			}
			name = cmp.Or(name, e[path])
		}
		return name, true
	}
	top, sizes := group(events, groupOf)
	slices.SortFunc(top, func(a, b string) int { return cmp.Or(len(sizes[b])-len(sizes[a]), cmp.Compare(a, b)) })
	if query.Has("top") {
		top = top[:min(len(top), number(query.Get("top")))]
	}
	type place struct {
		start, group string
		rest         int
	}
	places, members := group(events, func(e event) (place, bool) {
		start := startOf(instant(e["timestamp"]), query.Get("interval"), zone)
		if name, _ := groupOf(e); slices.Contains(top, name) {
			return place{start, name, 0}, true
		}
		return place{start, "", 1}, true
	})
	slices.SortFunc(places, func(a, b place) int {
		return cmp.Or(cmp.Compare(a.start, b.start), a.rest-b.rest, len(members[b])-len(members[a]), cmp.Compare(a.group, b.group))
	})
	want := eventStats{Total: len(events), AsOf: got.AsOf}
	for _, p := range places {
		want.Buckets = append(want.Buckets, bucket{p.start, p.group, p.rest == 1, len(members[p]), outcomesOf(members[p])})
	}
	sameJSON(t, "the stats of "+query.Encode(), got, want)
}

func TestEventStatsMatchTheModel(t *testing.T) {
	f := start(t)
	for round := range 3 {
		if f.addInPieces(f.events(700)...); round == 1 {
			f.awaitMerges()
		}
		for range 70 {
			f.eventStats(f.statsQuery(f.log)).check(t, f.log)
		}
	}
}

func TestEventStatsAcrossClockChanges(t *testing.T) {
	f := start(t)
	changes := map[string][]string{
		"Europe/Berlin":       {"2025-03-30T01:00:00Z", "2025-10-26T01:00:00Z"},
		"Australia/Lord_Howe": {"2025-04-05T15:00:00Z", "2025-10-04T15:30:00Z"}, // by half an hour
		"America/Sao_Paulo":   {"2017-10-15T03:00:00Z", "2018-02-18T02:00:00Z"}, // at midnight
		"Asia/Kathmandu":      {"1985-12-31T18:30:00Z"},
	}
	for _, at := range slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(changes))...))) {
		f.add(times(200, func(i int) event {
			return f.plain(event{"actor.id": "someone", "timestamp": stamp(instant(at).Add(time.Duration(i-100) * 15 * time.Minute))})
		})...)
	}
	for zone := range changes {
		for _, interval := range []string{"hour", "day", "month"} {
			for _, grouping := range []string{"outcome", "actor_id"} {
				f.eventStats(url.Values{"timezone": {zone}, "interval": {interval}, "group_by": {grouping}}).check(t, f.log)
			}
		}
	}
	var quarters []int
	for _, day := range []string{"from=2025-03-30&to=2025-03-31", "from=2025-10-26&to=2025-10-27"} {
		quarters = append(quarters, f.eventStats(over(day + "&interval=day&timezone=Europe/Berlin").query).Buckets[0].Count)
	}
	if want := []int{23 * 4, 25 * 4}; !slices.Equal(quarters, want) {
		t.Errorf("Berlin's short and long days have %v quarters of an hour, want %v", quarters, want)
	}
}

func TestTooManyBuckets(t *testing.T) {
	const most = 10_000
	f := start(t)
	f.add(times(most+1, func(i int) event {
		return f.plain(event{"entity.id": strconv.Itoa(i), "timestamp": stamp(month(0).Add(time.Duration(i) * time.Minute))})
	})...)
	for _, query := range []string{"interval=minute", "group_by=entity_id"} {
		f.refused(get("/v1/stats/events?"+query), "invalid_parameter", "10000 buckets")
		if got := f.eventStats(over(query + "&as_of=10000").query); len(got.Buckets) != most || got.Total != most {
			t.Errorf("%s: %d buckets of %d events", query, len(got.Buckets), got.Total)
		}
	}
	f.eventStats(over("group_by=entity_id&top=2").query).check(t, f.log)
}
