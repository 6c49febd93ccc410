package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/work"
)

// A LogStatus is how far a log has come.
type LogStatus struct {
	Tenant string `json:"tenant"`
	Log    string `json:"log"`
	Head   int64  `json:"head"`
	Merged int64  `json:"merged"` // up to this seq, merging has nothing to do
}

// Logs returns the status of every log.
//
//completeness:required
func (s *Store) Logs(ctx context.Context) ([]LogStatus, error) {
	rows, _ := s.Pool().Query(ctx, `SELECT t.name, l.name, head, merged FROM logs l JOIN tenants t ON t.id = l.tenant ORDER BY 1, 2`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[LogStatus])
}

// Backlogs returns how many events merging has yet to look at.
func Backlogs(ctx context.Context, db work.Querier) (work.Backlogs, error) {
	return work.QueryBacklogs(ctx, db, `SELECT id, head - merged, NULL::timestamptz FROM logs WHERE head > merged`)
}
