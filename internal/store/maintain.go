package store

import (
	"context"
	"log/slog"
	"time"
)

// A pass costs much the same for a few events as for thousands, while reads pay for each event that waits.
const (
	tallyBacklog   = 2048
	tallyInterval  = time.Second           // when that many wait
	tallyLull      = 50 * time.Millisecond // or so soon after a burst of writes
	sweepInterval  = 5 * time.Second       // however few wait
	monthsInterval = time.Minute
)

// Maintain keeps the tallies and partitions up to date until ctx ends. Every server runs it.
//
//completeness:required
func (s *Store) Maintain(ctx context.Context, log *slog.Logger) {
	report := func(err error) {
		if err != nil && ctx.Err() == nil {
			log.ErrorContext(ctx, "background work failed and will be tried again", "error", err)
		}
	}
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
			s.awaitPass(ctx)
		}
	}
}

// awaitPass returns after tallyInterval, or sooner if this server has been writing and has stopped.
func (s *Store) awaitPass(ctx context.Context) {
	wrote := false
	for range tallyInterval / tallyLull {
		select {
		case <-time.After(tallyLull):
		case <-ctx.Done():
			return
		}
		s.mu.Lock()
		writing := s.appended || len(s.queues) > 0
		s.appended = false
		s.mu.Unlock()
		if wrote && !writing {
			return
		}
		wrote = wrote || writing
	}
}
