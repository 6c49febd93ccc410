package auth

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"time"
)

// A Caller is what a principal may know of itself.
type Caller struct {
	Tenant    string       `json:"tenant"`
	Name      string       `json:"name"` // of the key, or else its id, or of the person
	Can       []Permission `json:"can"`
	Pin       url.Values   `json:"pin"`
	ExpiresAt *time.Time   `json:"expires_at"`

	// Only a token has these.
	Restricted []string `json:"restricted,omitempty"`
	Subject    string   `json:"subject,omitempty"`
}

// Describe returns who p is and what it may do.
func (s *Service) Describe(ctx context.Context, p *Principal) (Caller, error) {
	c := Caller{Tenant: p.Tenant, Can: slices.Compact(slices.Sorted(slices.Values(p.can))), Pin: maps.Clone(p.pinParams)}
	c.Restricted, c.Subject = p.shown.Paths(), p.Party.Subject
	if !p.expires.IsZero() {
		c.ExpiresAt = new(p.expires.UTC())
	}
	var err error
	if p.KeyID != "" {
		err = s.store.Pool().QueryRow(ctx, `SELECT name FROM keys WHERE id = $1`, p.KeyID).Scan(&c.Name)
	}
	c.Name = cmp.Or(c.Name, p.Party.ID)
	return c, err
}
