package store

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
)

func TestAReadHasOneSnapshotAndItsSettingsWhereTheLogIs(t *testing.T) {
	s := newStore(t)
	log := newLog(t, s, 1)
	store(t, s, log, []event.Event{newEventAt(time.Now())})
	check(t, s.read(t.Context(), log, false, func(v *view) error {
		check(t, v.flush(t.Context()))
		store(t, s, log, []event.Event{newEventAt(time.Now())})
		for _, table := range []string{"events", "commits"} {
			var rows int
			var seqscan string
			v.batch.Queue(`SELECT count(*), current_setting('enable_seqscan') FROM `+table+` WHERE log = $1`, int32(log)).
				QueryRow(func(row pgx.Row) error { return row.Scan(&rows, &seqscan) })
			if check(t, v.flush(t.Context())); rows != 1 || seqscan != "off" {
				t.Errorf("a view at head %d sees %d %s, with enable_seqscan %s", v.head, rows, table, seqscan)
			}
		}
		return nil
	}))
}

func TestAwaitCommitsWaitsOnlyWhereACommitShowsInParts(t *testing.T) {
	s := newStore(t)
	log := newLog(t, s, 1)
	check(t, s.Transact(t.Context(), func(tx pgx.Tx) error {
		_, err := s.AppendIn(t.Context(), tx, log, batchOf(newEventAt(time.Now())))
		brief, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		if waited := errors.Is(s.AwaitCommits(brief, log), context.DeadlineExceeded); waited != s.citus {
			t.Errorf("on Citus: %t; waited for a writer: %t", s.citus, waited)
		}
		return err
	}))
	check(t, s.AwaitCommits(t.Context(), log))
}
