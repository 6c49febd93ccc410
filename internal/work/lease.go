package work

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ErrLeaseLost means that the row of a lease has been claimed again, ended or deleted.
var ErrLeaseLost = errors.New("the lease has been lost")

// A Database is what a queue needs of the store.
type Database interface {
	Pool() *pgxpool.Pool
	Transact(context.Context, func(pgx.Tx) error) error
}

// A Queue is a table whose rows are work for one worker at a time. Besides its own, it has the columns
//
//	log      integer NOT NULL,
//	id       uuid NOT NULL,
//	due_at   timestamptz,               -- when it may next be claimed; null once there is nothing to do
//	lease    bigint,                    -- names the claim that holds it
//	attempts integer NOT NULL DEFAULT 0 -- how often it has been claimed
//
// with a unique index on (log, id), and one on (log, due_at) where due_at is not null.
//
// A claim moves due_at into the future, so the row of a worker that has died comes due by itself. Only
// the database's clock is read. Safety does not rest on it: a worker writes under a lock on a row that
// still names its claim, so anyone takes a row away by setting its lease to null.
type Queue struct {
	DB    Database
	Table string
	Term  time.Duration // how long a claim lasts unless it is renewed
}

// Logs returns the logs that have rows due, the one that has waited longest first.
func (q Queue) Logs(ctx context.Context) ([]int32, error) {
	rows, _ := q.DB.Pool().Query(ctx, `SELECT log FROM `+q.Table+` WHERE due_at <= now() GROUP BY log ORDER BY min(due_at)`)
	return pgx.CollectRows(rows, pgx.RowTo[int32])
}

// A Lease is a claim on one row.
type Lease struct {
	Log int32
	ID  uuid.UUID

	queue Queue
	token int64
}

// Claim takes the row of a log that has waited longest, of those that are due and meet a condition, such as
// "true", whose arguments are numbered from $4. It returns nil if there is none.
func (q Queue) Claim(ctx context.Context, log int32, condition string, args ...any) (*Lease, error) {
	l := &Lease{Log: log, queue: q, token: rand.Int64()}
	err := q.DB.Transact(ctx, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `
			UPDATE `+q.Table+` SET lease = $2, due_at = now() + $3::interval, attempts = attempts + 1
			WHERE log = $1 AND id = ANY (ARRAY(
				SELECT id FROM `+q.Table+` WHERE log = $1 AND due_at <= now() AND (`+condition+`)
				ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED))
			RETURNING id`, append([]any{log, l.token, q.Term}, args...)...).Scan(&l.ID)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		}
		return err
	})
	if err != nil || l.ID == uuid.Nil {
		return nil, err
	}
	return l, nil
}

// Commit renews the lease, and runs do in the same transaction, with the row locked. If the row no longer names
// the lease, Commit does nothing and returns [ErrLeaseLost].
func (l *Lease) Commit(ctx context.Context, do func(pgx.Tx) error) error {
	return l.queue.DB.Transact(ctx, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `UPDATE `+l.queue.Table+` SET due_at = now() + $4::interval WHERE log = $1 AND id = $2 AND lease = $3`,
			l.Log, l.ID, l.token, l.queue.Term)
		if err != nil {
			return err
		} else if tag.RowsAffected() == 0 {
			return ErrLeaseLost
		}
		return do(tx)
	})
}

// Release gives up the row, which comes due after a delay. To end its work instead, set its lease and due_at
// to null in [Lease.Commit].
func (l *Lease) Release(ctx context.Context, delay time.Duration) error {
	return l.Commit(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE `+l.queue.Table+` SET lease = NULL, due_at = now() + $3::interval WHERE log = $1 AND id = $2`, l.Log, l.ID, delay)
		return err
	})
}

// Keep renews the lease for as long as work runs. Once that is lost, it ends work's context and returns
// [ErrLeaseLost], unless work succeeds all the same.
func (l *Lease) Keep(ctx context.Context, work func(context.Context) error) error {
	working, stop := context.WithCancelCause(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-working.Done():
				return
			case <-time.After(l.queue.Term / 3):
			}
			// After any other failure there is time for another try.
			if err := l.Commit(working, func(pgx.Tx) error { return nil }); errors.Is(err, ErrLeaseLost) {
				stop(err)
			}
		}
	}()
	err := work(working)
	stop(nil)
	<-stopped
	if err != nil && errors.Is(context.Cause(working), ErrLeaseLost) {
		return ErrLeaseLost
	}
	return err
}
