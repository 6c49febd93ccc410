package main

import (
	"context"
	"time"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/segment"
)

// fitCache returns a part of a server that gives the cache of segments three eighths of the memory, less what requests
// and jobs need beyond an eighth.
func fitCache(cache *segment.Cache, memory int, budgets ...func() []admit.Usage) func(context.Context) error {
	return func(ctx context.Context) error {
		for {
			used := 0
			for _, usage := range budgets {
				for _, u := range usage() {
					used += u.Used // seats and turns are too few to matter
				}
			}
			cache.Resize(max(memory/8*3-max(used-memory/8, 0), memory/32))
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(20 * time.Millisecond):
			}
		}
	}
}
