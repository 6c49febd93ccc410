package pg

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// DestroyThrough makes db use the connections of another DB, with a role of its own, for [DB.Destroy].
// It must come before any other use of db.
func (db *DB) DestroyThrough(other *DB) { db.destroyer = other }

// privileged returns the DB whose role may change events.
func (db *DB) privileged() *DB {
	if db.destroyer != nil {
		return db.destroyer
	}
	return db
}

const insufficientPrivilege = "42501"

// Destroy is [DB.Transact] for a merge, a purge or an erasure: the only transaction in which the database lets
// segments be deleted.
func (db *DB) Destroy(ctx context.Context, do func(pgx.Tx) error) error {
	err := db.privileged().Transact(ctx, func(tx pgx.Tx) error {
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
