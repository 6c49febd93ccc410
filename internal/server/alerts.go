package server

import (
	"net/http"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/alert"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/outbox"
)

func (s *server) CreateAlert(w http.ResponseWriter, r *http.Request) {
	s.showResource(w, r, http.StatusCreated, func(p *auth.Principal) (_ any, err error) {
		var body struct {
			alert.Definition
			Scope scopeBody        `json:"scope"`
			To    []outbox.Address `json:"to"`
		}
		const shape = `send {"name": TEXT, "scope": {FILTER: VALUE, …}, "window": "10m", "above": N or "below": N}, ` +
			`and perhaps "group_by", "log" and "to": [{"webhook": URL}, {"email": ADDRESS}, {"sms": NUMBER}]`
		if err := readResource(w, r, &body, shape); err != nil {
			return nil, err
		}
		if body.Definition.Scope, err = body.Scope.params(); err != nil {
			return nil, err
		}
		return s.Alerts.Create(r.Context(), p, body.Definition, body.To)
	})
}

func (s *server) ListAlerts(w http.ResponseWriter, r *http.Request) {
	s.listResources(w, r, s.Alerts.List)
}

func (s *server) GetAlert(w http.ResponseWriter, r *http.Request, id string) {
	s.showByID(w, r, id, func(p *auth.Principal, id uuid.UUID) (any, error) { return s.Alerts.Get(r.Context(), p, id) })
}

func (s *server) DeleteAlert(w http.ResponseWriter, r *http.Request, id string) {
	s.showByID(w, r, id, func(p *auth.Principal, id uuid.UUID) (any, error) { return s.Alerts.Delete(r.Context(), p, id) })
}
