package pg

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/pgtest"
	"github.com/auditapi/auditapi/migrations"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The logs of the database that newDB makes.
const log, otherLog = 2, 3

// newDB spreads the tables if the database is on Citus.
func newDB(t *testing.T) *DB {
	t.Helper()
	db, err := Open(t.Context(), pgtest.URL(t))
	check(t, err)
	t.Cleanup(db.Close)
	_, err = migrations.Apply(t.Context(), db.writes)
	check(t, err)
	_, err = migrations.Distribute(t.Context(), db.writes, db.citus)
	check(t, err)
	_, err = db.writes.Exec(t.Context(), `INSERT INTO tenants (id, name, wrapped_key) VALUES (1, 'acme', '')`)
	check(t, err)
	_, err = db.writes.Exec(t.Context(), `INSERT INTO logs (tenant, id, name) VALUES (1, $1, 'system'), (1, $2, 'events')`, log, otherLog)
	check(t, err)
	return db
}

func TestASnapshotHoldsAndHasItsSettingsWhereTheLogIs(t *testing.T) {
	db := newDB(t)
	check(t, db.ReadSnapshot(t.Context(), log, func(p *Pipeline) error {
		for seq := range 2 {
			var rows int
			var seqscan string
			p.Queue(`SELECT count(*), current_setting('enable_seqscan') FROM commits WHERE log = $1`).
				QueryRow(func(row pgx.Row) error { return row.Scan(&rows, &seqscan) })
			if check(t, p.Flush(t.Context())); rows != 0 || seqscan != "off" {
				t.Errorf("the snapshot sees %d later commits, with enable_seqscan %s", rows, seqscan)
			}
			_, err := db.writes.Exec(t.Context(), `INSERT INTO commits (log, last_seq, root) VALUES ($1, $2, '')`, log, seq+1)
			check(t, err)
		}
		return nil
	}))
}

func TestAwaitCommitsWaitsOnlyWhereACommitShowsInParts(t *testing.T) {
	db := newDB(t)
	check(t, db.Transact(t.Context(), func(tx pgx.Tx) error {
		_, err := tx.Exec(t.Context(), Writing.Shared(), log)
		brief, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		if waited := errors.Is(db.AwaitCommits(brief, log), context.DeadlineExceeded); waited != db.citus {
			t.Errorf("on Citus: %t; waited for a writer: %t", db.citus, waited)
		}
		return err
	}))
	check(t, db.AwaitCommits(t.Context(), log))
}

func TestOnlyAStalledHolderIsEvicted(t *testing.T) {
	defer func(was time.Duration) { stallTime = was }(stallTime)
	db := newDB(t)
	for lock, take := range map[Lock]string{Writing: Writing.Shared(), Rewriting: Rewriting.Alone()} {
		hold := func(log int32) (alive func() bool) {
			tx, err := db.reads.Begin(t.Context())
			check(t, err)
			t.Cleanup(func() { _ = tx.Rollback(t.Context()) })
			_, err = tx.Exec(t.Context(), take, log)
			check(t, err)
			return func() bool { _, err := tx.Exec(t.Context(), `SELECT`); return err == nil }
		}
		holder, bystander := hold(log), hold(otherLog)
		stallTime = time.Hour
		if check(t, db.EvictStalled(t.Context(), log, lock)); !holder() {
			t.Errorf("%s: a holder that has not stalled was evicted", lock)
		}
		stallTime = 0
		if check(t, db.EvictStalled(t.Context(), log, lock)); holder() || !bystander() {
			t.Errorf("%s: the stalled holder alone should have been evicted", lock)
		}
	}
}
