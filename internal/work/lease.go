package work

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ErrLeaseLost means that the rows of a lease have been claimed again, ended or deleted.
var ErrLeaseLost = errors.New("the lease has been lost")

// A Database is what a queue needs of the store.
type Database interface {
	Pool() *pgxpool.Pool
	Transact(context.Context, func(pgx.Tx) error) error
}

// A Queue is a table whose rows are work for one worker at a time. Besides its own, it has the columns
//
//	log      integer NOT NULL,
//	id       K NOT NULL,
//	due_at   timestamptz,               -- when it may next be claimed; null once there is nothing to do
//	lease    bigint,                    -- names the claim that holds it
//	attempts integer NOT NULL DEFAULT 0 -- how often it has been claimed
//
// with a unique index on (log, id), and one on (log, due_at) where due_at is not null.
//
// A claim moves due_at into the future, so the rows of a worker that has died come due by themselves. Only
// the database's clock is read. Safety does not rest on it: a worker writes under a lock on those rows that
// still name its claim, so anyone takes a row away by setting its lease to null.
type Queue[K any] struct {
	DB    Database
	Table string
	Term  time.Duration // how long a claim lasts unless it is renewed
}

// Logs returns those that have rows due, the one that has waited longest first.
func (q Queue[K]) Logs(ctx context.Context) ([]int32, error) {
	rows, _ := q.DB.Pool().Query(ctx, `SELECT log FROM `+q.Table+` WHERE due_at <= now() GROUP BY log ORDER BY min(due_at)`)
	return pgx.CollectRows(rows, pgx.RowTo[int32])
}

// A Lease is a claim on some rows of one log.
type Lease[K any] struct {
	Log int32
	IDs []K

	queue Queue[K]
	token int64
}

// Claim takes up to limit of a log's rows that are due and meet a condition, such as "true", whose arguments
// are numbered from $5. It takes those that have waited longest, and may find none.
func (q Queue[K]) Claim(ctx context.Context, log int32, limit int, condition string, args ...any) (Lease[K], error) {
	l := Lease[K]{Log: log, queue: q, token: rand.Int64()}
	err := q.DB.Transact(ctx, func(tx pgx.Tx) (err error) {
		rows, _ := tx.Query(ctx, `
			UPDATE `+q.Table+` SET lease = $2, due_at = now() + $3::interval, attempts = attempts + 1
			WHERE log = $1 AND id = ANY (ARRAY(
				SELECT id FROM `+q.Table+` WHERE log = $1 AND due_at <= now() AND (`+condition+`)
				ORDER BY due_at LIMIT $4 FOR UPDATE SKIP LOCKED))
			RETURNING id`, append([]any{log, l.token, q.Term, limit}, args...)...)
		l.IDs, err = pgx.CollectRows(rows, pgx.RowTo[K])
		return err
	})
	return l, err
}

// Only returns the lease on some of l's rows.
func (l Lease[K]) Only(ids ...K) Lease[K] {
	l.IDs = ids
	return l
}

// Commit renews the lease, and runs do in the same transaction with the rows that it still holds, which stay
// locked. If it holds none, Commit does nothing and returns [ErrLeaseLost].
func (l Lease[K]) Commit(ctx context.Context, do func(tx pgx.Tx, held []K) error) error {
	return l.queue.DB.Transact(ctx, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `
			UPDATE `+l.queue.Table+` SET due_at = now() + $4::interval
			WHERE log = $1 AND id = ANY (ARRAY(
				SELECT id FROM `+l.queue.Table+` WHERE log = $1 AND id = ANY ($2) AND lease = $3 ORDER BY id FOR UPDATE))
			RETURNING id`, l.Log, l.IDs, l.token, l.queue.Term)
		held, err := pgx.CollectRows(rows, pgx.RowTo[K])
		if err != nil {
			return err
		} else if len(held) == 0 {
			return ErrLeaseLost
		}
		return do(tx, held)
	})
}

// Release gives up the rows that l still holds, which come due after a delay. To end a row's work instead,
// set its lease and due_at to null in [Lease.Commit].
func (l Lease[K]) Release(ctx context.Context, delay time.Duration) error {
	return l.Commit(ctx, func(tx pgx.Tx, held []K) error {
		_, err := tx.Exec(ctx, `UPDATE `+l.queue.Table+` SET lease = NULL, due_at = now() + $3::interval WHERE log = $1 AND id = ANY ($2)`,
			l.Log, held, delay)
		return err
	})
}

// Keep renews the lease for as long as work runs. Once it holds no row, it ends work's context and returns
// [ErrLeaseLost], unless work succeeds all the same.
func (l Lease[K]) Keep(ctx context.Context, work func(context.Context) error) error {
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
			if err := l.Commit(working, func(pgx.Tx, []K) error { return nil }); errors.Is(err, ErrLeaseLost) {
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
