package site

import (
	"context"
	"strconv"
	"strings"

	"github.com/auditapi/auditapi/api"
	"github.com/auditapi/auditapi/internal/health"
	"github.com/auditapi/auditapi/internal/work"
)

// maxCount keeps sums of what sites say of themselves far from overflowing.
const maxCount = 1 << 40

// Backlogs returns how many events wait at the sites by their last reports, and since when the oldest has.
func Backlogs(ctx context.Context, db work.Querier) (work.Backlogs, error) {
	return work.QueryBacklogs(ctx, db, `SELECT log, least(sum(backlog), 1e12)::bigint, min(oldest_waiting_at) FROM sites WHERE backlog > 0 GROUP BY log`)
}

// measure returns what a report says of a site's health, given the backlog of the one before, and its advance if
// that was taken.
func measure(r api.SiteReport, backlogBefore int64, taken *api.SiteAdvance) health.Sample {
	spool := work.Backlog{Waiting: r.Backlog}
	if r.OldestWaitingAt != nil {
		spool.Oldest = *r.OldestWaitingAt
	}
	s := health.Sample{Backlogs: map[string]work.Backlog{health.Spool: spool}, Parked: r.Refused}
	var left int64
	if taken != nil && len(taken.Receipts)+len(taken.Refused) > 0 { // else it only says where a copied spool goes on
		left = max(eventsUpTo(taken.To)-eventsUpTo(taken.From)-taken.Lost, 0)
		s.Delivered = max(left-int64(len(taken.Refused)), 0)
	}
	s.Ingested = max(left+min(r.Backlog, maxCount)-min(backlogBefore, maxCount), 0)
	return s
}

// eventsUpTo returns the number with which a position begins.
func eventsUpTo(position string) int64 {
	digits, _, _ := strings.Cut(position, ".")
	n, _ := strconv.ParseInt(digits, 10, 64) // any other text counts as 0
	return min(max(n, 0), maxCount)
}
