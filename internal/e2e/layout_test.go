package e2e

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"testing"
	"time"
)

// These tests cross each size at which the store changes how it keeps or finds events.

// probe compares the count and the first two pages of a query with the model, as it stands and within random
// ranges and snapshots.
func (f *fixture) probe(filter string) {
	f.t.Helper()
	if len(f.log.matching(over(filter).query, len(f.log))) == 0 {
		f.t.Fatalf("the test has no event that matches %s", filter)
	}
	for i := range 5 {
		w := over(filter)
		if i > 0 {
			f.narrow(w.query, f.log)
		}
		if f.step(w, 10); !w.done() {
			f.step(w, 10)
		}
		want := f.log.ordered(w.query, w.first.AsOf)
		if *w.first.Total != len(want) {
			f.t.Errorf("%s: total_in_scope is %d, want %d", w, *w.first.Total, len(want))
		}
		sameEvents(f.t, w.String(), w.items, project(want[:min(20, len(want))], "standard"))
	}
}

func TestValuesBeyondADictionarysFirstPage(t *testing.T) {
	const many = 1024
	f := start(t)
	round := func(values int) []event {
		return times(values, func(i int) event {
			n := strconv.Itoa(i)
			return f.plain(event{"actor.id": "u" + n, "metadata.order": "o" + n, "metadata.half": strconv.Itoa(i % 2)})
		})
	}
	compare := func() {
		for _, i := range []int{0, many - 1, many, many + 1, many + 99} {
			f.probe(fmt.Sprintf("actor_id=u%d", i))
			f.probe(fmt.Sprintf("metadata.order=o%d&metadata.half=%d", i, i%2))
		}
		f.probe("actor_id=u3&actor_id=u1100&actor_id=nobody")
		f.probe("metadata.order=o3&metadata.order=o1100&metadata.order=none")
	}

	f.add(round(many + 100)...)
	compare()
	f.serve() // which has nothing cached
	f.addInPieces(round(many + 100)...)
	compare()
	f.agreeOnAll()
}

func TestManyCombinationsOfValues(t *testing.T) {
	const many = 16384
	f := start(t)
	combination := func(i int) event {
		return f.plain(event{
			"activity_type": "t" + strconv.Itoa(i/128), "error_code": "c" + strconv.Itoa(i%128),
			"target_flow.type": "f" + strconv.Itoa(i%3), "actor.role": "r" + strconv.Itoa(i%2),
		})
	}
	events := times(many+2048, combination)
	f.addInPieces(events...)
	f.awaitMerges()
	f.add(times(400, func(i int) event { return combination(many - 200 + i) })...)

	for _, filter := range []string{
		"activity_type=t0", "activity_type=t127", "activity_type=t128", "activity_type=t127&activity_type=t128",
		"error_code=c5", "activity_type=t129&error_code=c5", "flow_type=f1&actor_role=r0", "outcome=success",
	} {
		f.probe(filter)
	}
	f.agree(fmt.Sprintf("sort=seq&after_seq=%d&as_of=%d", many-100, many+100))
	f.agree("error_code=c5")
	if r := f.append(events[many-1], events[many]); r.Duplicates != 2 {
		t.Errorf("two merged events, sent again: %+v", r)
	}
}

func TestHotEntitiesFlowsAndActors(t *testing.T) {
	f := start(t)
	about := func(name string, at time.Time) event {
		return f.plain(event{
			"timestamp": stamp(at), "entity.id": name, "actor.id": name, "outcome": pick(f.generator, "success", "failure"),
			pick(f.generator, "parent_flow.correlation_id", "target_flow.correlation_id"): name,
		}).with(pick(f.generator, event{}, event{"target_flow.correlation_id": name}))
	}
	inOneHour := func(int) event { return about("burst", month(0).Add(time.Duration(f.IntN(3600))*time.Second)) }
	events := slices.Concat(
		times(512, func(int) event { return about("warm", f.time()) }),
		times(513, func(int) event { return about("hot", f.time()) }),
		times(4200, inOneHour),
		times(200, func(int) event { return about("burst", f.time()) }),
		f.events(200),
	)
	f.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	f.addInPieces(events[:5000]...)
	f.add(events[5000:]...)

	for _, filter := range []string{"entity_id", "correlation_id", "actor_id"} {
		for _, name := range []string{"warm", "hot", "burst"} {
			f.probe(filter + "=" + name)
			f.probe(filter + "=" + name + "&outcome=failure")
		}
		f.probe(filter + "=warm&" + filter + "=burst")
	}
	for _, sort := range []string{"timestamp", "-timestamp", "seq"} {
		for _, filter := range []string{"entity_id=warm", "actor_id=hot", "correlation_id=hot", "correlation_id=burst&include_total=false"} {
			f.agree(filter + "&fields=id&sort=" + sort)
		}
	}
}

func TestStringsThatLookPackableStayAsSent(t *testing.T) {
	f := start(t)
	f.storesAndFinds([]string{
		"deadbeefdeadbeef", "DEADBEEFDEADBEEF", "DeadBeefDeadBeef", "deadbeefdeadbee", "00deadbeefdeadbeef",
		"0000000000000000", "0", "00", "007", "7", "0xdeadbeef", "\u07ad\u07ad",
		"01943c5e-7b2a-7c11-9a3e-5d1f0b6c8e21", "01943C5E-7B2A-7C11-9A3E-5D1F0B6C8E21", "01943c5e-7B2A-7c11-9a3e-5d1f0b6c8e21",
		"01943c5e7b2a7c119a3e5d1f0b6c8e21", "01943c5e7-b2a-7c11-9a3e-5d1f0b6c8e21", "01943c5e-7b2a-7c11-9a3e-5d1f0b6c8e2g",
		"{01943c5e-7b2a-7c11-9a3e-5d1f0b6c8e21}", "urn:uuid:01943c5e-7b2a-7c11-9a3e-5d1f0b6c8e21",
		"req-01943c5e-7b2a-7c11-9a3e-5d1f0b6c8e21", "00000000-0000-0000-0000-000000000000",
	})
}

// storesAndFinds puts each value in every string field, and fails the test unless it comes back unchanged
// and each filter finds it and no other.
func (f *fixture) storesAndFinds(values []string) {
	f.t.Helper()
	for _, value := range values {
		e := f.full()
		for path := range e {
			if !slices.Contains(verbatim, path) && !slices.Contains([]string{"id", "timestamp", "outcome"}, path) {
				e[path] = value
			}
		}
		f.add(e.with(event{"metadata." + value: "as a key"}))
	}
	f.agreeOnAll()
	for _, value := range values {
		for _, filter := range []string{"activity_type", "entity_id", "actor_id", "correlation_id", "metadata.region"} {
			f.agree(url.Values{filter: {value}}.Encode())
		}
		f.agree(url.Values{"metadata." + value: {"as a key"}}.Encode())
	}
}

func TestTimestampsOfSixHundredMonthsInOneSegment(t *testing.T) {
	f := start(t)
	f.add(times(600, func(i int) event { return f.plain(event{"id": f.uuid().String(), "timestamp": stamp(month(i - 300))}) })...)
	f.agree("sort=timestamp")
	f.probe("outcome=success")
}
