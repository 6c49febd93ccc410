package server

import (
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/outbox"
	"github.com/auditapi/auditapi/internal/problem"
)

const webhookMembers = `"scope": {FILTER: [VALUE, …]}, "fields": [PATH, …], "format", "batch", "headers": {NAME: VALUE}`

func (s *server) CreateWebhook(w http.ResponseWriter, r *http.Request) {
	s.showResource(w, r, http.StatusCreated, func(p *auth.Principal) (any, error) {
		var asked struct {
			outbox.Request
			Scope scopeBody `json:"scope"`
		}
		err := readResource(w, r, &asked, `send {"url": URL}, and perhaps `+webhookMembers+`, "log" and "after_seq"`)
		if err == nil {
			asked.Request.Scope, err = asked.Scope.params()
		}
		if err != nil {
			return nil, err
		}
		return s.Outbox.Create(r.Context(), p, asked.Request)
	})
}

func (s *server) EditWebhook(w http.ResponseWriter, r *http.Request, pathID string) {
	s.showResource(w, r, http.StatusOK, func(p *auth.Principal) (any, error) {
		var asked struct {
			outbox.Edit
			Scope outbox.Member[scopeBody] `json:"scope"`
		}
		id, err := parseResourceID(pathID)
		if err == nil {
			err = readResource(w, r, &asked, `send any of "url", `+webhookMembers)
		}
		if asked.Edit.Scope.Given = asked.Scope.Given; err == nil {
			asked.Edit.Scope.Value, err = asked.Scope.Value.params()
		}
		if err != nil {
			return nil, err
		}
		return s.Outbox.Edit(r.Context(), p, id, asked.Edit)
	})
}

func (s *server) RotateWebhookSecret(w http.ResponseWriter, r *http.Request, pathID string) {
	s.showResource(w, r, http.StatusOK, func(p *auth.Principal) (any, error) {
		asked := struct {
			Overlap string `json:"overlap"`
		}{outbox.DefaultOverlap.String()}
		id, err := parseResourceID(pathID)
		if err == nil && r.ContentLength != 0 {
			err = readResource(w, r, &asked, `send nothing, or {"overlap": "24h"}`)
		}
		if err != nil {
			return nil, err
		}
		overlap, err := time.ParseDuration(asked.Overlap)
		if err != nil {
			return nil, problem.New(problem.InvalidBody, "overlap must be a duration such as 0s, 30m or 24h")
		}
		return s.Outbox.RotateSecret(r.Context(), p, id, overlap)
	})
}

func (s *server) PauseWebhook(w http.ResponseWriter, r *http.Request, id string) {
	s.showByID(w, r, id, func(p *auth.Principal, id uuid.UUID) (any, error) { return s.Outbox.Pause(r.Context(), p, id) })
}

func (s *server) ResumeWebhook(w http.ResponseWriter, r *http.Request, id string) {
	s.showByID(w, r, id, func(p *auth.Principal, id uuid.UUID) (any, error) { return s.Outbox.Resume(r.Context(), p, id) })
}

func (s *server) DeleteWebhook(w http.ResponseWriter, r *http.Request, id string) {
	s.showByID(w, r, id, func(p *auth.Principal, id uuid.UUID) (any, error) { return s.Outbox.Delete(r.Context(), p, id) })
}
