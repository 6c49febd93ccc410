package server

import (
	"net/http"

	"github.com/auditapi/auditapi/api"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/scope"
)

func (s *server) ListSites(w http.ResponseWriter, r *http.Request) {
	s.listResources(w, r, s.Sites.List)
}

func (s *server) GetSite(w http.ResponseWriter, r *http.Request, id string) {
	s.showResource(w, r, http.StatusOK, func(p *auth.Principal) (any, error) { return s.Sites.Get(r.Context(), p, id) })
}

func (s *server) RemoveSite(w http.ResponseWriter, r *http.Request, id string) {
	s.withKey(w, r, func(p *auth.Principal) error {
		if err := scope.ParseNone(r.URL.RawQuery); err != nil {
			return err
		}
		if err := s.Sites.Remove(r.Context(), p, id); err != nil {
			return err
		}
		w.WriteHeader(http.StatusNoContent)
		return nil
	})
}

const maxReportBody = 1 << 20

func (s *server) ReportSite(w http.ResponseWriter, r *http.Request) {
	s.showResource(w, r, http.StatusOK, func(p *auth.Principal) (any, error) {
		grant, err := p.Gate(auth.Access{Write: true, Log: scope.EventsLog})
		if err != nil {
			return nil, err
		}
		body, err := readBody(w, r, maxReportBody, jsonType)
		if err != nil {
			return nil, err
		}
		var report api.SiteReport
		if err := parseBody(body, &report, "send the SiteReport of /openapi.yaml"); err != nil {
			return nil, err
		}
		return s.Sites.Report(r.Context(), p, grant, report)
	})
}
