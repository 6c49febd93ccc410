package server

import (
	"context"
	"net/http"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/listing"
	"github.com/auditapi/auditapi/internal/outbox"
)

// Webhooks and destinations are read, and their deliveries handled, alike.

func (s *server) ListWebhooks(w http.ResponseWriter, r *http.Request) {
	s.listEndpoints(w, r, outbox.Webhooks)
}

func (s *server) GetWebhook(w http.ResponseWriter, r *http.Request, id string) {
	s.getEndpoint(w, r, outbox.Webhooks, id)
}

func (s *server) ListDeliveries(w http.ResponseWriter, r *http.Request, id string) {
	s.listDeliveries(w, r, outbox.Webhooks, id)
}

func (s *server) RetryDelivery(w http.ResponseWriter, r *http.Request, id string, seq int) {
	s.actOnDelivery(w, r, outbox.Webhooks, id, seq, outbox.Retry)
}

func (s *server) DiscardDelivery(w http.ResponseWriter, r *http.Request, id string, seq int) {
	s.actOnDelivery(w, r, outbox.Webhooks, id, seq, outbox.Discard)
}

func (s *server) RetryParked(w http.ResponseWriter, r *http.Request, id string) {
	s.actOnParked(w, r, outbox.Webhooks, id, outbox.Retry)
}

func (s *server) DiscardParked(w http.ResponseWriter, r *http.Request, id string) {
	s.actOnParked(w, r, outbox.Webhooks, id, outbox.Discard)
}

func (s *server) ListDestinations(w http.ResponseWriter, r *http.Request) {
	s.listEndpoints(w, r, outbox.Destinations)
}

func (s *server) GetDestination(w http.ResponseWriter, r *http.Request, id string) {
	s.getEndpoint(w, r, outbox.Destinations, id)
}

func (s *server) ListNotices(w http.ResponseWriter, r *http.Request, id string) {
	s.listDeliveries(w, r, outbox.Destinations, id)
}

func (s *server) RetryNotice(w http.ResponseWriter, r *http.Request, id string, seq int) {
	s.actOnDelivery(w, r, outbox.Destinations, id, seq, outbox.Retry)
}

func (s *server) DiscardNotice(w http.ResponseWriter, r *http.Request, id string, seq int) {
	s.actOnDelivery(w, r, outbox.Destinations, id, seq, outbox.Discard)
}

func (s *server) RetryParkedNotices(w http.ResponseWriter, r *http.Request, id string) {
	s.actOnParked(w, r, outbox.Destinations, id, outbox.Retry)
}

func (s *server) DiscardParkedNotices(w http.ResponseWriter, r *http.Request, id string) {
	s.actOnParked(w, r, outbox.Destinations, id, outbox.Discard)
}

func (s *server) listEndpoints(w http.ResponseWriter, r *http.Request, k outbox.Kind) {
	s.listResources(w, r, func(ctx context.Context, p *auth.Principal, rawQuery string) (listing.Page, error) {
		return s.Outbox.List(ctx, p, k, rawQuery)
	})
}

func (s *server) getEndpoint(w http.ResponseWriter, r *http.Request, k outbox.Kind, id string) {
	s.showByID(w, r, id, func(p *auth.Principal, id uuid.UUID) (any, error) { return s.Outbox.Get(r.Context(), p, k, id) })
}

func (s *server) listDeliveries(w http.ResponseWriter, r *http.Request, k outbox.Kind, pathID string) {
	s.listResources(w, r, func(ctx context.Context, p *auth.Principal, rawQuery string) (listing.Page, error) {
		id, err := parseResourceID(pathID)
		if err != nil {
			return listing.Page{}, err
		}
		return s.Outbox.Deliveries(ctx, p, k, id, rawQuery)
	})
}

func (s *server) actOnDelivery(w http.ResponseWriter, r *http.Request, k outbox.Kind, id string, seq int, a outbox.Action) {
	s.showByID(w, r, id, func(p *auth.Principal, id uuid.UUID) (any, error) {
		return s.Outbox.Act(r.Context(), p, k, id, int64(seq), a)
	})
}

func (s *server) actOnParked(w http.ResponseWriter, r *http.Request, k outbox.Kind, id string, a outbox.Action) {
	s.showByID(w, r, id, func(p *auth.Principal, id uuid.UUID) (any, error) {
		n, err := s.Outbox.ActOnParked(r.Context(), p, k, id, a)
		return map[string]int{"count": n}, err
	})
}
