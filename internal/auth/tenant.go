package auth

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/listing"
	"github.com/auditapi/auditapi/internal/problem"
)

// A Tenant describes a tenant.
type Tenant struct {
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"created_at"`
	Key       string    `json:"key,omitempty"` // its first, and only when it has just been made
	KeyID     string    `json:"key_id,omitempty"`
}

var tenantPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

func checkTenantName(name string) error {
	if !tenantPattern.MatchString(name) {
		return problem.New(problem.InvalidBody,
			"the tenant's name, %.80q, must be 1 to 63 letters, digits, dots, dashes and underscores, and start with a letter or digit", name)
	}
	return nil
}

// MakeTenant makes a tenant and its first key, and records both in its system log, in one transaction. by is nil
// for a command.
func (s *Service) MakeTenant(ctx context.Context, by *OperatorKey, name string, can []Permission) (Tenant, error) {
	tenant, first := Tenant{Name: name}, KeyRequest{Terms: Terms{Can: can}}
	err := checkTenantName(name)
	if err == nil {
		err = first.check()
	}
	if err != nil {
		return tenant, err
	}
	err = s.store.Transact(ctx, func(tx pgx.Tx) error {
		p, made, err := s.addTenant(ctx, tx, name)
		if err != nil {
			return err
		} else if p == nil {
			return problem.New(problem.Conflict, "there is a tenant %q already; choose another name", name)
		}
		if by != nil {
			p.Party.ID = by.p.KeyID
		}
		if _, err := s.Record(ctx, tx, p, "tenant_created", &ingest.Resource{Type: "tenant", ID: name}, nil); err != nil {
			return err
		}
		key, err := s.addKey(ctx, tx, p, first)
		tenant.CreatedAt, tenant.Key, tenant.KeyID = made.UTC(), key.Token, key.ID
		return err
	})
	return tenant, err
}

// addTenant returns the operator of the tenant that it has made, and when. The operator is nil if the name is taken.
func (s *Service) addTenant(ctx context.Context, tx pgx.Tx, name string) (p *Principal, made time.Time, err error) {
	// The roster's lock comes first, so that ids rise in the order of commits, as a list of tenants needs.
	if _, err := tx.Exec(ctx, `SELECT FROM keyring FOR UPDATE`); err != nil {
		return nil, made, err
	}
	var id int32
	wrapped := s.keyring.NewTenantKey(name)
	err = tx.QueryRow(ctx, `INSERT INTO tenants (name, wrapped_key) VALUES ($1, $2) ON CONFLICT (name) DO NOTHING RETURNING id, created_at`,
		name, wrapped).Scan(&id, &made)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, made, nil
	} else if err != nil {
		return nil, made, err
	}
	if p, err = s.newOperator(id, name, wrapped); err != nil {
		return nil, made, err
	}
	return p, made, s.enroll(ctx, tx, p)
}

// ListTenants returns a page of the tenants.
//
//completeness:page
func (s *Service) ListTenants(ctx context.Context, by OperatorKey, rawQuery string) (listing.Page, error) {
	return tenantList.Page(ctx, s.store, by, rawQuery)
}

// Tenants returns every tenant, oldest first.
func (s *Service) Tenants(ctx context.Context) ([]Tenant, error) {
	rows, _ := s.store.Pool().Query(ctx, `SELECT `+tenantList.Select+` FROM tenants ORDER BY id`)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (Tenant, error) { return tenantList.Scan(row) })
}

var tenantList = listing.List[Tenant]{
	Select:  `name, created_at`,
	From:    `tenants WHERE true`,
	Number:  `id::bigint`,
	Filters: map[string]listing.Filter{"name": {Text: `name`}},
	Scan: func(row pgx.Row) (t Tenant, err error) {
		err = row.Scan(&t.Name, &t.CreatedAt)
		t.CreatedAt = t.CreatedAt.UTC()
		return t, err
	},
}
