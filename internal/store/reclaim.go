package store

import (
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
	rows, _ := s.privileged().writes.Query(ctx, `
		SELECT c.oid::regclass::text FROM pg_class c
		WHERE relkind = 'r' AND relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'events'::regclass) AND pg_has_role(relowner, 'USAGE')
			AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'log')
			AND EXISTS (SELECT FROM unnest(ARRAY[c.oid, reltoastrelid]) t WHERE pg_stat_get_dead_tuples(t) > 200 + pg_stat_get_live_tuples(t) / 10)`)
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for i := 0; err == nil && i < len(tables); i++ {
		_, err = s.privileged().writes.Exec(ctx, `VACUUM (SKIP_LOCKED, TRUNCATE false) `+tables[i])
	}
	return Unavailable(err)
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
	rows, _ := s.privileged().writes.Query(ctx, `
		SELECT month, relname, pg_has_role(relowner, 'USAGE')
		FROM generate_series(1, $1::integer - 1) month, pg_inherits JOIN pg_class c ON c.oid = inhrelid
		WHERE inhparent = 'events'::regclass AND relname = partition_name(month) AND pg_total_relation_size(c.oid) > 256 * 1024
			AND (pg_stat_get_tuples_deleted(c.oid) > 3 * greatest(pg_stat_get_live_tuples(c.oid), reltuples) OR reltuples BETWEEN 0 AND relpages)`,
		monthOf(event.MicrosOf(now)))
	spent, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (p Partition, err error) { return p, row.Scan(&p.month, &p.name, &p.owned) })
	return spent, Unavailable(err)
}

// LogsIn returns the logs that have events in a partition.
//
//completeness:required
func (s *Store) LogsIn(ctx context.Context, p Partition) ([]LogID, error) {
	rows, _ := s.writes.Query(ctx, `SELECT DISTINCT log FROM events WHERE month = $1`, p.month)
	logs, err := pgx.CollectRows(rows, pgx.RowTo[LogID])
	return logs, Unavailable(err)
}

// Evacuate moves about limit events of a log, the oldest, from a partition to the catch-all. It is part of a
// transaction of [Store.Destroy], and returns how many it moved.
func Evacuate(ctx context.Context, tx pgx.Tx, p Partition, log LogID, limit int) (int64, error) {
	if _, err := tx.Exec(ctx, `SELECT `+plannerSettings); err != nil {
		return 0, Unavailable(err)
	}
	tag, err := tx.Exec(ctx, `UPDATE events SET month = 0 WHERE kind >= 0 AND log = $1 AND month = $2 AND (ts, id) <= (
			SELECT ts, id FROM (SELECT ts, id`+fromTimeIndex+` AND log = $1 AND month = $2 ORDER BY ts, id LIMIT $3) e ORDER BY ts DESC, id DESC LIMIT 1)`,
		int32(log), p.month, limit)
	return tag.RowsAffected(), Unavailable(err)
}

// Reset gives a partition's space back to the disk, if under its lock it holds no row that any snapshot can
// see. It does nothing if that lock is not to be had at once.
func (s *Store) Reset(ctx context.Context, p Partition) error {
	if p.owned {
		if _, err := s.privileged().writes.Exec(ctx, `VACUUM (SKIP_LOCKED) `+pgx.Identifier{p.name}.Sanitize()); err != nil {
			return Unavailable(err)
		}
	}
	err := s.Destroy(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `SELECT set_config('lock_timeout', '50ms', true), reset_partition($1) WHERE pg_relation_size(partition_name($1)) = 0`, p.month)
		return Unavailable(err)
	})
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == lockNotAvailable {
		return nil
	}
	return err
}
