package auth

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/keyring"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/store"
)

// An operator is a principal with every permission in one tenant. It stands for whoever holds the database
// and the secret: a command that is run with them, or a server's own background work.

// Operator returns the operator of a tenant.
func (s *Service) Operator(ctx context.Context, tenant string) (*Principal, error) {
	return s.operator(ctx, `name = $1`, tenant, problem.New(problem.NotFound, "there is no tenant %q; `auditapi status` shows the tenants", tenant))
}

// OperatorOf returns the operator of the tenant that has a log.
func (s *Service) OperatorOf(ctx context.Context, log store.LogID) (*Principal, error) {
	return s.operator(ctx, `id = $1`, log.Tenant(), problem.New(problem.NotFound, "no tenant has log %d", log))
}

// KeyOf returns the key of the tenant that has a log.
func (s *Service) KeyOf(ctx context.Context, log store.LogID) (*keyring.TenantKey, error) {
	p, err := s.OperatorOf(ctx, log)
	if err != nil {
		return nil, err
	}
	return p.TenantKey, nil
}

// OpenSystemLog returns the system log of p's tenant in a store.
func (p *Principal) OpenSystemLog(st *store.Store) store.Log {
	return st.Log(p.SystemLog(), p.TenantKey)
}

// Operators returns the operator of every tenant, by name.
func (s *Service) Operators(ctx context.Context) ([]*Principal, error) {
	return s.operators(ctx, `true`)
}

// operator returns the operator of the one tenant that meets a SQL condition. If none does, it returns missing.
func (s *Service) operator(ctx context.Context, condition string, arg any, missing error) (*Principal, error) {
	found, err := s.operators(ctx, condition, arg)
	if err != nil || len(found) == 0 {
		return nil, cmp.Or(err, missing)
	}
	return found[0], nil
}

func (s *Service) operators(ctx context.Context, condition string, args ...any) ([]*Principal, error) {
	rows, _ := s.store.Pool().Query(ctx, `SELECT id, name, wrapped_key FROM tenants WHERE `+condition+` ORDER BY name`, args...)
	found, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (*Principal, error) {
		var id int32
		var name string
		var wrapped []byte
		if err := row.Scan(&id, &name, &wrapped); err != nil {
			return nil, err
		}
		return s.newOperator(id, name, wrapped)
	})
	return found, err
}

// newOperator fails if the wrapped key is not the tenant's.
func (s *Service) newOperator(id int32, name string, wrapped []byte) (*Principal, error) {
	key, err := s.keyring.Unwrap(name, wrapped)
	if err != nil {
		return nil, err
	}
	return &Principal{Party: ingest.Party{Type: "operator"}, Tenant: name, TenantKey: key, tenant: id, can: permissions}, nil
}

// Record adds to p's system log that p did something, and returns the record's seq. It is the last step of
// the transaction of [pg.DB.Transact] that does it. details must hold no restricted value.
func (s *Service) Record(ctx context.Context, tx pgx.Tx, p *Principal, activity string, to *ingest.Resource, details any) (int64, error) {
	batch, err := ingest.System(p.TenantKey, ingest.Record{Activity: activity, Actor: p.Party, Entity: to, Context: details})
	if err != nil {
		return 0, err
	}
	receipt, err := s.store.AppendIn(ctx, tx, p.SystemLog(), batch)
	return receipt.AsOf, err
}
