package retention

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
)

// A tenant's keys, its logs' heads and the key to its restricted values go in one transaction, so nobody ever
// reads a part of it. Its other rows are then swept up, by the command or else by any server, and once more
// later for what work in progress may have added.

// Retained returns how many events the tenant of an operator has.
func (s *Service) Retained(ctx context.Context, p *auth.Principal) (int64, error) {
	var head int64
	if err := s.Store.Pool().QueryRow(ctx, `SELECT head FROM logs WHERE id = $1`, p.EventsLog()).Scan(&head); err != nil {
		return 0, err
	}
	purged, _, err := s.purged(ctx, `log = $1`, p.EventsLog())
	return head - purged, err
}

// Refusal returns the error for deleting a tenant that has these holds, or nil if it has none.
func (holds Holds) Refusal() error {
	if len(holds) == 0 {
		return nil
	}
	return problem.New(problem.Held, "the tenant has legal holds in force (%d), the oldest of them %v, for %q; release them first",
		len(holds), holds[0].ID, holds[0].Reason)
}

// DeleteTenant removes the tenant of an operator, and all that it has, unless a hold is in force.
func (s *Service) DeleteTenant(ctx context.Context, p *auth.Principal) error {
	events, err := s.Retained(ctx, p)
	if err != nil {
		return err
	}
	tables, err := s.Store.TablesWith(ctx, "tenant")
	if err != nil {
		return err
	}
	err = s.Store.Destroy(ctx, func(tx pgx.Tx) error {
		if err := pg.LockRewriting(ctx, tx, int32(p.EventsLog())); err != nil {
			return err
		}
		holds, err := s.LockHolds(ctx, tx, p.EventsLog())
		if err != nil {
			return err
		}
		if err := holds.Refusal(); err != nil {
			return err
		}
		if err := store.DropLogs(ctx, tx, p.EventsLog(), p.SystemLog()); err != nil {
			return err
		}
		id, batch := p.EventsLog().Tenant(), &pgx.Batch{}
		for _, table := range tables {
			if table != "logs" {
				batch.Queue(`DELETE FROM `+table+` WHERE tenant = $1`, id)
			}
		}
		batch.Queue(`DELETE FROM policies WHERE log = $1`, p.EventsLog())
		batch.Queue(`DELETE FROM jobs WHERE name = $1`, jobOf(p.Tenant))
		batch.Queue(`DELETE FROM tenants WHERE id = $1`, id)
		batch.Queue(`INSERT INTO deleted_tenants (id, name, events) VALUES ($1, $2, $3)`, id, p.Tenant, events)
		if err := tx.SendBatch(ctx, batch).Close(); err != nil {
			return err
		}
		return s.Auth.Dismiss(ctx, tx, p)
	})
	if err != nil {
		return err
	}
	if err := s.Reclaim(ctx); err != nil {
		return fmt.Errorf("the tenant is gone, but some of its rows are left for a server or `auditapi retention run` to delete: %w", err)
	}
	return nil
}

// settleTime is longer than any work for a tenant goes on after its deletion.
const settleTime = 5 * time.Minute

// sweepDeleted deletes the rows of deleted tenants.
//
//completeness:required
func (s *Service) sweepDeleted(ctx context.Context) error {
	rows, _ := s.Store.Pool().Query(ctx, `SELECT id, now() FROM deleted_tenants d WHERE NOT EXISTS (SELECT FROM tenants WHERE id = d.id)
		AND (swept_at IS NULL OR deleted_at + $1::interval BETWEEN swept_at AND now())`, settleTime)
	due, err := pgx.CollectRows(rows, pgx.RowToStructByPos[deletion])
	for i := 0; err == nil && i < len(due); i++ {
		err = s.sweep(ctx, due[i])
	}
	return err
}

type deletion struct {
	Tenant int32
	Began  time.Time // the sweep
}

func (s *Service) sweep(ctx context.Context, d deletion) error {
	for _, name := range [...]string{scope.EventsLog, scope.SystemLog} {
		log := store.LogOf(d.Tenant, name)
		steps, err := s.Store.Remains(ctx, log)
		for i := 0; err == nil && i < len(steps); i++ {
			err = s.repeat(ctx, log, steps[i])
		}
		if err != nil {
			return err
		}
	}
	return s.Store.Destroy(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE deleted_tenants SET swept_at = $2 WHERE id = $1`, d.Tenant, d.Began)
		return err
	})
}
