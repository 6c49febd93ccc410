package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"slices"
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
