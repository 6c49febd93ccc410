package e2e

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"testing"
)

// wander finishes a walk with a limit that changes on every page, in about five pages where it can.
func (f *fixture) wander(w *walk) *walk {
	f.t.Helper()
	for !w.done() {
		limit := f.IntN(8)
		if w.first != nil {
			limit = min(maxLimit, 1+f.IntN(2+len(w.items)*4))
		}
		f.step(w, limit)
	}
	return w
}

// agreeOnCount fails the test unless the count tile of the query equals the model's count.
func (f *fixture) agreeOnCount(query url.Values) {
	f.t.Helper()
	w := f.step(&walk{query: query}, 0)
	if !query.Has("as_of") && w.first.AsOf != len(f.log) {
		f.t.Fatalf("%s: as_of is %d, want the head, %d", w, w.first.AsOf, len(f.log))
	}
	if want := len(f.log.matching(query, w.first.AsOf)); *w.first.Total != want {
		f.t.Errorf("%s: total_in_scope is %d, want %d", w, *w.first.Total, want)
	}
}

func TestWalksAndCountsEqualTheModel(t *testing.T) {
	f := start(t)
	compare := func() {
		for range 150 {
			f.agreeOnCount(f.scope(f.log))
		}
		for range 40 {
			query := f.scope(f.log)
			query.Set("fields", pick(f.generator, "id", "id", "id", "standard", everyField))
			query.Set("include_total", strconv.FormatBool(!f.oneIn(5)))
			f.log.check(t, f.wander(&walk{query: query}))
		}
	}

	f.add(f.events(600)...)
	compare() // In one segment.
	f.addInPieces(f.events(2048)...)
	compare() // While they are merged.
	f.awaitMerges()
	if n := f.rowsIn("segments"); n >= mergeFanIn {
		t.Errorf("merging has left %d segments", n)
	}
	f.add(f.events(600)...)
	f.serve()
	compare() // With nothing cached.
}

func TestCountsOfRangesAndSnapshotsEqualTheModel(t *testing.T) {
	f := start(t)
	f.addInPieces(f.events(2048)...)
	f.add(f.events(300)...)
	for range 150 {
		edges := []string{stamp(f.time()), stamp(f.time())}
		slices.Sort(edges)
		f.agreeOnCount(over(fmt.Sprintf("from=%s&to=%s&as_of=%d", edges[0], edges[1], pick(f.generator, len(f.log), 2048, f.IntN(len(f.log))))).query)
	}
}

func TestWalksIgnoreConcurrentWriters(t *testing.T) {
	f := start(t)
	f.add(f.events(400)...)
	first := f.caller
	f.serve()

	load := startLoad(t, first, f.caller, first, f.caller)
	walks := times(30, func(int) *walk {
		query := f.scope(f.log)
		query.Del("as_of")
		query.Set("fields", "id")
		load.awaitMore(1)
		w := f.step(&walk{query: query}, 3)
		load.awaitMore(1)
		return first.finish(w)
	})
	f.absorb(load.stop())

	for _, w := range walks {
		f.log.check(t, w)
	}
}

func TestALateEventJoinsTheNextWalkOnly(t *testing.T) {
	f := start(t)
	at := func(second int) event {
		return f.plain(event{"timestamp": fmt.Sprintf("2026-03-04T09:00:%02d.000000Z", second)})
	}
	f.add(at(10), at(20), at(30))

	w := f.step(over("sort=timestamp"), 2)
	f.add(at(5), at(20), at(25), at(40))

	sameEvents(t, "the walk that had begun", f.finish(w).items, f.log[:3])
	f.agree("sort=timestamp")
}

func TestTiesBreakOnIDOrSeq(t *testing.T) {
	f := start(t)
	tie := month(0)
	f.add(times(60, func(int) event {
		return f.plain(event{"id": pick(f.generator, f.uuid(), f.uuidAt(tie)).String(), "timestamp": stamp(tie), "entity.id": "e"})
	})...)

	for _, query := range []string{"sort=timestamp", "sort=-timestamp", "sort=timestamp&entity_id=e", "sort=timestamp,seq", "sort=-timestamp,-seq&entity_id=e", "outcome=success"} {
		w := over(query)
		for !w.done() {
			f.step(w, 7)
		}
		f.log.check(t, w)
	}
}

func TestFollowingTheLogMissesNothing(t *testing.T) {
	f := start(t)
	load := startLoad(t, f.caller, f.caller)
	last := f.finish(over("sort=seq"))
	seen := last.items
	follow := func() {
		last = f.finish(over(fmt.Sprintf("sort=seq&after_seq=%d&fingerprint=%s", last.first.AsOf, last.first.Fingerprint)))
		seen = append(seen, last.items...)
	}
	for range 10 {
		load.awaitMore(1)
		follow()
	}
	f.absorb(load.stop())
	follow()

	sameEvents(t, "what the follower saw", seen, project(f.log, "standard"))
}
