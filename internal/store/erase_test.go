package store

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/pgtest"
	"github.com/auditapi/auditapi/internal/proof"
)

func TestAnErasureReadsOnlyItsOwnRows(t *testing.T) {
	s, ctx := storeOn(t, pgtest.PlainURL(t)), t.Context()
	log, events := newLog(t, s, 1), make([]event.Event, 2000)
	for i := range events {
		events[i] = newEventAt(time.Now())
	}
	store(t, s, log, events)
	doomed := events[:100]
	for i := range doomed {
		doomed[i].Commitment = new(proof.Hash)[:]
	}
	check(t, s.Destroy(ctx, func(tx pgx.Tx) error {
		fetched := func() (n int) {
			check(t, tx.QueryRow(ctx, `SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables WHERE relname = 'events_stray'`).Scan(&n))
			return n
		}
		before := fetched()
		erased, err := Erase(ctx, tx, log, doomed)
		if read := fetched() - before; erased != 100 || read != 100 {
			t.Errorf("it read %d rows and erased %d, want 100 of each", read, erased)
		}
		return err
	}))
}
