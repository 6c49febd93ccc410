package auth

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/problem"
)

// personType is the actor_type, in the system log, of a caller for whom the provider vouches.
const personType = "user"

var jwtPattern = regexp.MustCompile(`^[\w-]+\.[\w-]+\.[\w-]*$`)

// OIDC says whose bearer tokens to accept, and what their claims mean. The zero value accepts none.
type OIDC struct {
	Issuer, Audience    string
	Tenant, TenantClaim string // one or the other
	UserClaim           string
	RolesClaim          string
	Grants              map[string][]Permission // by role; a token has no other permission
}

// Check says, in terms of flags, what keeps c from being used. It does not call the provider.
func (c OIDC) Check() error {
	switch {
	case c.Issuer == "" || c.Audience == "":
		return errors.New("OpenID Connect needs both --oidc-issuer and --oidc-audience")
	case !trustworthy(c.Issuer):
		return fmt.Errorf("--oidc-issuer %q must be an https URL, or an http one on loopback", c.Issuer)
	case (c.Tenant == "") == (c.TenantClaim == ""):
		return errors.New("OpenID Connect needs either --oidc-tenant, for everyone, or --oidc-tenant-claim")
	case len(c.Grants) == 0:
		return errors.New("OpenID Connect needs at least one --oidc-grant, such as auditors=read; a token has no permission by itself")
	case c.UserClaim == "" || c.RolesClaim == "":
		return errors.New("--oidc-user-claim and --oidc-roles-claim must not be empty")
	}
	return nil
}

// Trust makes s accept the tokens of a provider, if c names one. It must come before any call of Authenticate.
func (s *Service) Trust(c OIDC) {
	if c.Issuer != "" {
		s.people = newProvider(c)
	}
}

func (s *Service) lookUpPerson(ctx context.Context, token string) (*Principal, error) {
	verified, err := s.people.verify(ctx, token)
	if err != nil {
		return nil, err
	}
	var said claims
	if err := verified.Claims(&said); err != nil {
		return nil, err
	}
	p, err := s.people.principal(said)
	if err != nil {
		return nil, err
	}
	operator, err := s.Operator(ctx, p.Tenant)
	if problem.CodeOf(err) == problem.NotFound {
		return nil, problem.New(problem.Forbidden, "the token is for tenant %q, which the operator has not made", p.Tenant)
	} else if err != nil {
		return nil, err
	}
	p.tenant, p.TenantKey, p.expires = operator.tenant, operator.TenantKey, verified.Expiry
	return p, nil
}

// principal returns who claims speak of, with their permissions and the name of their tenant.
func (c OIDC) principal(said claims) (*Principal, error) {
	user, _ := said.at(c.UserClaim).(string)
	p := &Principal{Party: ingest.Party{Type: personType, ID: user}, Tenant: c.Tenant, byToken: true}
	if c.TenantClaim != "" {
		p.Tenant, _ = said.at(c.TenantClaim).(string)
	}
	for _, role := range said.list(c.RolesClaim) {
		p.can = append(p.can, c.Grants[role]...)
	}
	switch {
	case user == "" || len(user) > 255:
		return nil, problem.New(problem.Forbidden, "the token's claim %s must name its user, in at most 255 bytes", c.UserClaim)
	case c.UserClaim == "email" && !said.emailVerified():
		return nil, problem.New(problem.Forbidden, "the token's claim email_verified must be true, since email names its user; "+
			"with Microsoft Entra, add the optional claim xms_edov, or serve with --oidc-user-claim oid")
	case !tenantPattern.MatchString(p.Tenant):
		return nil, problem.New(problem.Forbidden, "the token's claim %s must be the name of one tenant", c.TenantClaim)
	case p.can == nil:
		return nil, problem.New(problem.Forbidden, "the token's claim %s has no role that is granted a permission", c.RolesClaim)
	}
	return p, nil
}

type claims map[string]any

// at returns the claim with a name or, failing that, at a path with dots.
func (c claims) at(name string) any {
	if value, ok := c[name]; ok {
		return value
	}
	for i := range name { // the name of a part may have dots too
		if inner, ok := c[name[:i]].(map[string]any); ok && name[i] == '.' {
			if value := claims(inner).at(name[i+1:]); value != nil {
				return value
			}
		}
	}
	return nil
}

// emailVerified goes by the standard claim or, without it, by Microsoft Entra's for a verified domain.
func (c claims) emailVerified() bool {
	verified, said := c["email_verified"]
	return verified == true || !said && c["xms_edov"] == true
}

// list returns the strings of a claim. Only OAuth's scopes are split at spaces, which a group's name may hold.
func (c claims) list(name string) (found []string) {
	switch value := c.at(name).(type) {
	case string:
		if name == "scope" || name == "scp" {
			return strings.Fields(value)
		}
		return []string{value}
	case []any:
		for _, element := range value {
			if text, ok := element.(string); ok {
				found = append(found, text)
			}
		}
	}
	return found
}
