package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/proof"
)

const commitTimeout = 2 * time.Minute

// A newEvent is an event that the log does not have yet.
type newEvent struct {
	*event.Event
	digest *proof.Hash
}

// commit stores a group in one transaction. It sets the outcome of each request, which holds only if it
// returns nil.
func (s *Store) commit(ctx context.Context, log LogID, group []*request, d *draft) error {
	defer d.end()
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	err := s.transact(ctx, s.writes, log, func(v *view) error {
		// Under read committed, each statement after the lock sees all that earlier writers stored.
		v.batch.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
		if err := v.append(ctx, group, d); err != nil {
			return err
		}
		// The row lock makes even a commit of duplicates alone wait for the disk, and for a standby.
		v.batch.Queue(`COMMIT`)
		if err := v.flush(ctx); err != nil {
			return err
		}
		if cached, _ := s.dictionaries.GetIfPresent(log); cached != v.dict {
			s.dictionaries.Set(log, v.dict)
		}
		return nil
	})
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == lockNotAvailable {
		err = errors.Join(err, s.evictStalled(ctx, log, writer))
	}
	return err
}

const lockNotAvailable = "55P03"

// enter queues the statements that ready the view for writing, and read the log's state under a locking clause.
func (v *view) enter(locking string) {
	v.queueSettings(plannerSettings)
	v.batch.Queue(`SELECT pg_advisory_xact_lock_shared(`+string(writer)+`, $1)`, int32(v.log))
	v.queueTip(locking)
}

// lock queues the statements that make the view the log's one writer, and read its state.
func (v *view) lock() { v.enter(` FOR NO KEY UPDATE`) }

// append locks the log and adds a group's new events. It leaves statements queued.
func (v *view) append(ctx context.Context, group []*request, d *draft) (err error) {
	add := func() error {
		fresh, err := v.sift(ctx, group)
		if err != nil || len(fresh) == 0 {
			return err
		}
		return v.write(ctx, group[0].Key, fresh, d)
	}
	if d.basis != nil {
		err = v.aheadOf(ctx, d.basis, add)
	} else {
		v.lock()
		err = add()
	}
	for _, r := range group {
		r.receipt.AsOf, r.receipt.Fingerprint = v.head, v.fingerprint(v.root, v.head)
	}
	return err
}

// write numbers events and stores them, and moves the view's state past them. It leaves statements queued.
func (v *view) write(ctx context.Context, key Signer, events []newEvent, d *draft) error {
	if v.dict.version() != v.words { // the cache is from before a restore
		if err := v.completeDictionary(ctx, newDictionary()); err != nil {
			return err
		}
	}
	v.receivedAt = max(v.receivedAt, time.Now().Truncate(time.Millisecond).UnixMicro())
	v.grow(key, events)

	enc := &encoder{months: v.months(), dict: v.dict, arena: make([]byte, 0, 4<<10)}
	if len(events) < manyRows && !bulky(events) {
		v.queueInsert(enc, events)
	} else if err := d.copy(ctx, v, enc, events); err != nil {
		return err
	}
	if added := enc.dict.words[len(v.dict.words):]; len(added) > 0 {
		texts := make([][]byte, len(added))
		for i, w := range added {
			texts[i] = w.text
		}
		v.batch.Queue(`INSERT INTO words (log, number, text) SELECT $1, $2 + n - 1, text FROM unnest($3::bytea[]) WITH ORDINALITY w (text, n)`,
			int32(v.log), len(v.dict.words), texts)
		v.dict, v.words = enc.dict, enc.dict.version()
	}
	v.batch.Queue(`WITH moved AS (
			UPDATE logs SET head = $2, root = $3, received_at = $4, words = $5, words_hash = $6, frontier = $7, marks = $8, seal = $9 WHERE id = $1
		)
		INSERT INTO commits (log, last_seq, root) VALUES ($1, $2, $3)`,
		int32(v.log), v.head, v.root, v.receivedAt, v.words.words, v.words.hash, v.frontier, v.marks, v.seal)
	return nil
}
