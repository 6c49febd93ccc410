package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// LockRules takes the lock of a log's holds and policies until tx ends. On Citus it also takes it on the log's
// worker: the coordinator's ends between the two phases of a commit, but a prepared transaction keeps its own.
func (s *Store) LockRules(ctx context.Context, tx pgx.Tx, log LogID) error {
	const lock = `SELECT pg_advisory_xact_lock('holds'::regclass::integer, $1)`
	_, err := tx.Exec(ctx, lock, int32(log))
	if err == nil && s.citus {
		_, err = tx.Exec(ctx, lock+besideLog, int32(log))
	}
	return err
}

// ErrBusy means that a lock was not to be had in time.
var ErrBusy = errors.New("the events are in use by a long purge or read; try again")

// busy turns the timeout of a lock into [ErrBusy].
func busy(err error) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == lockNotAvailable {
		return ErrBusy
	}
	return err
}

// LockRows makes tx the only transaction that deletes, moves or erases a log's events. It comes before any other lock, so
// that those who wait for the purge of a whole month keep nobody from placing a hold.
func LockRows(ctx context.Context, tx pgx.Tx, log LogID) error {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock('policies'::regclass::integer, $1)`, int32(log))
	return busy(err)
}
