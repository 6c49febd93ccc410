package main

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/web"
)

// oidcFlags fills in c, and has cmd refuse to run with only a part of it.
func oidcFlags(cmd *cobra.Command, c *auth.OIDC) {
	flags := cmd.Flags()
	flags.StringVar(&c.Issuer, "oidc-issuer", "", "accept bearer tokens of the OpenID Connect provider at this `URL`")
	flags.StringVar(&c.Audience, "oidc-audience", "", "the aud that such a token must have")
	flags.StringVar(&c.Tenant, "oidc-tenant", "", "the `tenant` of everyone with such a token")
	flags.StringVar(&c.TenantClaim, "oidc-tenant-claim", "", "or else the `claim` that names the tenant")
	flags.StringVar(&c.UserClaim, "oidc-user-claim", "sub", "the `claim` that names the person in the system log")
	flags.StringVar(&c.RolesClaim, "oidc-roles-claim", "roles", "the `claim` that lists the person's roles")
	c.Grants = map[string][]auth.Permission{}
	flags.Func("oidc-grant", "`ROLE=PERMISSIONS`, such as auditors=read,restricted; repeat it for each role", func(text string) error {
		cut := strings.LastIndexByte(text, '=') // a role may be a distinguished name
		if cut < 1 {
			return errors.New("it must be ROLE=PERMISSIONS")
		}
		can, err := auth.ParsePermissions(strings.Split(text[cut+1:], ","))
		c.Grants[text[:cut]] = append(c.Grants[text[:cut]], can...)
		return err
	})
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		flags.Visit(func(f *pflag.Flag) {
			if strings.HasPrefix(f.Name, "oidc-") {
				err = c.Check()
			}
		})
		return err
	}
}

// signInFlags returns what says how the web page signs people in with the provider that the server trusts.
func signInFlags(cmd *cobra.Command) func(auth.OIDC) web.Provider {
	clientID := cmd.Flags().String("oidc-client-id", "", "the web page's client `id` at the provider, if it is not the audience")
	scope := cmd.Flags().String("oidc-scope", "openid profile email", "the `scopes` that the web page asks the provider for")
	return func(c auth.OIDC) web.Provider {
		return web.Provider{Issuer: c.Issuer, ClientID: cmp.Or(*clientID, c.Audience), Audience: c.Audience, Scope: *scope}
	}
}
