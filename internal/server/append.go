package server

import (
	"context"
	"fmt"
	"net/http"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/metric"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/site"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/write"
)

func (s *server) AppendEvents(w http.ResponseWriter, r *http.Request) {
	s.inLane(admit.Ingest, w, r, func(p *auth.Principal) error {
		grant, err := p.Gate(auth.Access{Write: true, Log: scope.EventsLog})
		if err != nil {
			return err
		}
		from, err := site.Of(r.Header.Get(siteHeader))
		if err != nil {
			return err
		}
		events, err := readEvents(w, r)
		if err != nil {
			return err
		}
		ids := appendIDs(make([]byte, 0, len(events)*39+8), len(events), func(i int) [16]byte { return events[i].ID })
		receipt, notCompared, err := s.append(r.Context(), p, grant, from, events)
		if err != nil {
			return err
		}
		head := fmt.Appendf(nil, `{"accepted":%d,"duplicates":%d,"as_of":%d,"fingerprint":"%v","ids":`,
			receipt.Accepted, receipt.Duplicates, receipt.AsOf, receipt.Fingerprint)
		respond(w, http.StatusOK, jsonType, head, endReceipt(ids, notCompared))
		return nil
	})
}

// siteHeader has the token of the spool from which an agent forwards events.
const siteHeader = "Auditapi-Site-Token"

// append takes over a caller's events, which may come from a site, and stores all of them or none.
func (s *server) append(ctx context.Context, p *auth.Principal, grant auth.Grant, siteID string, events []event.Event) (store.Receipt, []uuid.UUID, error) {
	if err := grant.Admits(events); err != nil {
		return store.Receipt{}, nil, err
	}
	event.SetWriter(events, p.KeyID, siteID)
	receipt, notCompared, err := write.Append(ctx, s.store, p, grant.Log, events)
	if err == nil {
		metric.EventsAccepted.Add(float64(receipt.Accepted))
		metric.EventsDuplicated.Add(float64(receipt.Duplicates))
	}
	return receipt, notCompared, err
}

// endReceipt appends the end of the answer to a POST /v1/events.
func endReceipt(dst []byte, notCompared []uuid.UUID) []byte {
	if len(notCompared) > 0 {
		dst = appendIDs(append(dst, `,"not_compared":`...), len(notCompared), func(i int) [16]byte { return notCompared[i] })
	}
	return append(dst, "}\n"...)
}

var eventTypes = []string{jsonType, "application/x-ndjson", "application/ndjson", "application/jsonl"}

// readEvents returns the events of a POST /v1/events.
func readEvents(w http.ResponseWriter, r *http.Request) ([]event.Event, error) {
	if err := scope.ParseNone(r.URL.RawQuery); err != nil {
		return nil, err
	}
	body, err := readBody(w, r, event.MaxBatchBytes, eventTypes...)
	if err != nil {
		return nil, err
	}
	events, err := event.ParseBatch(body)
	if err == nil {
		exchangeOf(w).parsed(len(body), events)
	}
	return events, err
}

// parsed gives back what parsing might have needed and the events do not, while they wait for their commit.
func (x *exchange) parsed(textBytes int, events []event.Event) {
	const eventBytes, labelBytes = 1 << 10, 64
	size := x.unzipped + 2*textBytes + eventBytes*cap(events)
	for i := range events {
		size += labelBytes * len(events[i].Labels)
	}
	x.ticket.Keep(size)
}

// appendIDs appends a JSON array of n ids.
func appendIDs(dst []byte, n int, id func(int) [16]byte) []byte {
	dst = append(dst, '[')
	for i := range n {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = event.AppendID(dst, id(i))
	}
	return append(dst, ']')
}
