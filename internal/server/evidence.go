package server

import (
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/api"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/proof"
	"github.com/auditapi/auditapi/internal/scope"
)

func (s *server) GetCheckpoint(w http.ResponseWriter, r *http.Request) {
	s.withKey(w, r, func(p *auth.Principal) error {
		req, err := scope.ParseCheckpoint(r.URL.RawQuery)
		if err != nil {
			return err
		}
		signed, err := s.Ledger.ReadCheckpoint(r.Context(), p, req)
		if err == nil {
			respond(w, http.StatusOK, "text/plain; charset=utf-8", []byte(signed))
		}
		return err
	})
}

func (s *server) GetConsistencyProof(w http.ResponseWriter, r *http.Request) {
	s.withKey(w, r, func(p *auth.Principal) error {
		req, err := scope.ParseConsistency(r.URL.RawQuery)
		if err != nil {
			return err
		}
		consistency, err := s.Ledger.ProveConsistency(r.Context(), p, req)
		if err != nil {
			return err
		}
		return respondJSON(w, http.StatusOK, consistency)
	})
}

func (s *server) GetEventProof(w http.ResponseWriter, r *http.Request, pathID string) {
	s.withKey(w, r, func(p *auth.Principal) error {
		id, err := parseResourceID(pathID)
		if err != nil {
			return err
		}
		req, err := scope.ParseInclusion(r.URL.RawQuery)
		if err != nil {
			return err
		}
		inclusion, err := s.Ledger.ProveInclusion(r.Context(), p, id, req)
		if err != nil {
			return err
		}
		body, err := json.Marshal(inclusion, proof.Verbatim)
		if err == nil {
			respond(w, http.StatusOK, jsonType, append(body, '\n'))
		}
		return err
	})
}

func (s *server) GetPublicKey(w http.ResponseWriter, r *http.Request) {
	s.withKey(w, r, func(p *auth.Principal) error {
		if err := scope.ParseNone(r.URL.RawQuery); err != nil {
			return err
		}
		if err := p.Require(auth.Read, "reading the public key"); err != nil {
			return err
		}
		return respondJSON(w, http.StatusOK, api.PublicKey{PublicKey: s.Ledger.PublicKey(p)})
	})
}
