// Package site keeps what remote sites report of themselves, and how much of each one's spool a log has.
//
// That position moves only in a transaction that finds it where the agent last saw it, and that sees the
// log under the fingerprints with which the events in between were acknowledged. So a database that has a
// position has had every event before it, whatever was restored or promoted meanwhile, and one that has
// purged them since still says so.
package site

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/api"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/health"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/listing"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/store"
)

// A Service is safe for concurrent use.
type Service struct {
	Store *store.Store
	Auth  *auth.Service
}

var sites = listing.List[api.Site]{
	Select:  `id, name, key_id, backlog, oldest_waiting_at, refused, lost, last_contact_at`,
	From:    `sites WHERE log = $1 AND number > 0`,
	Number:  `number`,
	Filters: map[string]listing.Filter{"name": {Text: "name", Changes: true}},
	Scan: func(row pgx.Row) (s api.Site, err error) {
		err = row.Scan(&s.ID, &s.Name, &s.KeyID, &s.Backlog, &s.OldestWaitingAt, &s.Refused, &s.Lost, &s.LastContactAt)
		inUTC(s.OldestWaitingAt, &s.LastContactAt)
		return s, err
	},
}

func inUTC(times ...*time.Time) {
	for _, t := range times {
		if t != nil {
			*t = t.UTC()
		}
	}
}

// List returns a page of the sites of p's tenant.
//
//completeness:page
func (s *Service) List(ctx context.Context, p *auth.Principal, rawQuery string) (listing.Page, error) {
	if err := p.Administer("listing sites"); err != nil {
		return listing.Page{}, err
	}
	return sites.Page(ctx, s.Store, p, rawQuery, p.EventsLog())
}

// Of returns every site of an operator's tenant, by name.
func (s *Service) Of(ctx context.Context, operator *auth.Principal) ([]api.Site, error) {
	rows, _ := s.Store.Pool().Query(ctx, `SELECT `+sites.Select+` FROM `+sites.From+` ORDER BY name, number`, operator.EventsLog())
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (api.Site, error) { return sites.Scan(row) })
}

// one returns the site that a statement gives for p's log and an id.
func one(ctx context.Context, query func(context.Context, string, ...any) pgx.Row, sql string, p *auth.Principal, id string) (api.Site, error) {
	site, err := api.Site{}, pgx.ErrNoRows
	if CheckName(id) == nil { // PostgreSQL refuses some other text
		site, err = sites.Scan(query(ctx, sql, p.EventsLog(), id))
	}
	if errors.Is(err, pgx.ErrNoRows) {
		return site, problem.New(problem.NotFound, "no site has that id; GET /v1/sites lists them")
	}
	return site, err
}

// Remove takes a site off the list. Its position stays, so that its agent, should it return, sends nothing again.
func (s *Service) Remove(ctx context.Context, p *auth.Principal, id string) error {
	if err := p.Administer("removing a site"); err != nil {
		return err
	}
	return s.Store.Transact(ctx, func(tx pgx.Tx) error {
		site, err := one(ctx, tx.QueryRow, `UPDATE sites SET number = 0, backlog = 0, oldest_waiting_at = NULL
			WHERE log = $1 AND id = $2 AND number > 0 RETURNING `+sites.Select, p, id)
		if err != nil {
			return err
		}
		if err := health.Forget(ctx, tx, health.Subject{Log: p.EventsLog(), Site: id}); err != nil {
			return err
		}
		_, err = s.Auth.Record(ctx, tx, p, "site_removed", &ingest.Resource{Type: "site", ID: id}, map[string]string{"name": site.Name})
		return err
	})
}

// Find returns one of the sites of p's tenant.
func (s *Service) Find(ctx context.Context, p *auth.Principal, id string) (api.Site, error) {
	if err := p.Administer("reading a site"); err != nil {
		return api.Site{}, err
	}
	return one(ctx, s.Store.Pool().QueryRow, `SELECT `+sites.Select+` FROM `+sites.From+` AND id = $2`, p, id)
}

// Get returns one site with the peaks of its last week.
func (s *Service) Get(ctx context.Context, p *auth.Principal, id string) (h api.SiteHistory, err error) {
	if h.Site, err = s.Find(ctx, p, id); err == nil {
		h.History, err = health.Peaks(ctx, s.Store.Pool(), health.Subject{Log: p.EventsLog(), Site: id}, h.Site.LastContactAt)
	}
	return h, err
}
