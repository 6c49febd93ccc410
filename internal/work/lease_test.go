package work_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/auditapi/auditapi/internal/pgtest"
	"github.com/auditapi/auditapi/internal/work"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

type database struct{ pool *pgxpool.Pool }

func (d database) Pool() *pgxpool.Pool { return d.pool }

func (d database) Transact(ctx context.Context, do func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, d.pool, do)
}

// newQueue returns a queue with rows 1 to 100 in log 1, and a function that runs SQL on it.
func newQueue(t *testing.T, term time.Duration) (work.Queue, func(string)) {
	t.Helper()
	pool, err := pgxpool.New(t.Context(), pgtest.Direct(pgtest.URL(t)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	execute := func(sql string) {
		if _, err := pool.Exec(t.Context(), sql); err != nil {
			t.Error(err)
		}
	}
	execute(`CREATE TABLE tasks (log integer, id uuid, number integer, due_at timestamptz, lease bigint, attempts integer NOT NULL DEFAULT 0);
		INSERT INTO tasks SELECT 1, gen_random_uuid(), n, now() FROM generate_series(1, 100) n`)
	return work.Queue{DB: database{pool}, Table: "tasks", Term: term}, execute
}

// claim takes one of the first rows.
func claim(t *testing.T, q work.Queue, upTo int) *work.Lease {
	t.Helper()
	lease, err := q.Claim(t.Context(), 1, "number <= $4", upTo)
	if err != nil {
		t.Error(err)
	}
	return lease
}

func TestEachRowGoesToOneWorker(t *testing.T) {
	q, _ := newQueue(t, time.Hour)
	var workers sync.WaitGroup
	taken := make([][]string, 4)
	for i := range taken {
		workers.Go(func() {
			for lease := claim(t, q, 100); lease != nil; lease = claim(t, q, 100) {
				taken[i] = append(taken[i], lease.ID.String())
			}
		})
	}
	workers.Wait()
	all := slices.Sorted(slices.Values(slices.Concat(taken...)))
	if logs, err := q.Logs(t.Context()); len(all) != 100 || len(slices.Compact(all)) != 100 || len(logs) != 0 || err != nil {
		t.Errorf("the workers took %v, and left work in the logs %v (%v)", taken, logs, err)
	}
}

func TestAWorkerWritesOnlyWhileItHoldsItsRow(t *testing.T) {
	q, execute := newQueue(t, time.Hour)
	writes := func(l *work.Lease) (wrote bool) {
		err := l.Commit(t.Context(), func(pgx.Tx) error { wrote = true; return nil })
		if wrote && err != nil || !wrote && !errors.Is(err, work.ErrLeaseLost) {
			t.Errorf("wrote: %t, with %v", wrote, err)
		}
		return wrote
	}
	slow := claim(t, q, 1)
	execute(`UPDATE tasks SET due_at = now()`)
	if !writes(slow) || claim(t, q, 1) != nil {
		t.Error("a commit did not renew a lease that nobody had taken")
	}
	execute(`UPDATE tasks SET due_at = now()`)
	next := claim(t, q, 1)
	if writes(slow) || !writes(next) {
		t.Error("the row is not its last claimant's alone")
	}
	if err := next.Release(t.Context(), 0); err != nil || writes(next) || claim(t, q, 1) == nil {
		t.Errorf("a release did not free the row (%v)", err)
	}
}

func TestWorkEndsWhenItsLeaseIsTaken(t *testing.T) {
	q, execute := newQueue(t, 30*time.Millisecond)
	err := claim(t, q, 1).Keep(t.Context(), func(ctx context.Context) error {
		execute(`UPDATE tasks SET lease = NULL`)
		<-ctx.Done()
		return ctx.Err()
	})
	if !errors.Is(err, work.ErrLeaseLost) {
		t.Errorf("got %v", err)
	}
}
