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
func newQueue(t *testing.T, term time.Duration) (work.Queue[int64], func(string)) {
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
	execute(`CREATE TABLE tasks (log integer, id bigint, due_at timestamptz, lease bigint, attempts integer NOT NULL DEFAULT 0);
		INSERT INTO tasks SELECT 1, id, now() FROM generate_series(1, 100) id`)
	return work.Queue[int64]{DB: database{pool}, Table: "tasks", Term: term}, execute
}

func claim(t *testing.T, q work.Queue[int64], limit int, upTo int64) work.Lease[int64] {
	t.Helper()
	lease, err := q.Claim(t.Context(), 1, limit, "id <= $5", upTo)
	if err != nil {
		t.Error(err)
	}
	return lease
}

func TestEachRowGoesToOneWorker(t *testing.T) {
	q, _ := newQueue(t, time.Hour)
	var workers sync.WaitGroup
	taken := make([][]int64, 4)
	for i := range taken {
		workers.Go(func() {
			for lease := claim(t, q, 3, 100); len(lease.IDs) > 0; lease = claim(t, q, 3, 100) {
				taken[i] = append(taken[i], lease.IDs...)
			}
		})
	}
	workers.Wait()
	all := slices.Sorted(slices.Values(slices.Concat(taken...)))
	if logs, err := q.Logs(t.Context()); len(all) != 100 || len(slices.Compact(all)) != 100 || len(logs) != 0 || err != nil {
		t.Errorf("the workers took %v, and left work in the logs %v (%v)", taken, logs, err)
	}
}

func TestAWorkerWritesOnlyWhatItStillHolds(t *testing.T) {
	q, execute := newQueue(t, time.Hour)
	slow := claim(t, q, 2, 2)
	commit := func() (held []int64, err error) {
		err = slow.Commit(t.Context(), func(_ pgx.Tx, ids []int64) error { held = ids; return nil })
		return held, err
	}
	execute(`UPDATE tasks SET due_at = now()`)
	claim(t, q, 1, 1)
	if held, err := commit(); !slices.Equal(held, []int64{2}) || err != nil {
		t.Errorf("with row 1 claimed again, it holds %v (%v)", held, err)
	}
	if renewed := claim(t, q, 2, 2); len(renewed.IDs) != 0 {
		t.Errorf("a commit did not renew %v", renewed.IDs)
	}
	if err := slow.Release(t.Context(), 0); err != nil {
		t.Fatal(err)
	}
	if held, err := commit(); held != nil || !errors.Is(err, work.ErrLeaseLost) || !slices.Equal(claim(t, q, 2, 2).IDs, []int64{2}) {
		t.Errorf("after its release, it holds %v (%v)", held, err)
	}
}

func TestWorkEndsWhenItsLeaseIsTaken(t *testing.T) {
	q, execute := newQueue(t, 30*time.Millisecond)
	err := claim(t, q, 1, 1).Keep(t.Context(), func(ctx context.Context) error {
		execute(`UPDATE tasks SET lease = NULL`)
		<-ctx.Done()
		return ctx.Err()
	})
	if !errors.Is(err, work.ErrLeaseLost) {
		t.Errorf("got %v", err)
	}
}
