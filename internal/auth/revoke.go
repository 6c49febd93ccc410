package auth

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Revoke ends a key that p can see and, with heirs, every key that descends from it. Revoking a key again
// does nothing to that key.
func (s *Service) Revoke(ctx context.Context, p *Principal, id string, heirs bool) (Key, error) {
	if key, err := s.Key(ctx, p, id); err != nil {
		return key, err
	}
	err := s.store.Transact(ctx, func(tx pgx.Tx) error {
		// The first record locks the system log, which making a key needs too. So the second round is the last
		// that can find an heir which the first did not see.
		for {
			ended, err := endKeys(ctx, tx, p.tenant, id, heirs)
			if err != nil || len(ended) == 0 {
				return err
			}
			for _, key := range ended {
				if _, err := s.recordKey(ctx, tx, p, "key_revoked", key); err != nil {
					return err
				}
			}
		}
	})
	if err != nil {
		return Key{}, err
	}
	return s.Key(ctx, p, id)
}

// endKeys returns the keys that it has revoked. An heir counts even if its maker was revoked before.
func endKeys(ctx context.Context, tx pgx.Tx, tenant int32, id string, heirs bool) ([]Key, error) {
	rows, _ := tx.Query(ctx, `
		WITH RECURSIVE line (id) AS (
			SELECT $2::text UNION SELECT k.id FROM keys k JOIN line ON k.created_by = line.id WHERE k.tenant = $1 AND $3)
		UPDATE keys SET revoked_at = now(), hash = '' WHERE tenant = $1 AND id IN (SELECT id FROM line) AND revoked_at IS NULL
		RETURNING `+keyList.Select, tenant, id, heirs)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (Key, error) { return scanKey(row) })
}

// RevokeKey is [Service.Revoke] by the operator of the key's tenant.
func (s *Service) RevokeKey(ctx context.Context, id string, heirs bool) error {
	operator, err := s.operator(ctx, `id = (SELECT tenant FROM keys WHERE id = $1)`, id, errUnknownID)
	if err == nil {
		_, err = s.Revoke(ctx, operator, id, heirs)
	}
	return err
}
