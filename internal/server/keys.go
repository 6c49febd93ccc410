package server

import (
	"net/http"
	"net/url"
	"time"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/problem"
)

func (s *server) CreateKey(w http.ResponseWriter, r *http.Request) {
	s.showResource(w, r, http.StatusCreated, func(p *auth.Principal) (any, error) {
		var asked struct {
			Name      string            `json:"name"`
			Can       []auth.Permission `json:"can"`
			Pin       url.Values        `json:"pin"`
			ExpiresAt *time.Time        `json:"expires_at"`
		}
		const shape = `send {"can": [PERMISSION, …]}, and perhaps "name", "pin": {FILTER: [VALUE, …]} and "expires_at" in RFC 3339`
		if err := readResource(w, r, &asked, shape); err != nil {
			return nil, err
		}
		request := auth.KeyRequest{Name: asked.Name, Terms: auth.Terms{Can: asked.Can, Pin: asked.Pin}}
		if asked.ExpiresAt != nil {
			if request.Expires = *asked.ExpiresAt; request.Expires.Before(time.Now()) {
				return nil, problem.New(problem.InvalidBody, "expires_at has passed; give a later time, or leave it out")
			}
		}
		return s.auth.MakeKey(r.Context(), p, request)
	})
}

func (s *server) GetCaller(w http.ResponseWriter, r *http.Request) {
	s.showResource(w, r, http.StatusOK, func(p *auth.Principal) (any, error) { return s.auth.Describe(r.Context(), p) })
}

func (s *server) ListKeys(w http.ResponseWriter, r *http.Request) {
	s.listResources(w, r, s.auth.ListKeys)
}

func (s *server) GetKey(w http.ResponseWriter, r *http.Request, id string) {
	s.showResource(w, r, http.StatusOK, func(p *auth.Principal) (any, error) { return s.auth.Key(r.Context(), p, id) })
}

func (s *server) RevokeKey(w http.ResponseWriter, r *http.Request, id string) {
	s.showResource(w, r, http.StatusOK, func(p *auth.Principal) (any, error) {
		var asked struct {
			Heirs bool `json:"heirs"`
		}
		if r.ContentLength != 0 {
			if err := readResource(w, r, &asked, `send none, or {"heirs": true}`); err != nil {
				return nil, err
			}
		}
		return s.Revoker.Revoke(r.Context(), p, id, asked.Heirs)
	})
}
