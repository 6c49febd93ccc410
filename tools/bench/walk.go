package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/auditapi/auditapi/client"
)

const (
	walkSlices = 4
	walkEnds   = "untuned/walk-ends"
)

// A digest sums up the events of a walk, and watches the heap while they come.
type digest struct {
	ordered bool // whether the sum depends on their order

	mu       sync.Mutex
	count    int64
	sum      uint64
	peakHeap uint64
}

func (d *digest) add(id uuid.UUID) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ordered {
		d.sum *= 1099511628211
	}
	d.sum += binary.BigEndian.Uint64(id[:]) ^ binary.BigEndian.Uint64(id[8:])
	if d.count++; d.count%10_000 == 0 {
		d.peakHeap = max(d.peakHeap, liveHeap())
	}
}

func liveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// cuts returns the bounds of n slices of time that together hold about count of the newest events.
func (p *profile) cuts(count, n int) []time.Time {
	sampled := min(len(p.events), 1+int(int64(p.sampled)*int64(count)/p.stored))
	covered := p.events[len(p.events)-sampled:]
	var bounds []time.Time
	for i := range n {
		bounds = append(bounds, covered[len(covered)*i/n].Timestamp)
	}
	return append(bounds, p.end)
}

// runWalk times a whole walk, decoded and held to its total: through the client, and on the PostgREST-style server.
func (b *bench) runWalk(ctx context.Context, name string, workers int) {
	fig := b.report.figure(name, unitEvents)
	var first *digest
	for _, c := range b.contenders {
		b.attempt(ctx, fig, c, func(ctx context.Context) error {
			if err := walk(ctx, c, b.profile.cuts(b.walkCount/50, workers), new(digest)); err != nil {
				return err
			}
			runtime.GC()
			got, heap, start := &digest{ordered: workers == 1}, liveHeap(), time.Now()
			if err := walk(ctx, c, b.profile.cuts(b.walkCount, workers), got); err != nil {
				return err
			}
			fig.Values[c.name()] = float64(got.count) / time.Since(start).Seconds()
			fig.Notes[c.name()] = fmt.Sprintf("%d events, heap +%d MiB", got.count, (max(got.peakHeap, heap)-heap)>>20)
			if first == nil {
				first = got
			} else if got.count != first.count || got.sum != first.sum {
				return fmt.Errorf("the walks disagree: %d events that sum to %x, and %d to %x", first.count, first.sum, got.count, got.sum)
			}
			return nil
		})
	}
}

// walk reads everything between the first and last of cuts, with one worker for each slice.
func walk(ctx context.Context, c contender, cuts []time.Time, into *digest) error {
	if ours, ok := c.(*auditapi); ok {
		return ours.walk(ctx, client.Scope{From: cuts[0], To: cuts[len(cuts)-1]}, len(cuts)-1, into)
	}
	if c.name() != namePostgREST {
		return errNotOffered
	}
	group, ctx := errgroup.WithContext(ctx)
	for i := range len(cuts) - 1 {
		group.Go(func() error {
			return eachPage(ctx, c, page(cuts[i], cuts[i+1]), func(_ call, got answer) error {
				for _, it := range got.Items {
					id, err := uuid.Parse(it.ID)
					if err != nil {
						return err
					}
					into.add(id)
				}
				return nil
			})
		})
	}
	return group.Wait()
}

func (a *auditapi) walk(ctx context.Context, scope client.Scope, workers int, into *digest) (err error) {
	add := func(e client.Event) error {
		into.add(e.ID)
		return nil
	}
	if workers == 1 {
		_, err = a.client.Events(scope).Each(ctx, add)
	} else {
		_, err = a.client.Events(scope).EachParallel(ctx, workers, add)
	}
	return err
}

// eachPage visits every page of q, with the call that fetched it. The pages must add up to the first one's total.
func eachPage(ctx context.Context, c contender, q query, visit func(call, answer) error) error {
	var total, seen int64
	for {
		do, err := c.read(q)
		if err != nil {
			return err
		}
		got, err := do(ctx, true)
		if err != nil {
			return err
		}
		if q.After == nil {
			total = got.Total
		}
		if err := visit(do, got); err != nil {
			return err
		}
		if seen += int64(len(got.Items)); seen >= total || len(got.Items) == 0 {
			break
		}
		q.After, q.Total = got.end(), false
	}
	if seen != total {
		return fmt.Errorf("a walk gave %d events of %d", seen, total)
	}
	return nil
}

// runWalkEnds makes one untimed walk for its cursors, and then times its second and next few pages against its last.
func (b *bench) runWalkEnds(ctx context.Context) {
	if b.ours == nil {
		return
	}
	early, late := b.report.figure(walkEnds+"/first-pages", unitMillis), b.report.figure(walkEnds+"/last-pages", unitMillis)
	b.attempt(ctx, late, b.ours, func(ctx context.Context) error {
		var calls []call
		cuts := b.profile.cuts(b.walkCount, 1)
		err := eachPage(ctx, b.ours, page(cuts[0], cuts[1]), func(do call, _ answer) error {
			calls = append(calls, do)
			return nil
		})
		if err != nil || len(calls) < 3 {
			return err
		}
		n := min(100, (len(calls)-1)/2)
		got, err := drive(ctx, slices.Concat(calls[1:1+n], calls[len(calls)-n:]), 1, patience, 2*n)
		if err != nil {
			return err
		}
		early.Values[nameOurs], late.Values[nameOurs] = medianMillis(got.latencies[:n]), medianMillis(got.latencies[n:])
		late.Notes[nameOurs] = times(ours(late)/ours(early)) + " the first"
		return nil
	})
}
