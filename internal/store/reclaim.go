package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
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
	var schema string // behind a pooler, VACUUM has no search path
	if err == nil {
		err = s.writes.QueryRow(ctx, `SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = 'logs'::regclass`).Scan(&schema)
	}
	for table, n := range littered {
		if err == nil && n > 0 {
			_, err = s.privileged().writes.Exec(ctx, `VACUUM (SKIP_LOCKED, TRUNCATE false) `+schema+`.`+table)
		}
	}
	return err
}

// SpentPartitions returns those of the months before now that take up room, and have lost three rows in four.
// It goes by PostgreSQL's statistics, so it may err either way.
//
//completeness:required
func (s *Store) SpentPartitions(ctx context.Context, now time.Time) ([]Partition, error) {
	partitions, failure := s.pastPartitions(ctx, now)
	measure := func(formula, condition string) map[string]int64 {
		sums, err := s.privileged().measure(ctx, formula, condition)
		failure = cmp.Or(failure, err)
		return sums
	}
	lost := measure(`pg_stat_get_tuples_deleted(c.oid) - 3 * greatest(pg_stat_get_live_tuples(c.oid), reltuples)`, ofEvents)
	// Statistics can be reset, so a partition with no more rows than pages is spent too. reltuples is negative if unknown.
	density := measure(`CASE WHEN reltuples < 0 THEN pg_relation_size(c.oid) ELSE reltuples - relpages END`, ofEvents)
	if failure != nil {
		return nil, failure
	}
	return slices.DeleteFunc(partitions, func(p Partition) bool { return lost[p.name] <= 0 && density[p.name] > 0 }), nil
}

// LogsIn returns the logs that have events in a partition.
//
//completeness:required
func (s *Store) LogsIn(ctx context.Context, p Partition) ([]LogID, error) {
	rows, _ := s.writes.Query(ctx, `SELECT DISTINCT log FROM events WHERE month = $1`, p.month)
	return pgx.CollectRows(rows, pgx.RowTo[LogID])
}

// Evacuation returns the work of moving a log's events from the partition to the catch-all.
func (p Partition) Evacuation(log LogID) Step {
	return func(ctx context.Context, tx pgx.Tx, limit int) (bool, error) {
		return changeBatch(ctx, tx, log, `UPDATE events SET month = 0`, everything.and(p.has), limit)
	}
}

// Reset gives a partition's space back to the disk, if under its lock it holds no row that any snapshot can
// see. It does nothing if that lock is not to be had at once.
func (s *Store) Reset(ctx context.Context, p Partition) error {
	mine, err := s.privileged().measure(ctx, `1`, owned)
	if err != nil {
		return err
	}
	if mine[p.name] > 0 {
		if _, err := s.privileged().writes.Exec(ctx, `VACUUM (SKIP_LOCKED) `+pgx.Identifier{p.name}.Sanitize()); err != nil {
			return err
		}
	}
	if heap, err := s.measure(ctx, `pg_relation_size(c.oid)`, ofEvents); err != nil || heap[p.name] > 0 {
		return err
	}
	err = s.Destroy(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, briefLock)
		if err == nil {
			_, err = tx.Exec(ctx, `SELECT reset_partition($1)`, p.month)
		}
		return busy(err)
	})
	if errors.Is(err, ErrBusy) {
		return nil
	}
	return err
}
