package server

import (
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/erasure"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
)

func (s *server) CreateErasure(w http.ResponseWriter, r *http.Request) {
	s.withKey(w, r, func(p *auth.Principal) error {
		if err := scope.ParseNone(r.URL.RawQuery); err != nil {
			return err
		}
		var body struct {
			erasure.Subject
			DryRun jsontext.Value `json:"dry_run"`
		}
		if err := readResource(w, r, &body, erasure.Shape); err != nil {
			return err
		}
		switch string(body.DryRun) {
		case "", "false":
		case "true":
			preview, err := s.Erasures.Preview(r.Context(), p, body.Subject)
			if err != nil {
				return err
			}
			return respondJSON(w, http.StatusOK, preview)
		default: // A null may be a caller's unset variable, and must not erase.
			return problem.New(problem.InvalidBody, "dry_run must be true or false")
		}
		started, err := s.Erasures.Start(r.Context(), p, body.Subject)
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
	s.showByID(w, r, pathID, func(p *auth.Principal, id uuid.UUID) (any, error) { return s.Erasures.Get(r.Context(), p, id) })
}

func (s *server) ListErasures(w http.ResponseWriter, r *http.Request) {
	s.listResources(w, r, s.Erasures.List)
}
