package server

import (
	"net/http"
	"time"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/health"
	"github.com/auditapi/auditapi/internal/scope"
)

func (s *server) GetHealthHistory(w http.ResponseWriter, r *http.Request) {
	s.withKey(w, r, func(p *auth.Principal) error {
		if err := p.Administer("reading health"); err != nil {
			return err
		}
		now := time.Now()
		asked, err := scope.ParseHealth(r.URL.RawQuery, now)
		if err == nil && asked.Site != "" {
			_, err = s.Sites.Find(r.Context(), p, asked.Site)
		}
		if err != nil {
			return err
		}
		history, err := s.Health.History(r.Context(), health.Subject{Log: p.EventsLog(), Site: asked.Site}, asked, now)
		if err != nil {
			return err
		}
		return respondJSON(w, http.StatusOK, history)
	})
}
