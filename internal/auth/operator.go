package auth

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/store"
)

// An operator is a principal with every permission in one tenant. It stands for whoever holds the database
// and the secret: a command that is run with them, or a server's own background work.

// Operator returns the operator of a tenant.
func (s *Service) Operator(ctx context.Context, tenant string) (*Principal, error) {
	found, err := s.operators(ctx, `name = $1`, tenant)
	if err == nil && len(found) == 0 {
		err = problem.New(problem.NotFound, "there is no tenant %q; `auditapi status` shows the tenants", tenant)
	}
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

// OperatorOf returns the operator of the tenant that has a log.
func (s *Service) OperatorOf(ctx context.Context, log store.LogID) (*Principal, error) {
	found, err := s.operators(ctx, `id = $1`, log.Tenant())
	if err == nil && len(found) == 0 {
		err = problem.New(problem.NotFound, "no tenant has log %d", log)
	}
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

// Operators returns the operator of every tenant, by name.
func (s *Service) Operators(ctx context.Context) ([]*Principal, error) {
	return s.operators(ctx, `true`)
}

func (s *Service) operators(ctx context.Context, condition string, args ...any) ([]*Principal, error) {
	rows, _ := s.store.Pool().Query(ctx, `SELECT id, name, wrapped_key FROM tenants WHERE `+condition+` ORDER BY name`, args...)
	found, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (p *Principal, err error) {
		p = &Principal{Party: ingest.Party{Type: "operator"}, can: permissions}
		var wrapped []byte
		if err = row.Scan(&p.tenant, &p.Tenant, &wrapped); err == nil {
			p.TenantKey, err = s.keyring.Unwrap(p.Tenant, wrapped)
		}
		return p, err
	})
	return found, store.Unavailable(err)
}

// Record adds to p's system log that p did something, and returns the record's seq. It is the last step of
// the transaction of [store.Store.Transact] that does it. details must hold no restricted value.
func (s *Service) Record(ctx context.Context, tx pgx.Tx, p *Principal, activity string, to *ingest.Thing, details any) (int64, error) {
	batch, err := ingest.System(p.TenantKey, ingest.Record{Activity: activity, Actor: p.Party, Entity: to, Context: details})
	if err != nil {
		return 0, err
	}
	receipt, err := s.store.AppendIn(ctx, tx, p.SystemLog(), batch)
	return receipt.AsOf, err
}
