package server

import (
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/outbox"
	"github.com/auditapi/auditapi/internal/schedule"
)

func (s *server) CreateReportSchedule(w http.ResponseWriter, r *http.Request) {
	s.showResource(w, r, http.StatusCreated, func(p *auth.Principal) (any, error) {
		var body struct {
			runBody
			Name     string           `json:"name"`
			Every    string           `json:"every"`
			Timezone string           `json:"timezone"`
			Start    string           `json:"start"`
			Grace    string           `json:"grace"`
			To       []outbox.Address `json:"to"`
		}
		const shape = `send {"every": "day", "week" or "month"}, and perhaps "timezone", "start", "grace", "name", "to" and the members of a report run`
		if err := readResource(w, r, &body, shape); err != nil {
			return nil, err
		}
		order, err := body.order()
		if err != nil {
			return nil, err
		}
		return s.Schedules.Create(r.Context(), p, schedule.Request{Start: body.Start, To: body.To, Definition: schedule.Definition{
			Name: body.Name, Every: body.Every, Timezone: body.Timezone, Grace: body.Grace,
			Request: order.Request, ExpiresIn: int64(order.Keep / time.Second),
		}})
	})
}

func (s *server) ListReportSchedules(w http.ResponseWriter, r *http.Request) {
	s.listResources(w, r, s.Schedules.List)
}

func (s *server) GetReportSchedule(w http.ResponseWriter, r *http.Request, id string) {
	s.showByID(w, r, id, func(p *auth.Principal, id uuid.UUID) (any, error) { return s.Schedules.Get(r.Context(), p, id) })
}

func (s *server) DeleteReportSchedule(w http.ResponseWriter, r *http.Request, id string) {
	s.showByID(w, r, id, func(p *auth.Principal, id uuid.UUID) (any, error) { return s.Schedules.Delete(r.Context(), p, id) })
}
