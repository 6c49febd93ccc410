package e2e

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// holdLog keeps every write to the fixture's log waiting until release is called.
func (f *fixture) holdLog() (awaitWriter, release func()) {
	f.t.Helper()
	db := connect(f.t, f.site.DatabaseURL)
	execute(f.t, db, `BEGIN`, `SELECT FROM logs WHERE id = `+acmeLog+` FOR UPDATE`)
	awaitWriter = func() {
		harness.Eventually(f.t, "a write waits for the log", func() bool {
			return sessions(f.t, f.site, `wait_event_type = 'Lock'`) > 0
		})
	}
	return awaitWriter, func() { execute(f.t, db, `ROLLBACK`) }
}

// together sends requests while the log is held, so that they share commits. Callers take turns to send.
func (f *fixture) together(requests [][]event, callers ...caller) []write {
	f.t.Helper()
	awaitWriter, release := f.holdLog()
	writes := make([]write, len(requests))
	var senders sync.WaitGroup
	for i, events := range requests {
		senders.Go(func() {
			res, err := callers[i%len(callers)].Try(appending(events...))
			if err != nil {
				f.t.Error(err)
			}
			writes[i] = write{events, res}
		})
	}
	awaitWriter()
	time.Sleep(100 * time.Millisecond) // Lets the others queue. One that is late only shares less.
	release()
	senders.Wait()
	return writes
}

func TestABadRequestNeverFailsThoseInItsCommit(t *testing.T) {
	f := start(t)
	stored := f.full()
	f.add(stored)

	// Each bad request also carries events of its neighbours, which must not pass for stored.
	requests := times(30, func(int) []event { return f.events(3) })
	for i := 1; i < len(requests); i += 3 {
		requests[i] = append(requests[i], requests[i-1][0], requests[i+1][0], stored.with(event{"error_code": "other"}))
	}
	var good []write
	for i, w := range f.together(requests, f.caller) {
		switch {
		case i%3 == 1 && w.Status == http.StatusConflict:
		case i%3 != 1 && w.Status == http.StatusOK:
			good = append(good, w)
		default:
			t.Errorf("request %d got %v", i, w.Response)
		}
	}
	f.absorb(good)

	if commits := scalar[int](t, f.site, `SELECT count(*) FROM commits WHERE last_seq > 1 AND log = `+acmeLog); commits >= len(good) {
		t.Errorf("%d waiting requests took %d commits", len(good), commits)
	}
}

func TestARequestThatPostgreSQLRefusesFailsAlone(t *testing.T) {
	f := start(t)
	requests := times(10, func(int) []event { return []event{f.plain(nil), f.plain(nil)} })
	const bad = 5
	requests[bad][1]["error_code"] = "refused"
	execute(t, connect(t, f.site.DatabaseURL), `ALTER TABLE chunks ADD CHECK (position('refused'::bytea IN data) = 0)`)

	writes := f.together(requests, f.expectingFaults())
	for i, w := range writes {
		if (w.Status == http.StatusOK) == (i == bad) {
			t.Errorf("request %d got %v", i, w.Response)
		}
	}
	f.absorb(slices.Delete(writes, bad, bad+1))
}

func TestACallerWhoHangsUpHarmsNoOther(t *testing.T) {
	f := start(t)
	f.add(f.full())
	awaitWriter, release := f.holdLog()

	abandoned := write{events: f.events(3)}
	ctx, hangUp := context.WithCancel(t.Context())
	var senders sync.WaitGroup
	senders.Go(func() { _, _ = f.Within(ctx).Try(appending(abandoned.events...)) })
	awaitWriter()
	patient := write{events: f.events(3)}
	senders.Go(func() { patient.Response, _ = f.Try(appending(patient.events...)) })
	hangUp()
	release()
	senders.Wait()

	if patient.Status != http.StatusOK {
		t.Errorf("the caller who waited got %v", patient.Response)
	}
	f.append(abandoned.events...)
	f.absorb([]write{abandoned, patient})
}
