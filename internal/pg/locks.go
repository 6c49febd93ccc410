package pg

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A Lock is an advisory lock of one log, which lasts until its transaction ends. It is the SQL for the lock's first key.
type Lock string

// The locks, in the order in which a transaction must take them. After them come the row of a tenant's events log,
// and last the row of its system log.
const (
	// Rewriting is held by whoever replaces segments: a merge, a purge or an erasure. It comes first, so that those
	// who wait for it keep nobody from placing a hold.
	Rewriting Lock = `'segments'::regclass::integer`
	// Rules guards the holds and the policies. The rows of erasures and of the archive are locked after it.
	Rules Lock = `'holds'::regclass::integer`
	// Reports is shared by those who start or write report runs, and held alone by whoever destroys what they read.
	Reports Lock = `'report_runs'::regclass::integer`
	// Pruning is shared by those who sign checkpoints, and held alone by a purge while it prunes the tree.
	Pruning Lock = `'stumps'::regclass::integer`
	// Mismatches guards the counts of wrong guesses at restricted values.
	Mismatches Lock = `'mismatches'::regclass::integer`
	// Sampling is held, for log 0, by whoever takes a sample of health. It goes with no other lock.
	Sampling Lock = `'health'::regclass::integer`
	// Writing is shared by writers. It only shows who they are, since on Citus the log's row is on another machine.
	Writing Lock = `'commits'::regclass::integer`
)

// Alone returns the statement that takes the lock of log $1 for this transaction alone.
func (l Lock) Alone() string { return `SELECT pg_advisory_xact_lock(` + string(l) + `, $1)` }

// Shared returns the statement that takes the lock of log $1 with others who share it.
func (l Lock) Shared() string { return `SELECT pg_advisory_xact_lock_shared(` + string(l) + `, $1)` }

// ErrBusy means that a lock was not to be had in time.
var ErrBusy = errors.New("the events are in use by a long merge, purge or erasure; try again")

// TimedOut reports whether err says that a lock was not to be had in time.
func TimedOut(err error) bool {
	const lockNotAvailable = "55P03"
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == lockNotAvailable
}

// LockRewriting takes [Rewriting], or fails with [ErrBusy].
func LockRewriting(ctx context.Context, tx pgx.Tx, log int32) error {
	_, err := tx.Exec(ctx, Rewriting.Alone(), log)
	if TimedOut(err) {
		return ErrBusy
	}
	return err
}

// Try takes a lock alone if nobody has it, and reports whether it did.
func (l Lock) Try(ctx context.Context, tx pgx.Tx, log int32) (taken bool, err error) {
	err = tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock(`+string(l)+`, $1)`, log).Scan(&taken)
	return taken, err
}

// LockRules takes [Rules]. On Citus it also takes it on the log's worker: the coordinator's lock ends between the two
// phases of a commit, but a prepared transaction keeps its own.
func (db *DB) LockRules(ctx context.Context, tx pgx.Tx, log int32) error {
	_, err := tx.Exec(ctx, Rules.Alone(), log)
	if err == nil && db.citus {
		_, err = tx.Exec(ctx, Rules.Alone()+besideLog, log)
	}
	return err
}

// stallTime is how long a server may leave a statement half sent while it holds a lock. A variable for tests.
var stallTime = 20 * time.Second

// EvictStalled ends a session that holds a lock and has long been waiting for its client. No timeout of PostgreSQL 15
// does that for a client that froze in the middle of a statement.
func (db *DB) EvictStalled(ctx context.Context, log int32, lock Lock) error {
	if lock == Rewriting {
		db = db.privileged()
	}
	_, err := db.writes.Exec(ctx, `SELECT pg_terminate_backend(pid, 1000) FROM pg_stat_activity
		WHERE datname = current_database() AND usename = current_user AND wait_event_type = 'Client'
			AND query_start < now() - $2::interval AND pid IN (SELECT pid FROM pg_locks
				WHERE locktype = 'advisory' AND granted AND classid = (`+string(lock)+`)::oid AND objid = $1::integer::oid AND objsubid = 2)`,
		log, stallTime)
	return err
}
