package completeness

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Span is the times from From up to, but not including, To.
type Span struct{ From, To time.Time }

// Timeline is one snapshot of a list that can be cut by time.
type Timeline[T any] struct {
	// Whole is the snapshot, all of whose items lie in Extent.
	Whole  Snapshot
	Extent Span
	// Within returns the snapshot's items in a span. Its Fetch refuses any
	// item outside the span, so that no two spans share an item.
	Within func(Span) Source[T]
}

// Walk walks spans of the timeline, up to workers at once, and requires their
// totals to add up to the whole. It calls deliver from each worker.
func (l Timeline[T]) Walk(ctx context.Context, workers int, deliver func([]T) error) (Snapshot, error) {
	parts, err := l.cut(ctx, workers)
	if err != nil {
		return Snapshot{}, err
	}
	var sum atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for _, part := range parts {
		group.Go(func() error {
			walked, err := l.Within(part.Span).Walk(ctx, deliver)
			if err != nil {
				return err
			}
			sum.Add(walked.Count)
			walked.Count = l.Whole.Count
			return checkSame(l.Whole, walked)
		})
	}
	if err := group.Wait(); err != nil {
		return Snapshot{}, err
	}
	if sum.Load() != l.Whole.Count {
		return Snapshot{}, Incomplete("the time slices hold %d items, but total_in_scope is %d", sum.Load(), l.Whole.Count)
	}
	return l.Whole, nil
}

type part struct {
	Span

	count int64
}

const (
	// smallPart is a part that is quicker to walk than to cut.
	smallPart = 1000
	// spareCuts lets halving close in on the bulk of the items when a wrong
	// clock has stretched the extent by centuries.
	spareCuts = 32
)

// cut halves the fullest span until the workers can share the load, and
// returns the spans that hold items, fullest first. The counts only guide it:
// the proof rests on the walks.
func (l Timeline[T]) cut(ctx context.Context, workers int) ([]part, error) {
	parts := []part{{l.Extent, l.Whole.Count}}
	enough := max(l.Whole.Count/int64(2*workers), smallPart)
	for range spareCuts + 4*workers {
		fullest := parts[0]
		from, to := fullest.From.UnixMicro(), fullest.To.UnixMicro()
		if fullest.count <= enough || to-from < 2 {
			break
		}
		middle := time.UnixMicro(from + (to-from)/2)
		early, err := l.Within(Span{fullest.From, middle}).Count(ctx)
		if err != nil {
			return nil, err
		}
		parts[0] = part{Span{fullest.From, middle}, early.Count}
		parts = append(parts, part{Span{middle, fullest.To}, fullest.count - early.Count})
		slices.SortFunc(parts, func(a, b part) int { return cmp.Compare(b.count, a.count) })
	}
	return slices.DeleteFunc(parts, func(p part) bool { return p.count == 0 }), nil
}
