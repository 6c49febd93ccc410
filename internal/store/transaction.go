package store

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"
)

// OneSnapshot begins a transaction that only reads, from a snapshot which a frozen server does not keep for long.
var OneSnapshot = pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL idle_in_transaction_session_timeout = '1min'`}

// Transact commits what do does, durably, unless it fails. The transaction is read committed, and waits only
// so long for a lock or for its own server.
func (s *Store) Transact(ctx context.Context, do func(pgx.Tx) error) error {
	var failure error
	options := pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL READ COMMITTED; SELECT ` + writeSettings}
	err := pgx.BeginTxFunc(ctx, s.writes, options, func(tx pgx.Tx) error {
		if s.citus {
			if err := onWorkers(ctx, tx); err != nil {
				return err
			}
		}
		failure = do(tx)
		return failure
	})
	return cmp.Or(failure, unavailable(err))
}

// viewIn returns a view of a log in a transaction that the caller ends.
func (s *Store) viewIn(tx pgx.Tx, log LogID) *view { return s.viewOn(tx.Conn(), log) }

func (s *Store) viewOn(conn *pgx.Conn, log LogID) *view {
	return &view{store: s, log: log, conn: conn, batch: &pgx.Batch{}, rowBuffer: new(rowBuffer)}
}

// AppendIn is [Store.Append] as part of a transaction of [Store.Transact]. The log stays locked until that
// ends, so little should follow. A transaction that locks both of a tenant's logs takes the system log last.
func (s *Store) AppendIn(ctx context.Context, tx pgx.Tx, log LogID, batch Batch) (Receipt, error) {
	v, r := s.viewIn(tx, log), &request{Batch: batch}
	err := v.append(ctx, []*request{r}, newDraft(nil))
	if err == nil {
		err = v.flush(ctx)
	}
	return r.receipt, cmp.Or(err, r.err)
}
