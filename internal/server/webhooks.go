package server

import (
	"context"
	"net/http"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/listing"
	"github.com/auditapi/auditapi/internal/outbox"
)

func (s *server) CreateWebhook(w http.ResponseWriter, r *http.Request) {
	s.showThing(w, r, http.StatusCreated, func(p *auth.Principal) (any, error) {
		var asked outbox.Request
		const shape = `send {"url": URL}, and perhaps "scope": {FILTER: [VALUE, …]}, "fields": [PATH, …], "log" and "after_seq"`
		if err := readThing(w, r, &asked, shape); err != nil {
			return nil, err
		}
		return s.Outbox.Create(r.Context(), p, asked)
	})
}

func (s *server) ListWebhooks(w http.ResponseWriter, r *http.Request) {
	s.listThings(w, r, s.Outbox.List)
}

func (s *server) GetWebhook(w http.ResponseWriter, r *http.Request, id string) {
	s.showByID(w, r, id, func(p *auth.Principal, id uuid.UUID) (any, error) { return s.Outbox.Get(r.Context(), p, id) })
}

func (s *server) DeleteWebhook(w http.ResponseWriter, r *http.Request, id string) {
	s.showByID(w, r, id, func(p *auth.Principal, id uuid.UUID) (any, error) { return s.Outbox.Delete(r.Context(), p, id) })
}

func (s *server) ListDeliveries(w http.ResponseWriter, r *http.Request, pathID string) {
	s.listThings(w, r, func(ctx context.Context, p *auth.Principal, rawQuery string) (listing.Page, error) {
		id, err := parseThingID(pathID)
		if err != nil {
			return listing.Page{}, err
		}
		return s.Outbox.Deliveries(ctx, p, id, rawQuery)
	})
}

func (s *server) RetryDelivery(w http.ResponseWriter, r *http.Request, id string, seq int) {
	s.actOnDelivery(w, r, id, seq, outbox.Retry)
}

func (s *server) DiscardDelivery(w http.ResponseWriter, r *http.Request, id string, seq int) {
	s.actOnDelivery(w, r, id, seq, outbox.Discard)
}

func (s *server) RetryParked(w http.ResponseWriter, r *http.Request, id string) {
	s.actOnParked(w, r, id, outbox.Retry)
}

func (s *server) DiscardParked(w http.ResponseWriter, r *http.Request, id string) {
	s.actOnParked(w, r, id, outbox.Discard)
}

func (s *server) actOnDelivery(w http.ResponseWriter, r *http.Request, id string, seq int, a outbox.Action) {
	s.showByID(w, r, id, func(p *auth.Principal, id uuid.UUID) (any, error) {
		return s.Outbox.Act(r.Context(), p, id, int64(seq), a)
	})
}

func (s *server) actOnParked(w http.ResponseWriter, r *http.Request, id string, a outbox.Action) {
	s.showByID(w, r, id, func(p *auth.Principal, id uuid.UUID) (any, error) {
		n, err := s.Outbox.ActOnParked(r.Context(), p, id, a)
		return map[string]int{"count": n}, err
	})
}
