package server

import (
	"fmt"
	"net/http"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/scope"
)

func (s *server) AppendEvents(w http.ResponseWriter, r *http.Request) {
	s.withKey(w, r, func(p *auth.Principal) error {
		grant, err := p.Gate(auth.Access{Write: true, Log: scope.EventsLog})
		if err != nil {
			return err
		}
		if err := scope.ParseNone(r.URL.RawQuery); err != nil {
			return err
		}
		body, err := readBody(w, r, event.MaxBatchBytes, jsonType, "application/x-ndjson", "application/ndjson", "application/jsonl")
		if err != nil {
			return err
		}
		events, err := event.ParseBatch(body)
		if err != nil {
			return err
		}
		if err := grant.Admits(events); err != nil {
			return err
		}
		ids := appendIDs(make([]byte, 0, len(events)*39+8), len(events), func(i int) [16]byte { return events[i].ID })
		receipt, err := s.store.Append(r.Context(), grant.Log, ingest.Seal(p.TenantKey, events))
		if err != nil {
			return err
		}
		head := fmt.Appendf(nil, `{"accepted":%d,"duplicates":%d,"as_of":%d,"fingerprint":"%v","ids":`,
			receipt.Accepted, receipt.Duplicates, receipt.AsOf, receipt.Fingerprint)
		respond(w, http.StatusOK, jsonType, head, append(ids, "}\n"...))
		return nil
	})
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
