package client

import "context"

// SitePosition is how much of a remote site's spool a log has.
type SitePosition struct {
	// ID names the site in the server's list.
	ID string `json:"id"`
	// Tenant is the one whose log it is.
	Tenant string `json:"tenant"`
	// Position is the last that the site gave this log, or empty.
	Position string `json:"position"`
}

// ReportSite is the call by which `auditapi agent` reconciles its spool with a
// server. report is marshalled as the SiteReport of the OpenAPI document.
func (c *Client) ReportSite(ctx context.Context, report any) (SitePosition, error) {
	return ask[SitePosition](ctx, c, "/v1/sites:report", nil, report)
}

// AsSite returns a client whose events have as their writer.site the site whose
// spool has a token. It is how `auditapi agent` forwards them.
func (c *Client) AsSite(token string) *Client {
	site := *c
	site.siteToken = token
	return &site
}
