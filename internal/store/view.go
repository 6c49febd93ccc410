package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/proof"
)

// A view is a transaction in which one log stands still. Statements are queued, and [view.flush] sends
// them in one round trip. The first of them begin the transaction and read the log's state.
type view struct {
	store *Store
	log   LogID
	conn  *pgx.Conn
	batch *pgx.Batch
	*rowBuffer

	// These are set by the first flush.
	state
	dict *dictionary
	tip  // only after [view.queueTip]

	// A hasty view ends its transaction with the first flush. If the work turns out to need another, that
	// fails with errHasty and the work starts again in a patient view.
	hasty   bool
	flushed bool
}

var errHasty = errors.New("one round trip was not enough")

// state is a log's row.
type state struct {
	head, tallied int64
	root          []byte
	receivedAt    int64
	words         version
	purges        int32
}

const stateColumns = `head, tallied, root, received_at, words, words_hash, purges`

func (st *state) scan(row pgx.Row, ignored int) error {
	into := []any{&st.head, &st.tallied, &st.root, &st.receivedAt, &st.words.words, &st.words.hash, &st.purges}
	return row.Scan(append(into, make([]any, ignored)...)...)
}

func (st *state) fingerprint(root []byte, seq int64) keyset.Fingerprint {
	return keyset.Fingerprint{Hash: proof.Position(root, seq), Purges: uint32(st.purges)}
}

var rowBuffers = sync.Pool{New: func() any { return new(rowBuffer) }}

// transact runs work on a connection, and rolls back whatever it leaves open.
func (s *Store) transact(ctx context.Context, pool *pgxpool.Pool, log LogID, work func(*view) error) error {
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return unavailable(err)
	}
	defer conn.Release()
	buffer, _ := rowBuffers.Get().(*rowBuffer)
	defer rowBuffers.Put(buffer)
	buffer.ticket = admit.From(ctx)
	defer func() {
		buffer.reset()
		buffer.ticket = nil
	}()

	err = work(&view{store: s, log: log, conn: conn.Conn(), batch: &pgx.Batch{}, rowBuffer: buffer})
	if pg := conn.Conn().PgConn(); !pg.IsClosed() && pg.TxStatus() != 'I' {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_ = pg.Exec(ctx, "ROLLBACK").Close() // if it fails, Release closes the connection
	}
	return err
}

// read runs work in one database snapshot. With hasty set it first tries a hasty view, so work must have
// no effect before its last flush.
func (s *Store) read(ctx context.Context, log LogID, hasty bool, work func(*view) error) error {
	err := s.transact(ctx, s.reads, log, func(v *view) error {
		v.hasty = hasty
		v.beginRead()
		return work(v)
	})
	if errors.Is(err, errHasty) {
		return s.read(ctx, log, false, work)
	}
	return err
}

// beginRead locks events before it takes its snapshot, since TRUNCATE hides rows even from older snapshots. On
// Citus the lock would go to every node, so purges there truncate no partition that has rows.
func (v *view) beginRead() {
	v.batch.Queue(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`)
	if !v.store.citus {
		v.batch.Queue(`LOCK TABLE ONLY events IN ACCESS SHARE MODE`)
	}
	sql := `SELECT ` + stateColumns + `, ` + readSettings + ` FROM logs WHERE id = $1`
	if tuned(v.conn) {
		sql = `SELECT ` + stateColumns + `, NULL FROM logs WHERE id = $1`
	}
	v.batch.Queue(sql, int32(v.log)).QueryRow(func(row pgx.Row) error { return v.scan(row, 1) })
}

// flush sends the queued statements, and runs their callbacks.
func (v *view) flush(ctx context.Context) error {
	if v.batch.Len() == 0 {
		return nil
	}
	if v.hasty && v.flushed {
		return errHasty
	}
	if v.hasty {
		v.batch.Queue(`COMMIT`)
	}
	batch, first := v.batch, !v.flushed
	v.batch, v.flushed = &pgx.Batch{}, true
	if err := v.conn.SendBatch(ctx, batch).Close(); errors.Is(err, admit.ErrBusy) {
		return err
	} else if err != nil {
		return unavailable(err)
	}
	if first {
		return v.loadDictionary(ctx)
	}
	return nil
}

// loadDictionary finds a dictionary that extends the view's, and reads only the words that the cache lacks.
func (v *view) loadDictionary(ctx context.Context) error {
	cached, ok := v.store.dictionaries.GetIfPresent(v.log)
	if ok && cached.extends(v.words) {
		v.dict = cached
		return nil
	}
	if ok && cached.version().words < v.words.words {
		if err := v.completeDictionary(ctx, cached.clone()); !errors.Is(err, errDictionary) {
			return err
		}
	}
	return v.completeDictionary(ctx, newDictionary())
}

var errDictionary = errors.New("the log's dictionary has been changed in the database")

// completeDictionary adds the words that follow those of d, and makes the result the view's and the cache's.
func (v *view) completeDictionary(ctx context.Context, d *dictionary) error {
	v.batch.Queue(`SELECT text FROM words WHERE log = $1 AND number >= $2 AND number < $3 ORDER BY number`,
		int32(v.log), len(d.words), firstWord+v.words.words).
		Query(func(rows pgx.Rows) error {
			for rows.Next() {
				if text := rows.RawValues()[0]; len(text) > 1 {
					d.add(bytes.Clone(text))
				}
			}
			return rows.Err()
		})
	if err := v.flush(ctx); err != nil {
		return err
	}
	if d.version() != v.words {
		return errDictionary
	}
	v.dict = d
	v.store.dictionaries.Set(v.log, d)
	return nil
}

// Rows with wide values are fetched a few at a time: one, as that may be all that is wanted, and then twice as
// many while they stay within these.
const (
	wideRows  = 8
	wideFetch = 3 << 20 // bytes
)

// each decodes rows in order until yield returns false, and returns how many it took.
func (v *view) each(ctx context.Context, rows []row, shape *shape, yield func(*event.Event) bool) (int, error) {
	var wide []keyset.Key
	for i := range rows {
		if rows[i].wide {
			wide = append(wide, rows[i].Key)
		}
	}
	if v.hasty && len(wide) > 0 {
		return 0, errHasty
	}
	dec := decoder{shape: shape, dict: v.dict}
	whole, take, yielded := rowBuffer{ticket: v.ticket}, 1, 0
	for i := range rows {
		r := &rows[i]
		if r.wide {
			if len(whole.rows) == 0 {
				keys := wide[:min(take, len(wide))]
				wide = wide[len(keys):]
				whole.reset()
				q := v.newQuery()
				v.queue(q, q.byKeys(keys, shape.whole, everything)).Query(whole.collect)
				if err := v.flush(ctx); err != nil {
					return i, err
				}
				take = max(1, min(2*take, wideRows, take*wideFetch/max(whole.size, 1)))
			}
			if len(whole.rows) == 0 || whole.rows[0].Key != r.Key {
				return i, fmt.Errorf("event %v is missing from the index by time", r.ID)
			}
			r, whole.rows = &whole.rows[0], whole.rows[1:]
		}
		e, err := dec.decode(r)
		if err == nil && v.ticket != nil {
			if yielded += answerFactor * sizeOf(e); yielded > arenaBytes {
				err = v.ticket.Need(admit.Answer, yielded)
			}
		}
		if err != nil || !yield(e) {
			return i, err
		}
	}
	return len(rows), nil
}
