package server

import (
	"net/http"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/erasure"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
)

const maxErasureBody = 1 << 20

func (s *server) CreateErasure(w http.ResponseWriter, r *http.Request) {
	s.withKey(w, r, func(p *auth.Principal) error {
		if err := scope.ParseNone(r.URL.RawQuery); err != nil {
			return err
		}
		body, err := readBody(w, r, maxErasureBody, jsonType)
		if err != nil {
			return err
		}
		var subject erasure.Subject
		if err := parseBody(body, &subject, erasure.Shape); err != nil {
			return err
		}
		started, err := s.Erasures.Start(r.Context(), p, subject)
		if err != nil {
			return err
		}
		w.Header().Set("Location", "/v1/erasures/"+started.ID.String())
		if started.Status == erasure.Running {
			return respondJSON(w, http.StatusAccepted, started)
		}
		return respondJSON(w, http.StatusCreated, started)
	})
}

func (s *server) GetErasure(w http.ResponseWriter, r *http.Request, pathID string) {
	s.withKey(w, r, func(p *auth.Principal) error {
		id, err := event.ParseID([]byte(pathID))
		if err != nil {
			return problem.New(problem.InvalidParameter, "id %v", err)
		}
		if err := scope.ParseNone(r.URL.RawQuery); err != nil {
			return err
		}
		found, err := s.Erasures.Get(r.Context(), p, id)
		if err != nil {
			return err
		}
		return respondJSON(w, http.StatusOK, found)
	})
}

func (s *server) ListErasures(w http.ResponseWriter, r *http.Request) {
	s.listThings(w, r, s.Erasures.List)
}
