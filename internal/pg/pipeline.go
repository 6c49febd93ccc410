package pg

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A Conn is a pool, a connection or a transaction.
type Conn interface {
	SendBatch(context.Context, *pgx.Batch) pgx.BatchResults
	Query(context.Context, string, ...any) (pgx.Rows, error)
}

// A Pipeline queues statements about one log, and sends them in one round trip.
type Pipeline struct {
	Conn  Conn
	Log   int32
	batch *pgx.Batch
}

// Queue adds a statement, whose $1 is the log.
func (p *Pipeline) Queue(sql string, args ...any) *pgx.QueuedQuery {
	return p.queue(sql, append([]any{p.Log}, args...)...)
}

// Commit queues the end of the transaction.
func (p *Pipeline) Commit() { p.queue(`COMMIT`) }

func (p *Pipeline) queue(sql string, args ...any) *pgx.QueuedQuery {
	if p.batch == nil {
		p.batch = new(pgx.Batch)
	}
	return p.batch.Queue(sql, args...)
}

// ForEach queues a query, and has [Pipeline.Flush] scan each of its rows into some variables and call use.
func ForEach(q *pgx.QueuedQuery, into []any, use func()) {
	q.Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, into, func() error {
			use()
			return nil
		})
		return err
	})
}

// Flush sends the queued statements, and runs their callbacks.
func (p *Pipeline) Flush(ctx context.Context) error {
	batch := p.batch
	if p.batch = nil; batch == nil {
		return nil
	}
	return Unavailable(p.Conn.SendBatch(ctx, batch).Close())
}

// Read returns a pipeline outside any transaction, on the primary.
func (db *DB) Read(log int32) *Pipeline { return &Pipeline{Conn: db.reads, Log: log} }

// ReadSnapshot runs work in one database snapshot of the primary.
func (db *DB) ReadSnapshot(ctx context.Context, log int32, work func(*Pipeline) error) error {
	return onConnection(ctx, db.reads, func(conn *pgx.Conn) error {
		p := &Pipeline{Conn: conn, Log: log}
		if p.queue(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`); !tuned(conn) {
			p.Queue(`SELECT ` + readSettings + besideLog)
		}
		return work(p)
	})
}

// Write is [DB.Transact] with the fewest round trips: the transaction begins with work's first flush, and is rolled
// back unless work flushes a [Pipeline.Commit].
func (db *DB) Write(ctx context.Context, log int32, work func(*Pipeline) error) error {
	return onConnection(ctx, db.writes, func(conn *pgx.Conn) error {
		p := &Pipeline{Conn: conn, Log: log}
		p.queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
		if db.citus {
			p.queue(`SELECT ` + writeSettings)
			p.Queue(`SELECT ` + writeSettings + ` || ` + plannerSettings + besideLog)
		} else {
			p.queue(`SELECT ` + writeSettings + ` || ` + plannerSettings)
		}
		return work(p)
	})
}

// In returns a pipeline in a transaction of [DB.Transact], which the caller ends.
func In(tx pgx.Tx, log int32) *Pipeline {
	p := &Pipeline{Conn: tx, Log: log}
	p.Queue(`SELECT ` + plannerSettings + besideLog)
	return p
}

// onConnection runs work, and rolls back whatever it leaves open.
func onConnection(ctx context.Context, pool *pgxpool.Pool, work func(*pgx.Conn) error) error {
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return Unavailable(err)
	}
	defer conn.Release()
	err = work(conn.Conn())
	if pg := conn.Conn().PgConn(); !pg.IsClosed() && pg.TxStatus() != 'I' {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_ = pg.Exec(ctx, "ROLLBACK").Close() // if it fails, Release closes the connection
	}
	return err
}
