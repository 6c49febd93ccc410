package store

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
)

// Every way of finding rows gives what a filter over all the events gives.
func TestPagesMatchAScanOfEverything(t *testing.T) {
	const size = 24_000
	random := rand.New(rand.NewPCG(1, 2))
	s, start := newStore(t), time.Date(1969, 12, 30, 0, 0, 0, 0, time.UTC)
	check(t, s.PreparePartitions(t.Context(), start.AddDate(0, 0, 3)))
	log := newLog(t, s, 1)

	someTime := func() time.Time {
		at := start.Add(time.Duration(random.Int64N(int64(4 * 24 * time.Hour))))
		if random.IntN(3) == 0 { // a crowded minute
			at = start.Add(50*time.Hour + time.Duration(random.Int64N(int64(time.Minute))))
		}
		return at.Truncate([]time.Duration{time.Microsecond, time.Millisecond, time.Second, time.Minute}[random.IntN(4)])
	}
	// A few values are common and many rare. The late ones come after the dictionary has stopped taking any.
	someValue := func(late bool) string {
		switch roll := random.IntN(20); {
		case roll < 12 && late:
			return "late"
		case roll < 12:
			return `early%_\`
		case roll < 14:
			return fmt.Sprint(random.IntN(4))
		case roll == 14:
			return strings.Repeat("long", 256) // too long to be a word
		default:
			return fmt.Sprintf("ff%02x25%04x", random.IntN(256), random.IntN(16))
		}
	}
	var events []event.Event
	// Most events arrive in order of time.
	arrivals := make([]time.Time, size)
	for i := range arrivals {
		arrivals[i] = someTime()
	}
	slices.SortFunc(arrivals, time.Time.Compare)
	for i, at := range arrivals {
		if random.IntN(2000) == 0 {
			at = someTime()
		}
		pairs := []string{"outcome", event.Outcomes[min(random.IntN(20), random.IntN(4))]}
		for _, key := range []string{"activity_type", "entity.id", "actor.id", "parent_flow.correlation_id", "target_flow.correlation_id", "a", "b"} {
			pairs = append(pairs, key, someValue(i > size/2))
		}
		for k := range maxHashed * (random.IntN(100) / 99) {
			pairs = append(pairs, fmt.Sprint("c", 100+k), "x")
		}
		events = append(events, newEventAt(at, pairs...))
	}

	stored := 0
	for round, upTo := range []int{size * 7 / 8, size * 7 / 8, size, size} {
		if store(t, s, log, events[stored:upTo]); round%2 == 1 {
			tallyAll(t, s)
		}
		stored = upTo
		for range min(10+50*round, 50) {
			params := url.Values{"sort": {[]string{"timestamp", "-timestamp", "seq"}[random.IntN(3)]}, "limit": {fmt.Sprint(150 + random.IntN(51))}}
			for range random.IntN(3) {
				name := []string{"activity_type", "entity_id", "actor_id", "correlation_id", "metadata.a", "metadata.b"}[random.IntN(6)]
				for range 1 + random.IntN(2) {
					params.Add(name, someValue(random.IntN(2) == 0))
				}
			}
			times := []time.Time{someTime(), someTime()}
			slices.SortFunc(times, time.Time.Compare)
			for name, value := range []string{event.Outcomes[random.IntN(4)], times[0].Format(time.RFC3339Nano), times[1].Format(time.RFC3339Nano),
				fmt.Sprint(stored - random.IntN(1+stored>>(random.IntN(3)/2*6))), "false"} {
				if random.IntN(3) == 0 {
					params.Set([]string{"outcome", "from", "to", "as_of", "include_total"}[name], value)
				}
			}
			if params.Get("sort") == "seq" && !params.Has("as_of") && random.IntN(2) == 0 {
				params.Set("after_seq", fmt.Sprint(random.IntN(stored)))
			}
			checkWalk(t, s, log, params, events[:stored])
		}
	}
}

func checkWalk(t *testing.T, s *Store, log LogID, params url.Values, events []event.Event) {
	t.Helper()
	q := firstPage(t, params)
	keyOf := func(e *event.Event) keyset.Key { return keyset.Key{Timestamp: e.Timestamp, ID: e.ID, Seq: e.Seq} }
	var want, got []keyset.Key
	for i := range events {
		if e := &events[i]; q.AfterSeq < e.Seq && e.Seq <= q.AsOf && q.From <= e.Timestamp && e.Timestamp < q.To && q.Filters.Unmatched(e) == nil {
			want = append(want, keyOf(e))
		}
	}
	slices.SortFunc(want, q.Sort.Compare)

	counted := q.Count
	for more := true; more; {
		before := len(got)
		//completeness:ignore the test compares the pages with a scan of everything
		more = turn(t, s, log, q, func(e *event.Event) {
			if got = append(got, keyOf(e)); !slices.Equal(e.AppendSent(nil), events[e.Seq-1].AppendSent(nil)) {
				t.Fatalf("stored %s, read %s", events[e.Seq-1].AppendSent(nil), e.AppendSent(nil))
			}
		})
		if more && len(got)-before != q.Limit {
			t.Fatalf("%.400s: a page with more to come has %d events", params.Encode(), len(got)-before)
		}
	}
	if !slices.Equal(got, want) || counted && q.Total != int64(len(want)) {
		t.Errorf("%.400s: read %d events of a total of %d, want %d", params.Encode(), len(got), q.Total, len(want))
	}
}
