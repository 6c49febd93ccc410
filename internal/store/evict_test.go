package store

import (
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/event"
)

func TestOnlyAStalledHolderIsEvicted(t *testing.T) {
	defer func(was time.Duration) { stallTime = was }(stallTime)
	s := newStore(t)
	log, other := newLog(t, s, 1), newLog(t, s, 2)
	store(t, s, log, []event.Event{newEventAt(time.Now())})
	for lock, contend := range map[string]func() error{
		`SELECT pg_advisory_xact_lock_shared('commits'::regclass::integer, $1)`: func() error { return s.evictStalled(t.Context(), log, writer) },
		`SELECT pg_advisory_xact_lock('logs'::regclass::integer, $1)`:           func() error { _, err := s.Tally(t.Context(), 1); return err },
	} {
		hold := func(log LogID) (alive func() bool) {
			tx, err := s.reads.Begin(t.Context())
			check(t, err)
			t.Cleanup(func() { _ = tx.Rollback(t.Context()) })
			_, err = tx.Exec(t.Context(), lock, int32(log))
			check(t, err)
			return func() bool { _, err := tx.Exec(t.Context(), `SELECT`); return err == nil }
		}
		holder, bystander := hold(log), hold(other)
		stallTime = time.Hour
		if check(t, contend()); !holder() {
			t.Errorf("%s: a holder that has not stalled was evicted", lock)
		}
		stallTime = 0
		if check(t, contend()); holder() || !bystander() {
			t.Errorf("%s: the stalled holder alone should have been evicted", lock)
		}
	}
}
