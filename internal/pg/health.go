package pg

import (
	"context"
	"errors"
	"fmt"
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

var errUnavailable = errors.New("the database is unavailable")

// Unavailable marks an error, if there is one, that ends a transaction. Whatever its kind, a
// write that ends with it may have been committed.
func Unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", errUnavailable, err)
}

// passingClasses are the SQLSTATE classes for a connection, a transaction that is read-only or has timed out, one
// that was rolled back, a lack of resources, a lock, a shutdown and a failing disk.
var passingClasses = []string{"08", "25", "40", "53", "55", "57", "58"}

// IsUnavailable reports whether err is a failure of the database or of the way to it, after which the same
// request may succeed.
func IsUnavailable(err error) bool {
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	_, unreachable := errors.AsType[*pgconn.ConnectError](err)
	_, cut := errors.AsType[*net.OpError](err)
	return unreachable || cut || refused && slices.Contains(passingClasses, refusal.Code[:2]) ||
		slices.ContainsFunc([]error{errUnavailable, pgconn.ErrConnClosed, io.ErrUnexpectedEOF, context.DeadlineExceeded},
			func(kind error) bool { return errors.Is(err, kind) })
}

// ReadOnly reports whether the database that should take writes refuses them, as a standby does.
func (db *DB) ReadOnly(ctx context.Context) (readOnly bool, err error) {
	err = db.writes.QueryRow(ctx, `SELECT current_setting('transaction_read_only')::boolean`).Scan(&readOnly)
	return readOnly, err
}
