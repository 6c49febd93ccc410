package store

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/proof"
	"github.com/auditapi/auditapi/internal/scope"
)

// The writer is not held up, and its event has a kind that the purge's dictionary lacks.
func TestAFlowThatGoesOnDuringAPurgeIsKnownToBeSevered(t *testing.T) {
	g, ctx := newGrove(t), t.Context()
	add := func(year int, activity, flow string) {
		e := newEventAt(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC), "activity_type", activity, "parent_flow.correlation_id", flow)
		batch := batchOf(e)
		batch.Digests[0] = new(proof.Digester).Digest(&e)
		_, err := g.store.Append(ctx, g.log, batch)
		check(t, err)
	}
	add(2020, "STARTED", "f")
	tallyAll(t, g.store)
	check(t, g.store.Destroy(ctx, func(tx pgx.Tx) error {
		purge, err := g.store.Purge(ctx, tx, g.log, plainKey{}, Sweep{Through: 1, Limit: 10, Takes: func(*event.Event) bool { return true }})
		if err == nil {
			add(2021, "FINISHED", "f")
			add(2022, "FINISHED", "another")
			_, err = purge.Publish(ctx)
		}
		return err
	}))
	for from, want := range map[string]bool{"2021-01-01": true, "2022-01-01": false} {
		q := firstPage(t, url.Values{"from": {from}, "limit": {"0"}})
		q.Beyond = scope.WholeFlows
		if page, err := g.store.Page(ctx, g.log, q, nil); err != nil || page.Purged != want {
			t.Errorf("the flows from %s: %+v, %v; want purged to be %t", from, page, err, want)
		}
	}
}

func TestABatchIsBoundedByWhatItHasToDo(t *testing.T) {
	const limit = 64
	large, now := `"`+strings.Repeat("x", 16*heftBytes)+`"`, time.Now()
	for name, c := range map[string]struct {
		event func(i int) event.Event
		want  int64
	}{
		"small events": {func(int) event.Event { return newEventAt(now) }, limit},
		"large events": {func(int) event.Event {
			e := newEventAt(now)
			e.Values[event.Context] = []byte(large)
			return e
		}, limit / 16},
		"eight tallies each": {func(i int) event.Event {
			return newEventAt(now.Add(time.Duration(-i)*time.Hour), strings.Fields("a 1 b 1 c 1 d 1 e 1 f 1")...)
		}, limit * talliesPerEvent / 8},
	} {
		t.Run(name, func(t *testing.T) {
			g, events := newGrove(t), make([]event.Event, limit+10)
			for i := range events {
				events[i] = c.event(i)
			}
			g.add(events)
			tallyAll(t, g.store)
			if p := g.sweep(0, g.head(), limit); p.Done != c.want || p.Seqs.GetCardinality() != uint64(c.want) {
				t.Errorf("it came to seq %d and took %d events, want %d", p.Done, p.Seqs.GetCardinality(), c.want)
			}
		})
	}
}

func TestABatchOverEventsThatHaveGoneIsBoundedByItsCommits(t *testing.T) {
	g := newGrove(t)
	for range 5 {
		g.append(2)
	}
	for limit, want := range map[int]int64{3: 6 + commitsLag, 6: 1 << 20} {
		check(t, g.store.read(t.Context(), g.log, false, func(v *view) error {
			got, err := v.withinCommits(t.Context(), everything.between(0, 1<<20), limit)
			if got != want {
				t.Errorf("%d commits take it to seq %d, want %d", limit, got, want)
			}
			return err
		}))
	}
}
