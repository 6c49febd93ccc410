package migrations

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Distribute spreads the logs over the workers of Citus, each with all that is kept about it, and returns how
// many tables that took. Without start it only completes what an earlier call began, as after a new migration.
func Distribute(ctx context.Context, pool *pgxpool.Pool, start bool) (distributed int, err error) {
	var citus, started bool
	err = inTurn(ctx, pool, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `SELECT to_regclass('pg_dist_partition') IS NOT NULL`).Scan(&citus)
		if err == nil && citus {
			err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_dist_partition WHERE logicalrelid = 'logs'::regclass)`).Scan(&started)
		}
		switch {
		case err != nil || !start && !started:
			return err
		case !citus:
			return errors.New("the database is not on Citus: run CREATE EXTENSION citus there, and add its workers")
		}
		// Citus calls triggers unsafe as they could change other shards. The guard on segments only refuses.
		if _, err := tx.Exec(ctx, `SET LOCAL citus.multi_shard_modify_mode = sequential; SET LOCAL citus.enable_unsafe_triggers = on`); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, `
			SELECT relname, attname FROM pg_class c JOIN pg_attribute ON attrelid = oid
			WHERE `+OurTable+` AND relkind = 'r'
				AND (attname = 'log' OR relname = 'logs' AND attname = 'id') AND oid NOT IN (SELECT logicalrelid FROM pg_dist_partition)
			ORDER BY relname <> 'logs', relname`)
		tables, err := pgx.CollectRows(rows, pgx.RowToStructByPos[table])
		if err != nil {
			return err
		}
		for _, t := range tables {
			if err := t.distribute(ctx, tx); err != nil {
				return fmt.Errorf("distributing %s: %w", t.Name, err)
			}
		}
		distributed = len(tables)
		return nil
	})
	return distributed, err
}

// A table has a column that names a log.
type table struct{ Name, Column string }

// distribute leaves no copy of the rows on the coordinator, where no purge or erasure would reach them.
func (t table) distribute(ctx context.Context, tx pgx.Tx) error {
	beside := "logs"
	if t.Name == beside {
		beside = "none"
	}
	_, err := tx.Exec(ctx, `SELECT create_distributed_table($1, $2, colocate_with => $3), set_config('auditapi.destroy', 'on', true),
		truncate_local_data_after_distributing_table($1)`, t.Name, t.Column, beside)
	return err
}
