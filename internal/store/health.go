package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
)

const diskFull = "53100"

// IsFull reports whether the database refused something for want of disk.
func IsFull(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == diskFull
}

// ReadOnly reports whether the database that should take writes refuses them, as a standby does.
func (s *Store) ReadOnly(ctx context.Context) (readOnly bool, err error) {
	err = s.writes.QueryRow(ctx, `SELECT current_setting('transaction_read_only')::boolean`).Scan(&readOnly)
	return readOnly, Unavailable(err)
}
