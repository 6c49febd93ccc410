package store

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
)

const diskFull = "53100"

// IsFull reports whether the database refused something for want of disk.
func IsFull(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == diskFull
}

// passingClasses are the SQLSTATE classes for a connection, a rolled-back transaction, a lack of resources,
// a lock and a shutdown.
var passingClasses = []string{"08", "40", "53", "55", "57"}

// IsUnavailable reports whether err is [ErrUnavailable], or is by its kind a failure of the database or of the
// way to it, though no one has marked it so.
func IsUnavailable(err error) bool {
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	_, unreachable := errors.AsType[*pgconn.ConnectError](err)
	_, cut := errors.AsType[*net.OpError](err)
	return errors.Is(err, ErrUnavailable) || unreachable || cut || errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, io.ErrUnexpectedEOF) ||
		refused && slices.Contains(passingClasses, refusal.Code[:2])
}

// ReadOnly reports whether the database that should take writes refuses them, as a standby does.
func (s *Store) ReadOnly(ctx context.Context) (readOnly bool, err error) {
	err = s.writes.QueryRow(ctx, `SELECT current_setting('transaction_read_only')::boolean`).Scan(&readOnly)
	return readOnly, Unavailable(err)
}
