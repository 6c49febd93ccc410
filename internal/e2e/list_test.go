package e2e

import (
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func TestTheDefaultPageIsTheNewestFifty(t *testing.T) {
	f := start(t)
	if p := call[page](f.caller, get("/v1/events")); len(p.Items) != 0 || p.NextCursor != nil || *p.Total != 0 || p.AsOf != 0 {
		t.Errorf("an empty log gives %+v", p)
	}

	f.add(f.events(51)...)
	p := call[page](f.caller, get("/v1/events"))
	sameEvents(t, "the default page", p.Items, project(f.log.ordered(nil, 51)[:50], "standard"))
	if p.NextCursor == nil || *p.Total != 51 {
		t.Errorf("next_cursor is %v and total_in_scope is %d", p.NextCursor, *p.Total)
	}
}

func TestTheCursorIsNullExactlyWhenNothingIsLeft(t *testing.T) {
	f := start(t)
	f.add(f.events(6)...)
	for _, query := range []string{"include_total=true", "include_total=false", "include_total=false&sort=seq"} {
		w := over(query)
		for i, limit := range []int{0, 3, 0, 3} {
			if f.step(w, limit); w.done() != (i == 3) {
				t.Fatalf("%s: after %d of 6 items, next_cursor is null: %t", w, len(w.items), w.done())
			}
		}
		f.log.check(t, w)

		if w := f.step(over(query+"&entity_id=nothing"), 0); !w.done() {
			t.Errorf("%s: an empty scope has a cursor", w)
		}
	}
}

func TestAWalkThatBeganUncountedCanAskForItsTotal(t *testing.T) {
	f := start(t)
	f.add(f.events(20)...)
	w := f.step(over("include_total=false"), 7)
	f.add(f.events(5)...)

	w.query.Del("include_total")
	if p := call[page](f.caller, w.next(maxLimit)); *p.Total != 20 || len(p.Items) != 13 || p.NextCursor != nil {
		t.Errorf("the last page has %d items of %d, and the cursor %v", len(p.Items), *p.Total, p.NextCursor)
	}
}

func TestAnEventThatMatchesBothFlowsCountsOnce(t *testing.T) {
	f := start(t)
	for _, flows := range [][2]string{{"a", "a"}, {"a", "b"}, {"b", "a"}, {"b", "b"}, {"c", "c"}} {
		f.add(f.plain(event{
			"parent_flow.type": flows[0], "parent_flow.correlation_id": flows[0],
			"target_flow.type": flows[1], "target_flow.correlation_id": flows[1],
		}))
	}
	for query, want := range map[string]int{
		"correlation_id=a": 3, "correlation_id=a&correlation_id=b": 4, "correlation_id=a&correlation_id=a": 3,
		"flow_type=a": 3, "flow_type=a&flow_type=b": 4, "flow_type=a&correlation_id=b": 2, "correlation_id=a,b": 0,
	} {
		if got := len(f.all(query)); got != want {
			t.Errorf("%s: %d events, want %d", query, got, want)
		}
	}
}

// between fails the test unless a query gives the events from one time up to another.
func (f *fixture) between(query string, from, to time.Time) {
	f.t.Helper()
	want := f.log.ordered(over("from="+stamp(from)+"&to="+stamp(to)).query, len(f.log))
	if len(want) == 0 {
		f.t.Fatalf("the test has no event for %s", query)
	}
	sameEvents(f.t, query, f.all(query), want)
}

func (f *fixture) addAt(moments ...time.Time) {
	f.t.Helper()
	f.add(times(len(moments), func(i int) event { return f.plain(event{"timestamp": stamp(moments[i])}) })...)
}

func TestDatesAreInTheGivenZone(t *testing.T) {
	f := start(t)
	f.addAt(times(4*96, func(i int) time.Time {
		return instant("2026-03-07T00:00:00Z").Add(time.Duration(i) * 15 * time.Minute)
	})...)

	const day = "from=2026-03-08&to=2026-03-09"
	f.between(day, instant("2026-03-08T00:00:00Z"), instant("2026-03-09T00:00:00Z"))
	f.between(day+"&timezone=Asia/Kathmandu", instant("2026-03-08T00:00:00+05:45"), instant("2026-03-09T00:00:00+05:45"))
	f.between(day+"&timezone=America/New_York", instant("2026-03-08T00:00:00-05:00"), instant("2026-03-09T00:00:00-04:00"))
	// In Havana that day has no midnight, and starts at one.
	f.between(day+"&timezone=America/Havana", instant("2026-03-08T01:00:00-04:00"), instant("2026-03-09T00:00:00-04:00"))
}

func TestRelativeTimes(t *testing.T) {
	f := start(t)
	const day = 24 * time.Hour
	now := time.Now().UTC()
	ago := func(d time.Duration) time.Time { return now.Add(-d) }
	f.addAt(ago(10*time.Minute), ago(6*time.Hour), ago(18*time.Hour), ago(10*day), ago(20*day), ago(40*day))

	f.between("from=-1800s", ago(30*time.Minute), now)
	f.between("from=-12h&to=-30m", ago(12*time.Hour), ago(30*time.Minute))
	f.between("from=-30d&to=-2w", ago(30*day), ago(14*day))

	// The zone is one in which it is about noon, so that the day cannot turn during the test.
	offset := 12 - now.Hour()
	noon := now.In(time.FixedZone("", offset*3600))
	today := time.Date(noon.Year(), noon.Month(), noon.Day(), 0, 0, 0, 0, noon.Location())
	f.addAt(today, today.Add(-time.Microsecond), today.Add(-day), today.Add(-day-time.Microsecond))
	zone := url.QueryEscape(fmt.Sprintf("Etc/GMT%+d", -offset)) // These names count westward.
	f.between("from=yesterday&to=today&timezone="+zone, today.Add(-day), today)
}

func TestARelativeTimeIsFixedByTheFirstPage(t *testing.T) {
	f := start(t)
	now := time.Now()
	f.addAt(times(100, func(i int) time.Time { return now.Add(time.Duration(i-80) * 100 * time.Millisecond) })...)

	w := f.step(over("from=-5s"), 1)
	harness.Eventually(t, "an event has aged out of the range", func() bool {
		return w.done() || f.count("from=-5s") < *w.first.Total
	})
	sameEvents(t, w.String(), f.finish(w).items, f.log.ordered(nil, len(f.log))[:*w.first.Total])
}
