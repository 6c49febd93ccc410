package e2e

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestTheSameEventIsStoredOnce(t *testing.T) {
	f := start(t)
	events := f.events(40)
	f.add(events...)

	if r := f.append(events...); r.Accepted != 0 || r.AsOf != 40 {
		t.Errorf("a whole request sent again: %+v", r)
	}
	fresh := f.full()
	f.log.add(fresh)
	if r := f.append(events[3], fresh, fresh, events[3]); r.Accepted != 1 || r.AsOf != 41 {
		t.Errorf("one new event twice, among stored ones: %+v", r)
	}
	f.agreeOnAll()

	if r := f.newKey("other", "write").append(fresh.with(event{"error_code": "other"})); r.Accepted != 1 {
		t.Errorf("the same id in another tenant: %+v", r)
	}
}

func TestADuplicateIsJudgedByItsValues(t *testing.T) {
	f := start(t)
	call[receipt](f.caller, post("/v1/events", []byte(`{"id":"01943c5e-7b2a-7c11-9a3e-5d1f0b6c8e21",
		"timestamp":"2026-03-04T09:15:02.12Z","activity_type":"é","metadata":{"a":"1","b":"2"},"context":{"n":[1,2]}}`)))

	r := call[receipt](f.caller, post("/v1/events", []byte(`{"context": { "n": [1, 2] }, "metadata": {"b":"2","a":"1"},
		"activity_type":"\u00e9", "error_code":null, "actor":null, "raw":null,
		"timestamp":"2026-03-04T14:45:02.1200009+05:30", "id":"01943C5E-7B2A-7C11-9A3E-5D1F0B6C8E21"}`)))
	if r.Duplicates != 1 {
		t.Errorf("the same values, spelled otherwise: %+v", r)
	}
}

func TestAnyOtherValueIsAConflict(t *testing.T) {
	f := start(t)
	stored := f.full().with(event{"outcome": "pending", "activity_sequence": "4"})
	f.add(stored)

	others := event{"timestamp": stamp(instant(stored["timestamp"]).Add(time.Microsecond)), "outcome": "failure"}
	for _, path := range slices.Sorted(maps.Keys(stored)) {
		if path == "id" {
			continue
		}
		other, special := others[path]
		if !special {
			other = "12" // As good a string as it is JSON.
			without := maps.Clone(stored)
			if delete(without, path); path != "activity_type" {
				f.refused(appending(without), "id_conflict", stored["id"])
			}
		}
		f.refused(appending(stored.with(event{path: other})), "id_conflict", stored["id"])
	}
	f.refused(appending(stored.with(event{"metadata.more": "x"})), "id_conflict", stored["id"])

	twin := f.full()
	f.refused(appending(twin, twin.with(event{"raw": "1"})), "id_conflict", twin["id"])
	f.agreeOnAll()
}

func TestCopiesOfANewIDAreComparedWithTheFirst(t *testing.T) {
	f := start(t)
	first := f.full()
	rival := first.with(event{"error_code": "another"})
	p := f.refused(appending(first, rival, rival, first), "id_conflict", first["id"])
	if len(p.Errors) != 2 || p.Errors[0].Index != 1 || p.Errors[1].Index != 2 {
		t.Errorf("the refusal lists %+v, want the two rivals", p.Errors)
	}
}

func TestAnIDIsUniqueWhateverTheTimestamp(t *testing.T) {
	f := start(t)
	for _, home := range []time.Time{month(0), month(1), month(-7), time.Unix(0, 0)} {
		home = home.Add(time.Hour)
		for _, away := range []time.Time{
			home.Add(time.Microsecond), home.Add(time.Millisecond), home.Add(-time.Microsecond),
			month(0), month(1), month(30), time.Unix(-1, 0),
		} {
			// An id that tells its event's time comes first or second, or the id tells no time at all.
			for _, c := range [][2]event{
				pair(f.plain(event{"id": f.uuidAt(home).String()}), home, away),
				pair(f.plain(event{"id": f.uuidAt(home).String()}), away, home),
				pair(f.plain(event{"id": f.uuid().String()}), home, away),
			} {
				f.refused(appending(c[0], c[1]), "id_conflict", c[0]["id"])
				f.add(c[0])
				f.refused(appending(c[1]), "id_conflict", c[0]["id"])
			}
		}
	}
	f.agreeOnAll()
	sameEvents(t, "each id", f.batchGet(idsOf(f.log), "standard").Items, f.log)
}

// pair returns one event at two times.
func pair(e event, first, second time.Time) [2]event {
	return [2]event{e.with(event{"timestamp": stamp(first)}), e.with(event{"timestamp": stamp(second)})}
}

func TestConcurrentDuplicatesOnTwoServers(t *testing.T) {
	f := start(t)
	pool := f.events(40)
	requests := times(24, func(int) []event { return times(10, func(int) event { return pick(f.generator, pool...) }) })

	accepted := 0
	for _, w := range f.together(append(requests, pool), f.caller, as(t, f.site.Serve(), f.key)) {
		if w.Status != http.StatusOK {
			t.Fatalf("a request of duplicates got %v", w.Response)
		}
		r := decode[receipt](t, w.Body)
		accepted += r.Accepted
		for _, e := range f.batchGet(r.IDs, "id").Items {
			if decode[int](t, []byte(e["seq"])) > r.AsOf {
				t.Errorf("%v is not in the snapshot of %+v", e, r)
			}
		}
	}
	if total := f.count(""); accepted != len(pool) || total != len(pool) {
		t.Errorf("of %d events, %d were accepted and %d stored", len(pool), accepted, total)
	}
}

func TestConcurrentRivalsForAnIDOnTwoServers(t *testing.T) {
	f := start(t)
	id := f.uuidAt(month(0)).String()
	rivals := times(12, func(i int) []event {
		return []event{f.full(), f.plain(event{"id": id, "timestamp": stamp(month(i - 5)), "raw": `"private"`})}
	})

	var winners []write
	for _, w := range f.together(rivals, f.caller, as(t, f.site.Serve(), f.key)) {
		if w.Status == http.StatusOK {
			winners = append(winners, w)
		} else if w.Status != http.StatusConflict || !strings.Contains(string(w.Body), id) {
			t.Errorf("a rival got %v", w.Response)
		}
	}
	if len(winners) != 1 {
		t.Fatalf("%d requests won the id", len(winners))
	}
	f.absorb(winners)
}
