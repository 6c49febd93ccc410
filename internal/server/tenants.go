package server

import (
	"net/http"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/scope"
)

func (s *server) CreateTenant(w http.ResponseWriter, r *http.Request) {
	s.withOperatorKey(w, r, func(by auth.OperatorKey) error {
		if err := scope.ParseNone(r.URL.RawQuery); err != nil {
			return err
		}
		var asked struct {
			Name string            `json:"name"`
			Can  []auth.Permission `json:"can"`
		}
		if err := readResource(w, r, &asked, `send {"name": TENANT, "can": [PERMISSION, …]}`); err != nil {
			return err
		}
		tenant, err := s.auth.MakeTenant(r.Context(), &by, asked.Name, asked.Can)
		if err != nil {
			return err
		}
		return respondJSON(w, http.StatusCreated, tenant)
	})
}

func (s *server) ListTenants(w http.ResponseWriter, r *http.Request) {
	s.withOperatorKey(w, r, func(by auth.OperatorKey) error {
		page, err := s.auth.ListTenants(r.Context(), by, r.URL.RawQuery)
		if err == nil {
			respondPage(w, page)
		}
		return err
	})
}

// operators is the share of the server that all operator keys have together. No tenant can have this name.
const operators = "(operators)"

// withOperatorKey is [server.withKey] for a route that takes only an operator key.
func (s *server) withOperatorKey(w http.ResponseWriter, r *http.Request, handle func(auth.OperatorKey) error) {
	var by auth.OperatorKey
	token, err := bearer(r)
	if err == nil {
		by, err = s.auth.AuthenticateOperator(r.Context(), token)
	}
	if err != nil {
		s.fail(w, r, err)
		return
	}
	s.admit(w, r, admit.Holder{Tenant: operators, Lane: admit.Queries}, func() error { return handle(by) })
}
