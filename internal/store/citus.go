package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/migrations"
)

// On Citus each log is on one worker with all that is kept about it, so a view is a transaction of that worker.
// What differs is that a tenant's two logs may be on two, and that the coordinator's tables are empty.

// AwaitCommits returns once each transaction that has written to a log can be seen there. On Citus, one that
// has also written elsewhere may show there a moment earlier, or until recovery if a node fails meanwhile.
func (s *Store) AwaitCommits(ctx context.Context, log LogID) error {
	if !s.citus {
		return nil
	}
	return s.Transact(ctx, func(tx pgx.Tx) error {
		var batch pgx.Batch
		batch.Queue(`SELECT pg_advisory_xact_lock(`+string(writer)+`, $1)`, int32(log))
		batch.Queue(`SELECT FROM logs WHERE id = $1 FOR SHARE`, int32(log))
		return tx.SendBatch(ctx, &batch).Close()
	})
}

// measure evaluates a formula on the row c of pg_class, for each table or partition that has rows of logs and
// meets a condition. On Citus it adds up the table's shards.
//
//completeness:required
func (s *Store) measure(ctx context.Context, formula, condition string) (map[string]int64, error) {
	values := `SELECT oid, ` + formula + ` AS value FROM pg_class c WHERE oid IN (SELECT oid FROM wanted)`
	if s.citus {
		values += ` UNION ALL SELECT key::regclass, value::numeric FROM run_command_on_all_nodes($$
			SELECT coalesce(json_object_agg(logicalrelid, ` + formula + `), '{}')
			FROM pg_dist_shard JOIN pg_class c ON c.oid = to_regclass(shard_name(logicalrelid, shardid))$$), json_each_text(result::json)`
	}
	rows, _ := s.writes.Query(ctx, `
		WITH wanted AS (
			SELECT oid FROM pg_class c
			WHERE relkind = 'r' AND `+migrations.OurTable+`
				AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'log') AND `+condition+`
		)
		SELECT oid::regclass::text, coalesce(sum(value), 0)::bigint FROM wanted JOIN (`+values+`) v USING (oid) GROUP BY 1`)
	sums := map[string]int64{}
	var table string
	var sum int64
	_, err := pgx.ForEachRow(rows, []any{&table, &sum}, func() error {
		sums[table] = sum
		return nil
	})
	return sums, err
}

// Conditions for [Store.measure].
const (
	ofEvents = `oid IN (SELECT inhrelid FROM pg_inherits WHERE inhparent = 'events'::regclass)`
	owned    = `pg_has_role(relowner, 'USAGE')`
)
