package pg

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"
)

// OneSnapshot begins a transaction that only reads, from a snapshot which a frozen server does not keep for long.
var OneSnapshot = pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL idle_in_transaction_session_timeout = '1min'`}

// Transact commits what do does, durably, unless it fails. The transaction is read committed, and waits only
// so long for a lock or for its own server.
func (db *DB) Transact(ctx context.Context, do func(pgx.Tx) error) error {
	var failure error
	options := pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL READ COMMITTED; SELECT ` + writeSettings}
	err := pgx.BeginTxFunc(ctx, db.writes, options, func(tx pgx.Tx) error {
		if db.citus {
			if err := onWorkers(ctx, tx); err != nil {
				return err
			}
		}
		failure = do(tx)
		return failure
	})
	return cmp.Or(failure, Unavailable(err))
}
