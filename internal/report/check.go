package report

import (
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/read"
	"github.com/auditapi/auditapi/internal/scope"
)

// Check fails unless r is valid and p may make a run of it. It returns the scope of that run.
func (r Request) Check(p *auth.Principal) (*scope.Scope, auth.Grant, error) {
	if _, err := pinOf(p); err != nil {
		return nil, auth.Grant{}, err
	}
	q, err := r.parse(now())
	if err != nil {
		return nil, auth.Grant{}, err
	}
	grant, err := read.Admit(p, q.Request)
	return &q.Scope, grant, err
}
