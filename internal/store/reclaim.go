package store

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/auditapi/auditapi/internal/event"
)

// A deleted row's space is reused after a vacuum, but only by its own table, and few events come to a month
// that is past. So the last rows of such a partition move to the catch-all, and it is then cut to nothing. It
// stays attached, since any server may still store a late event in it.

// Vacuum makes room of the rows that have been deleted, in each table where they are a tenth or more. Only a
// table's owner can; for any other role, autovacuum does so later.
//
//completeness:required
func (s *Store) Vacuum(ctx context.Context) error {
	littered, err := s.privileged().measure(ctx, `EXISTS (SELECT FROM unnest(ARRAY[c.oid, reltoastrelid]) t
		WHERE pg_stat_get_dead_tuples(t) > 200 + pg_stat_get_live_tuples(t) / 10)::integer`, owned)
	for table, n := range littered {
		if err == nil && n > 0 {
			_, err = s.privileged().writes.Exec(ctx, `VACUUM (SKIP_LOCKED, TRUNCATE false) `+table)
			err = Unavailable(err)
		}
	}
	return err
}

// A Partition is that of one month.
type Partition struct {
	month int16
	name  string
	owned bool
}

// SpentPartitions returns those of the months before now that take up room, and have lost three rows in four.
// It goes by PostgreSQL's statistics, so it may err either way.
//
//completeness:required
func (s *Store) SpentPartitions(ctx context.Context, now time.Time) ([]Partition, error) {
	var failure error
	measure := func(formula, condition string) map[string]int64 {
		sums, err := s.privileged().measure(ctx, formula, condition)
		failure = cmp.Or(failure, err)
		return sums
	}
	large, mine := measure(`(pg_total_relation_size(c.oid) > 256 * 1024)::integer`, ofEvents), measure(`1`, owned)
	lost := measure(`pg_stat_get_tuples_deleted(c.oid) - 3 * greatest(pg_stat_get_live_tuples(c.oid), reltuples)`, ofEvents)
	// Statistics can be reset, so a partition with no more rows than pages is spent too. reltuples is negative if unknown.
	density := measure(`CASE WHEN reltuples < 0 THEN pg_relation_size(c.oid) ELSE reltuples - relpages END`, ofEvents)
	if failure != nil {
		return nil, failure
	}
	var spent []Partition
	for name := range large {
		start, err := time.Parse(partitionLayout, name)
		month := monthOf(event.MicrosOf(start))
		if err == nil && month < monthOf(event.MicrosOf(now)) && large[name] > 0 && (lost[name] > 0 || density[name] <= 0) {
			spent = append(spent, Partition{month, name, mine[name] > 0})
		}
	}
	return spent, nil
}

// LogsIn returns the logs that have events in a partition.
//
//completeness:required
func (s *Store) LogsIn(ctx context.Context, p Partition) ([]LogID, error) {
	rows, _ := s.writes.Query(ctx, `SELECT DISTINCT log FROM events WHERE month = $1`, p.month)
	logs, err := pgx.CollectRows(rows, pgx.RowTo[LogID])
	return logs, Unavailable(err)
}

// Evacuation returns the work of moving a log's events from the partition to the catch-all.
func (p Partition) Evacuation(log LogID) Step {
	return func(ctx context.Context, tx pgx.Tx, limit int) (bool, error) {
		return changeBatch(ctx, tx, log, `UPDATE events SET month = 0`, everything.and(p.has), limit)
	}
}

// has is the condition that a row is in the partition.
func (p Partition) has(q *query) string { return "month = " + q.bind(p.month) }

// Reset gives a partition's space back to the disk, if under its lock it holds no row that any snapshot can
// see. It does nothing if that lock is not to be had at once.
func (s *Store) Reset(ctx context.Context, p Partition) error {
	if p.owned {
		if _, err := s.privileged().writes.Exec(ctx, `VACUUM (SKIP_LOCKED) `+pgx.Identifier{p.name}.Sanitize()); err != nil {
			return Unavailable(err)
		}
	}
	if heap, err := s.measure(ctx, `pg_relation_size(c.oid)`, ofEvents); err != nil || heap[p.name] > 0 {
		return err
	}
	err := s.Destroy(ctx, func(tx pgx.Tx) error {
		var batch pgx.Batch
		batch.Queue(`SET LOCAL lock_timeout = '50ms'`)
		batch.Queue(`SELECT reset_partition($1)`, p.month)
		return Unavailable(tx.SendBatch(ctx, &batch).Close())
	})
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == lockNotAvailable {
		return nil
	}
	return err
}
