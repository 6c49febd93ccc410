package agent

import (
	"context"
	"database/sql"
	"time"

	"github.com/auditapi/auditapi/internal/problem"
)

const (
	// diskReserve is left free for the write-ahead log, without which the spool could not even be emptied.
	diskReserve = 64 << 20
	// expiryStep is about how many bytes of events are removed at a time.
	expiryStep = 256 << 10
)

var (
	errSpoolFull = problem.New(problem.StorageFull, "the agent's spool is full of events that no server has stored, so nothing was taken; "+
		"try again later. `auditapi agent status` says why they wait, and --max-mib makes room")
	errDiskFull = problem.New(problem.StorageFull, "the disk of the agent's spool is full, so nothing was taken; free some of it and try again")
)

// A limit is how many bytes the spool may use, and what to say when they do not suffice.
type limit struct {
	bytes int64
	full  error
}

// sizes returns the bytes of the database, and those of them that are in use.
func sizes(tx *sql.Tx) (file, used int64, err error) {
	err = tx.QueryRow(`SELECT page_count * page_size, (page_count - freelist_count) * page_size
		FROM pragma_page_count, pragma_freelist_count, pragma_page_size`).Scan(&file, &used)
	return file, used, err
}

func (s *Spool) limit(tx *sql.Tx) (limit, error) {
	file, _, err := sizes(tx)
	if err != nil {
		return limit{}, err
	}
	free, err := s.diskFree()
	if onDisk := file + free - diskReserve; onDisk < s.maxBytes {
		return limit{onDisk, errDiskFull}, err
	}
	return limit{s.maxBytes, errSpoolFull}, err
}

// makeRoom removes the oldest confirmed events until the spool is within the limit, and fails if they run out.
func (l limit) makeRoom(tx *sql.Tx, confirmed int64) error {
	for {
		if _, used, err := sizes(tx); err != nil || used <= l.bytes {
			return err
		}
		if moved, err := removeSome(tx, confirmed); err != nil {
			return err
		} else if !moved {
			return l.full
		}
	}
}

// removeSome removes the oldest events up to a confirmed one, but for those that were refused. It reports
// whether any were left to consider.
func removeSome(tx *sql.Tx, upTo int64) (moved bool, err error) {
	var last, size, total int64
	err = eachRow(tx, []any{&last, &size}, func() bool {
		total += size
		return total < expiryStep
	}, `SELECT n, length(sealed) FROM events WHERE n > (SELECT expired FROM spool) AND n <= ? ORDER BY n`, upTo)
	if err != nil || last == 0 {
		return false, err
	}
	_, err = tx.Exec(`DELETE FROM events WHERE n > (SELECT expired FROM spool) AND n <= ?1 AND n NOT IN (SELECT n FROM refusals);
		UPDATE spool SET expired = ?1`, last)
	return true, err
}

// expire removes some of the events that were confirmed before a time, and reports whether there may be more.
func (s *Spool) expire(ctx context.Context, before time.Time) (more bool, err error) {
	err = s.write(ctx, func(tx *sql.Tx) error {
		var due int64
		err := tx.QueryRow(`SELECT min(confirmed, coalesce((SELECT n FROM confirmations WHERE second < ? ORDER BY second DESC LIMIT 1), 0))
			FROM spool`, before.Unix()).Scan(&due)
		more = true
		for size := 0; err == nil && more && size < maxBatchBytes*2; size += expiryStep { // so it outruns delivery
			more, err = removeSome(tx, due)
		}
		if err == nil && !more {
			_, err = tx.Exec(`DELETE FROM confirmations WHERE second < ?`, before.Unix())
		}
		return err
	})
	return more && err == nil, err
}
