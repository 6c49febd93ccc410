package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// DestroyThrough makes s use the connections of another store, with a role of its own, for [Store.Destroy].
// It must come before any other use of s.
func (s *Store) DestroyThrough(other *Store) { s.destroyer = other }

// privileged returns the store whose role may change events.
func (s *Store) privileged() *Store {
	if s.destroyer != nil {
		return s.destroyer
	}
	return s
}

const insufficientPrivilege = "42501"

// Destroy is [Store.Transact] for a purge or an erasure: the only transaction in which the database lets
// events be changed or deleted.
func (s *Store) Destroy(ctx context.Context, do func(pgx.Tx) error) error {
	err := s.privileged().Transact(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SET LOCAL auditapi.destroy = on`); err != nil {
			return err
		}
		return do(tx)
	})
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == insufficientPrivilege {
		return fmt.Errorf("%w; set AUDITAPI_PURGE_DATABASE_URL to a URL with the role that `auditapi migrate --purge-role` set up", err)
	}
	return err
}
