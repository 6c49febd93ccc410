package retention

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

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
	spent, err := s.Store.SpentPartitions(ctx, time.Now())
	for i := 0; err == nil && i < len(spent); i++ {
		if err = s.evacuate(ctx, spent[i]); err == nil {
			err = s.Store.Reset(ctx, spent[i])
		}
	}
	if errors.Is(err, store.ErrBusy) { // another process is purging a month, and reclaims after that
		return nil
	}
	return err
}

// evacuate moves what is left in a partition.
func (s *Service) evacuate(ctx context.Context, partition store.Partition) error {
	logs, err := s.Store.LogsIn(ctx, partition)
	for i := 0; err == nil && i < len(logs); i++ {
		err = s.repeat(ctx, logs[i], partition.Evacuation(logs[i]))
	}
	return err
}

// repeat takes a step, in a short transaction each time, until it leaves no more. The log's locks keep purges,
// erasures and other servers from its rows meanwhile.
func (s *Service) repeat(ctx context.Context, log store.LogID, step store.Step) (err error) {
	var p pace
	for more := true; more && err == nil; {
		err = p.step(func(limit int) error {
			return s.Store.Destroy(ctx, func(tx pgx.Tx) (err error) {
				if err = store.LockRows(ctx, tx, log); err != nil {
					return err
				}
				if err = s.Store.LockRules(ctx, tx, log); err == nil {
					more, err = step(ctx, tx, limit)
				}
				return err
			})
		})
	}
	return err
}
