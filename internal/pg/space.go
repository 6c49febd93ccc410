package pg

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/migrations"
)

// measure evaluates a formula on the row c of pg_class, for each table that has rows of logs and meets a condition.
// On Citus it adds up the table's shards.
//
//completeness:required
func (db *DB) measure(ctx context.Context, formula, condition string) (map[string]int64, error) {
	values := `SELECT oid, ` + formula + ` AS value FROM pg_class c WHERE oid IN (SELECT oid FROM wanted)`
	if db.citus {
		values += ` UNION ALL SELECT key::regclass, value::numeric FROM run_command_on_all_nodes($$
			SELECT coalesce(json_object_agg(logicalrelid, ` + formula + `), '{}')
			FROM pg_dist_shard JOIN pg_class c ON c.oid = to_regclass(shard_name(logicalrelid, shardid))$$), json_each_text(result::json)`
	}
	// The names have their schemas, since behind a pooler VACUUM has no search path.
	rows, _ := db.writes.Query(ctx, `
		WITH wanted AS (
			SELECT oid, format('%s.%I', relnamespace::regnamespace, relname) AS name FROM pg_class c
			WHERE relkind = 'r' AND `+migrations.OurTable+`
				AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'log') AND `+condition+`
		)
		SELECT name, coalesce(sum(value), 0)::bigint FROM wanted JOIN (`+values+`) v USING (oid) GROUP BY 1`)
	sums := map[string]int64{}
	var table string
	var sum int64
	_, err := pgx.ForEachRow(rows, []any{&table, &sum}, func() error {
		sums[table] = sum
		return nil
	})
	return sums, err
}

// Conditions for [DB.measure].
const (
	ofEvents = `relname IN ('segments', 'indexes', 'chunks')`
	owned    = `pg_has_role(relowner, 'USAGE')`
)

// Sizes returns the bytes that the database takes on disk, and those of the events with their indexes.
func (db *DB) Sizes(ctx context.Context) (database, events int64, err error) {
	tables, err := db.measure(ctx, `pg_total_relation_size(c.oid)`, ofEvents)
	if err != nil {
		return 0, 0, err
	}
	for _, size := range tables {
		events += size
	}
	sql := `SELECT pg_database_size(current_database())`
	if db.citus {
		sql = `SELECT sum(result::bigint)::bigint FROM run_command_on_all_nodes('` + sql + `')`
	}
	err = db.writes.QueryRow(ctx, sql).Scan(&database)
	return database, events, err
}

// Vacuum makes room of the rows that have been deleted, in each table where they are more than a few. Only a
// table's owner can; for any other role, autovacuum does so later.
//
//completeness:required
func (db *DB) Vacuum(ctx context.Context) error {
	db = db.privileged()
	littered, err := db.measure(ctx, `EXISTS (SELECT FROM unnest(ARRAY[c.oid, reltoastrelid]) t WHERE pg_stat_get_dead_tuples(t) >
		200 + pg_stat_get_live_tuples(t) / CASE WHEN relname LIKE 'chunks%' THEN 50 ELSE 10 END)::integer`, owned)
	for table, n := range littered {
		if err == nil && n > 0 {
			_, err = db.writes.Exec(ctx, `VACUUM (SKIP_LOCKED, TRUNCATE false) `+table)
		}
	}
	return err
}

// Shrink gives the disk back the space of a table that is mostly empty, and whose rows take a page each at most.
// PostgreSQL can only cut a table's end, so Shrink first has move take each log's rows from a page on and insert them
// again, which puts them further forward. It goes by statistics, and does nothing on Citus.
//
//completeness:required
func (db *DB) Shrink(ctx context.Context, table string, move func(log int32, fromPage, pages int64) error) error {
	db = db.privileged()
	var name string
	var pages, needed int64
	var mine bool
	err := db.writes.QueryRow(ctx, `SELECT format('%s.%I', relnamespace::regnamespace, relname), `+owned+`,
		pg_relation_size(oid) / current_setting('block_size')::integer, (1.1 * greatest(reltuples, pg_stat_get_live_tuples(oid)))::bigint + 16
		FROM pg_class WHERE oid = $1::text::regclass`, table).Scan(&name, &mine, &pages, &needed)
	if err != nil || db.citus || pages < 2*needed {
		return err
	}
	vacuum := func() (err error) {
		if mine {
			_, err = db.writes.Exec(ctx, `VACUUM (SKIP_LOCKED) `+name)
		}
		return err
	}
	if err := vacuum(); err != nil {
		return err
	}
	rows, _ := db.writes.Query(ctx, `SELECT DISTINCT log FROM `+name+` WHERE ctid >= $1::text::tid`, fmt.Sprintf("(%d,0)", needed))
	logs, err := pgx.CollectRows(rows, pgx.RowTo[int32])
	for i := 0; err == nil && i < len(logs); i++ {
		err = move(logs[i], needed, pages)
	}
	if err != nil || len(logs) == 0 {
		return err
	}
	return vacuum()
}

// TablesWith returns the quoted names of our tables that have an integer column.
//
//completeness:required
func (db *DB) TablesWith(ctx context.Context, column string) ([]string, error) {
	rows, _ := db.writes.Query(ctx, `SELECT c.oid::regclass::text FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
		WHERE attname = $1 AND atttypid = 'integer'::regtype AND relkind = 'r' AND `+migrations.OurTable+` ORDER BY 1`, column)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
