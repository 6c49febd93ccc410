package outbox

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/health"
	"github.com/auditapi/auditapi/internal/work"
)

// Backlogs returns how many events and notices are pending or parked, and when the oldest was queued.
func Backlogs(ctx context.Context, db work.Querier) (work.Backlogs, error) {
	return work.QueryBacklogs(ctx, db, `SELECT log, sum(events)::bigint, min(queued_at) FROM (
		SELECT log, events, queued_at FROM deliveries WHERE finished_at IS NULL UNION ALL SELECT log, 1, queued_at FROM notices) open GROUP BY log`)
}

// Standings returns how the deliveries of each endpoint stand.
func Standings(ctx context.Context, db work.Querier) ([]health.Destination, error) {
	rows, _ := db.Query(ctx, `SELECT w.log, w.id::text, w.delivered, w.parked, coalesce(sum(d.events), 0)::bigint FROM webhooks w
		LEFT JOIN deliveries d ON d.log = w.log AND d.webhook = w.id
			AND d.finished_at IS NULL AND d.state = 'pending' AND d.queued_at < $1
		GROUP BY w.log, w.id, w.delivered, w.parked`, time.Now().Add(-health.StuckAfter))
	return pgx.CollectRows(rows, pgx.RowToStructByPos[health.Destination])
}
