package store

import (
	"context"
	"log/slog"
	"time"
)

// A pass costs much the same for a few events as for thousands, while reads pay for each event that waits.
const (
	tallyInterval  = 500 * time.Millisecond // when at least tallyBacklog events wait
	tallyBacklog   = 2048
	sweepInterval  = 5 * time.Second // however few wait
	monthsInterval = time.Minute
)

// Maintain keeps the tallies and partitions up to date until ctx ends. Every server runs it.
func (s *Store) Maintain(ctx context.Context, log *slog.Logger) {
	report := func(err error) {
		if err != nil && ctx.Err() == nil {
			log.ErrorContext(ctx, "background work failed and will be tried again", "error", err)
		}
	}
	ticker := time.NewTicker(tallyInterval)
	defer ticker.Stop()
	var swept, prepared time.Time
	for ctx.Err() == nil {
		now, backlog := time.Now(), int64(tallyBacklog)
		if now.Sub(prepared) >= monthsInterval {
			prepared = now
			report(s.PreparePartitions(ctx, now))
		}
		if now.Sub(swept) >= sweepInterval {
			swept, backlog = now, 1
		}
		unfinished, err := s.Tally(ctx, backlog)
		report(err)
		if !unfinished {
			select {
			case <-ctx.Done():
			case <-ticker.C:
			}
		}
	}
}
