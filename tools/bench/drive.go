package main

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// How many clients send at once.
const (
	readClients   = 8
	batchClients  = 4
	singleClients = 16
)

// A timing is the outcome of driving calls.
type timing struct {
	latencies []time.Duration // of the first calls, in their order
	elapsed   time.Duration
}

// drive sends calls in order, each client waiting for one response before it sends again. Once limit has passed
// and least calls have begun, it begins no more. It decodes nothing.
func drive(ctx context.Context, calls []call, clients int, limit time.Duration, least int) (timing, error) {
	// Threads with nothing to do would spin, on cores that the servers need.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(max(1, runtime.NumCPU()/4)))
	latencies := make([]time.Duration, len(calls))
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	start := time.Now()
	for range clients {
		group.Go(func() error {
			for began := time.Now(); began.Sub(start) < limit || next.Load() < int64(least); began = time.Now() {
				i := next.Add(1) - 1
				if i >= int64(len(calls)) {
					break
				}
				if _, err := calls[i](ctx, false); err != nil {
					return err
				}
				latencies[i] = time.Since(began)
			}
			return nil
		})
	}
	err := group.Wait()
	return timing{latencies[:min(int(next.Load()), len(calls))], time.Since(start)}, err
}

func (t timing) perSecond() float64 { return float64(len(t.latencies)) / t.elapsed.Seconds() }

// medianMillis needs at least one latency.
func medianMillis(latencies []time.Duration) float64 {
	sorted := slices.Sorted(slices.Values(latencies))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]).Seconds() * 1000 / 2
}
