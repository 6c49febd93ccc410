package retention

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/store"
)

// reclaimIfRecent is [Service.Reclaim] if anything has been deleted in the last day, which gives autovacuum time.
func (s *Service) reclaimIfRecent(ctx context.Context) error {
	_, last, err := s.Purged(ctx)
	if err != nil {
		return err
	}
	var deleted bool
	err = s.Store.Pool().QueryRow(ctx, `SELECT EXISTS (SELECT FROM deleted_tenants WHERE swept_at IS NULL OR swept_at > now() - interval '1 day')`).Scan(&deleted)
	if err != nil || !deleted && time.Since(last) > 24*time.Hour {
		return err
	}
	return s.Reclaim(ctx)
}

// Reclaim finishes the deleting of tenants, and makes the space of deleted rows free for new ones.
func (s *Service) Reclaim(ctx context.Context) error {
	if err := s.sweepDeleted(ctx); err != nil {
		return err
	}
	if err := s.Store.Vacuum(ctx); err != nil {
		return err
	}
	err := s.Store.Shrink(ctx, func(log store.LogID, step store.Step) error { return s.repeat(ctx, log, step) })
	if errors.Is(err, pg.ErrBusy) { // another process is purging, and reclaims after that
		return nil
	}
	return err
}

// stepRows is how many rows one transaction deletes or moves. Each may fill a page.
const stepRows = 4096

// repeat runs step, each time in a short transaction of its own, until no work is left. Each transaction holds the
// log's rewrite lock, which keeps out merges, purges, erasures and other servers.
func (s *Service) repeat(ctx context.Context, log store.LogID, step store.Step) (err error) {
	for more := true; more && err == nil; {
		err = s.Store.Destroy(ctx, func(tx pgx.Tx) (err error) {
			if err = pg.LockRewriting(ctx, tx, int32(log)); err == nil {
				more, err = step(ctx, tx, stepRows)
			}
			return err
		})
	}
	return err
}
