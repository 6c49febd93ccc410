package store

import (
	"context"
	"time"

	"github.com/auditapi/auditapi/internal/work"
)

// A pass costs much the same for a few events as for thousands, while reads pay for each event that waits.
const (
	tallyBacklog   = 2048
	tallyInterval  = time.Second           // when that many wait
	tallyLull      = 50 * time.Millisecond // or so soon after a burst of writes
	tallyBurst     = 32 << 10              // or as soon as this server has written so many
	sweepInterval  = 5 * time.Second       // however few wait
	monthsInterval = time.Minute
)

// Jobs returns the work that keeps the tallies and partitions up to date.
func (s *Store) Jobs() []work.Job {
	var swept time.Time
	tally := func(ctx context.Context) (bool, error) {
		backlog := int64(tallyBacklog)
		if time.Since(swept) >= sweepInterval {
			swept, backlog = time.Now(), 1
		}
		unfinished, err := s.Tally(ctx, backlog)
		if err == nil && !unfinished {
			s.awaitPass(ctx)
		}
		return true, err
	}
	prepare := func(ctx context.Context) (bool, error) { return false, s.PreparePartitions(ctx, time.Now()) }
	return []work.Job{{Name: "tallies", Every: tallyInterval, Step: tally}, {Name: "partitions", Every: monthsInterval, Step: prepare}}
}

// awaitPass returns after tallyInterval, or sooner if this server has written much, or has written and stopped.
func (s *Store) awaitPass(ctx context.Context) {
	wrote := 0
	for range tallyInterval / tallyLull {
		select {
		case <-time.After(tallyLull):
		case <-ctx.Done():
			return
		}
		s.mu.Lock()
		writing := s.appended > 0 || len(s.queues) > 0
		wrote, s.appended = wrote+s.appended, 0
		s.mu.Unlock()
		if wrote >= tallyBurst || wrote > 0 && !writing {
			return
		}
	}
}
