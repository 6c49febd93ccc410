package site

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

// Backlog returns how many events wait at all sites by their last reports, and since when the oldest has.
func (s *Service) Backlog(ctx context.Context) (n int64, oldest time.Time, err error) {
	var since pgtype.Timestamptz
	err = s.Store.Pool().QueryRow(ctx, `SELECT least(coalesce(sum(backlog), 0), 1e18)::bigint, min(oldest_waiting_at) FROM sites`).Scan(&n, &since)
	return n, since.Time, err
}
