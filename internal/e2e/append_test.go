package e2e

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func gzipped(r harness.Request) harness.Request {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = w.Write(r.Body) // Writing to memory cannot fail.
	_ = w.Close()
	r.Body = packed.Bytes()
	return withHeader(r, "Content-Encoding", "gzip")
}

func postLines(body []byte) harness.Request {
	return withHeader(post("/v1/events", body), "Content-Type", "application/x-ndjson")
}

func TestEveryFormOfBody(t *testing.T) {
	f := start(t)
	for _, form := range []func(a, b event) []harness.Request{
		func(a, b event) []harness.Request {
			return []harness.Request{post("/v1/events", encode(a)), gzipped(post("/v1/events", encode(b)))}
		},
		func(a, b event) []harness.Request {
			return []harness.Request{withHeader(appending(a, b), "Content-Type", "application/json; charset=utf-8")}
		},
		func(a, b event) []harness.Request { return []harness.Request{gzipped(appending(a, b))} },
		func(a, b event) []harness.Request { return []harness.Request{gzipped(postLines(ndjson(a, b)))} },
		func(a, b event) []harness.Request {
			return []harness.Request{postLines(fmt.Appendf(nil, "%s\r\n\r\n%s", encode(a), encode(b)))}
		},
	} {
		a, b := f.full(), f.full()
		f.log.add(a, b)
		for _, r := range form(a, b) {
			call[receipt](f.caller, r)
		}
	}
	f.agreeOnAll()
}

func TestTheReceiptNamesASnapshot(t *testing.T) {
	f := start(t)
	before := stamp(time.Now())
	first := f.append(f.events(3)...)
	after := stamp(time.Now())
	second := f.append(f.events(2)...)

	if first.AsOf != 3 || second.AsOf != 5 || first.Fingerprint == second.Fingerprint {
		t.Fatalf("receipts: %+v and %+v", first, second)
	}
	w := f.finish(over("sort=seq&as_of=3&fingerprint=" + first.Fingerprint))
	if w.first.Fingerprint != first.Fingerprint || !slices.Equal(idsOf(w.items), first.IDs) {
		t.Errorf("the snapshot of %+v is %+v", first, w.first)
	}
	if at := w.items[0]["received_at"]; at < before || at > after {
		t.Errorf("received_at is %s, for a request between %s and %s", at, before, after)
	}
	f.refused(get("/v1/events?as_of=3&fingerprint="+second.Fingerprint), "log_rewound", "")
}

func TestAnEventWithoutAnIDIsAlwaysNew(t *testing.T) {
	f := start(t)
	e := f.full()
	delete(e, "id")
	for range 2 {
		for _, id := range call[receipt](f.caller, appending(e, e)).IDs {
			if version := uuid.MustParse(id).Version(); version != 7 {
				t.Errorf("the minted id %s is of %v", id, version)
			}
			f.log.add(e.with(event{"id": id}))
		}
	}
	f.agreeOnAll()
}

func TestARequestIsAllOrNothing(t *testing.T) {
	f := start(t)
	stored := f.full()
	f.add(stored)
	good := f.events(50)

	f.refused(appending(append(good, f.plain(event{"timestamp": "soon"}))...), "invalid_body", "timestamp")
	f.refused(appending(append(good, stored.with(event{"error_code": "other"}))...), "id_conflict", stored["id"])
	f.refused(postLines(append(ndjson(good...), `{"timestamp":`...)), "invalid_body", "")
	f.agreeOnAll()

	f.add(good...)
	f.agreeOnAll()
}

// holdLog keeps every write to the fixture's log waiting until release is called.
func (f *fixture) holdLog() (awaitWriter, release func()) {
	f.t.Helper()
	db := connect(f.t, f.site.DatabaseURL)
	execute(f.t, db, `BEGIN`, `SELECT FROM logs WHERE id = `+acmeLog+` FOR UPDATE`)
	awaitWriter = func() {
		harness.Eventually(f.t, "a write waits for the log", func() bool {
			return scalar[bool](f.t, f.site,
				`SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`)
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

	requests := times(30, func(i int) []event {
		if i%3 == 1 {
			return append(f.events(2), stored.with(event{"error_code": "other"}))
		}
		return f.events(3)
	})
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

	if commits := scalar[int](t, f.site, `SELECT count(DISTINCT xmin::text) FROM events WHERE seq > 1 AND log = `+acmeLog); commits >= len(good) {
		t.Errorf("%d waiting requests took %d commits", len(good), commits)
	}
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
