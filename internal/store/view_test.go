package store

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
)

// The tally job does not lock the log, so a writer may add words between its reads of the log and of them.
func TestLaterWordsAreNotTakenForDamage(t *testing.T) {
	s := newStore(t)
	log := newLog(t, s, 1)
	store(t, s, log, []event.Event{newEventAt(time.Now(), "first", "word")})
	seen, _ := s.dictionaries.GetIfPresent(log)
	store(t, s, log, []event.Event{newEventAt(time.Now(), "later", "word")})
	check(t, s.transact(t.Context(), s.writes, log, func(v *view) error {
		v.flushed, v.words = true, seen.version()
		return v.completeDictionary(t.Context(), newDictionary())
	}))
}

func TestAnIdleReadLosesItsSnapshot(t *testing.T) {
	s := newStore(t)
	check(t, s.read(t.Context(), newLog(t, s, 1), false, func(v *view) error {
		var timeout string
		v.batch.Queue(`SELECT current_setting('idle_in_transaction_session_timeout') FROM logs WHERE id = $1`, int32(v.log)).
			QueryRow(func(row pgx.Row) error { return row.Scan(&timeout) })
		err := v.flush(t.Context())
		if timeout != "5min" {
			t.Errorf("it may idle for %q", timeout)
		}
		return err
	}))
}
