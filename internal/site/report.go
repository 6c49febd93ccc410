package site

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/api"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/health"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/problem"
)

// Report stores what a site says of itself, takes its advance if that holds, and returns its position. The
// grant is p's leave to write.
func (s *Service) Report(ctx context.Context, p *auth.Principal, grant auth.Grant, r api.SiteReport) (api.SitePosition, error) {
	receipts, err := check(&r)
	if err != nil {
		return api.SitePosition{}, err
	}
	if r.Tenant != "" && r.Tenant != p.Tenant {
		return api.SitePosition{}, problem.New(problem.Forbidden, "the spool has events of tenant %.80q, and the key is of tenant %q; "+
			"use the right key or a new --spool, or hand all that the spool has to the other with --tenant %[2]s", r.Tenant, p.Tenant)
	}
	at, now := api.SitePosition{ID: idOf(r.Token), Tenant: p.Tenant}, time.Now()
	err = s.Store.Transact(ctx, func(tx pgx.Tx) error {
		var number, lost, backlog int64
		var taken *api.SiteAdvance
		err := tx.QueryRow(ctx, `INSERT INTO sites (log, id, name, last_contact_at) VALUES ($1, $2, $3, $4)
			ON CONFLICT (log, id) DO UPDATE SET name = $3, last_contact_at = $4 RETURNING number, position, backlog`,
			grant.Log, at.ID, r.Name, now).Scan(&number, &at.Position, &backlog)
		if err != nil {
			return err
		}
		if a := r.Advance; a != nil && a.From == at.Position {
			switch err := s.Store.Log(grant.Log, p.TenantKey).Expect(ctx, tx, receipts); {
			case err == nil, problem.CodeOf(err) == problem.Purged:
				at.Position, lost, taken = a.To, a.Lost, a
				if err := s.recordGivingUp(ctx, tx, p, grant, at.ID, r); err != nil {
					return err
				}
			case problem.CodeOf(err) != problem.LogRewound:
				return err
			}
		}
		if err := health.Record(ctx, tx, health.Subject{Log: grant.Log, Site: at.ID}, now, measure(r, backlog, taken)); err != nil {
			return err
		}
		if number == 0 {
			number, err = s.Auth.Record(ctx, tx, p, "site_registered", &ingest.Resource{Type: "site", ID: at.ID}, map[string]string{"name": r.Name})
			if err != nil {
				return err
			}
		}
		_, err = tx.Exec(ctx, `UPDATE sites SET number = $3, position = $4, key_id = $5, backlog = $6, oldest_waiting_at = $7,
			refused = $8, lost = lost + $9 WHERE log = $1 AND id = $2`,
			grant.Log, at.ID, number, at.Position, p.KeyID, r.Backlog, r.OldestWaitingAt, r.Refused, lost)
		return err
	})
	return at, err
}
