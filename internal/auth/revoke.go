package auth

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/ingest"
)

// Revoke ends a key that p can see and, with heirs, every key that descends from it. It returns the key, and all
// that it has ended. Revoking a key again does nothing to that key.
func (s *Service) Revoke(ctx context.Context, p *Principal, id string, heirs bool) (key Key, all []Key, err error) {
	if key, err = s.Key(ctx, p, id); err != nil {
		return key, nil, err
	}
	err = s.store.Transact(ctx, func(tx pgx.Tx) error {
		// The first record locks the system log, which making a key needs too. So the second round is the last
		// that can find an heir which the first did not see.
		for {
			ended, err := endKeys(ctx, tx, p.tenant, id, heirs)
			if err != nil || len(ended) == 0 {
				return err
			}
			all = append(all, ended...)
			for _, key := range ended {
				if _, err := s.recordKey(ctx, tx, p, "key_revoked", key); err != nil {
					return err
				}
			}
		}
	})
	if err != nil {
		return Key{}, nil, err
	}
	key, err = s.Key(ctx, p, id)
	return key, all, err
}

// RecordUnlessRevoked is [Service.Record] for a transaction that makes something in the name of p's key. It fails if
// that key has been revoked, which a server's cache may not know yet. A revocation locks the system log too, so it
// either stops the transaction or sees what that made.
func (s *Service) RecordUnlessRevoked(ctx context.Context, tx pgx.Tx, p *Principal, activity string, to *ingest.Resource, details any) (int64, error) {
	seq, err := s.Record(ctx, tx, p, activity, to, details)
	if err != nil {
		return 0, err
	}
	return seq, refuseRevoked(ctx, tx, p)
}

// refuseRevoked fails if p's key has been revoked. tx must have locked the system log.
func refuseRevoked(ctx context.Context, tx pgx.Tx, p *Principal) error {
	var revoked bool
	err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM keys WHERE id = $1 AND revoked_at IS NOT NULL)`, p.KeyID).Scan(&revoked)
	if revoked {
		return errNoKey
	}
	return err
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

// OperatorOfKey returns the operator of the tenant that has a key.
func (s *Service) OperatorOfKey(ctx context.Context, id string) (*Principal, error) {
	return s.operator(ctx, `id = (SELECT tenant FROM keys WHERE id = $1)`, id, errUnknownID)
}
