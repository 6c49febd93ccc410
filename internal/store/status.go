package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// A LogStatus is how far a log has come.
type LogStatus struct {
	Tenant  string `json:"tenant"`
	Log     string `json:"log"`
	Head    int64  `json:"head"`
	Tallied int64  `json:"tallied"`
}

// Logs returns the status of every log.
//
//completeness:required
func (s *Store) Logs(ctx context.Context) ([]LogStatus, error) {
	rows, _ := s.writes.Query(ctx, `SELECT t.name, l.name, head, tallied FROM logs l JOIN tenants t ON t.id = l.tenant ORDER BY 1, 2`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[LogStatus])
}

// Sizes returns the bytes that the database takes on disk, and those of the events with their indexes.
func (s *Store) Sizes(ctx context.Context) (database, events int64, err error) {
	partitions, err := s.measure(ctx, `pg_total_relation_size(c.oid)`, ofEvents)
	if err != nil {
		return 0, 0, err
	}
	for _, size := range partitions {
		events += size
	}
	sql := `SELECT pg_database_size(current_database())`
	if s.citus {
		sql = `SELECT sum(result::bigint)::bigint FROM run_command_on_all_nodes('` + sql + `')`
	}
	err = s.writes.QueryRow(ctx, sql).Scan(&database)
	return database, events, err
}
