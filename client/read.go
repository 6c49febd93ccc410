package client

import (
	"context"
	"reflect"

	"github.com/auditapi/auditapi/internal/completeness"
)

// CompletenessRead is a read that has not run yet. Each method runs it anew,
// on the snapshot of that moment unless the scope pins one, and none can
// succeed without passing the tripwire.
type CompletenessRead[T any] struct {
	source completeness.Source[T]
	// timeline, if not nil, fixes a snapshot that can be cut by time.
	timeline func(context.Context) (completeness.Timeline[T], error)
	// err says why the read cannot run.
	err error
}

// NewRead gives the guarantee of a [CompletenessRead] over any service that
// answers with items, a next cursor and a total.
//
// fetch gets an empty cursor for the first page, and does its own retrying. It
// runs in another goroutine, one call at a time, a page ahead of the caller.
// compare is negative when a comes before b in the service's order, and zero
// only for the same item.
//
// A [Position] of such a read holds the last item as JSON. It is bound to T
// and to the name that [CompletenessRead.Named] gives.
func NewRead[T any](fetch func(ctx context.Context, cursor string) (Page[T], error), compare func(a, b T) int) CompletenessRead[T] {
	if fetch == nil || compare == nil {
		return CompletenessRead[T]{err: invalid("NewRead needs both fetch and compare")}
	}
	return CompletenessRead[T]{source: completeness.Source[T]{
		Name:    reflect.TypeFor[T]().String(),
		Compare: compare,
		Fetch: func(ctx context.Context, r completeness.Request) (completeness.Page[T], error) {
			page, err := fetch(ctx, r.Cursor)
			return completeness.Page[T](page), err
		},
	}}
}

// Named returns r with its positions bound to name as well, so that a read
// with another name refuses them.
func (r CompletenessRead[T]) Named(name string) CompletenessRead[T] {
	r.source.Name += "\x00" + name
	return r
}

// All returns every item, or an error and nothing.
func (r CompletenessRead[T]) All(ctx context.Context) (Complete[T], error) {
	items := []T{}
	receipt, err := r.run(func() (completeness.Snapshot, error) {
		return r.source.Walk(ctx, func(page []T) error {
			items = append(items, page...)
			return nil
		})
	})
	if err != nil {
		return Complete[T]{}, err
	}
	return Complete[T]{items, receipt}, nil
}

// Count returns the exact number of items, without walking them.
func (r CompletenessRead[T]) Count(ctx context.Context) (int64, error) {
	receipt, err := r.Snapshot(ctx)
	return receipt.Count, err
}

// Snapshot is Count with the snapshot that was counted, for [Scope.At].
func (r CompletenessRead[T]) Snapshot(ctx context.Context) (Receipt, error) {
	return r.run(func() (completeness.Snapshot, error) { return r.source.Count(ctx) })
}

// Each calls fn with every item, in order and in constant memory. What fn has
// seen is provisional until Each returns no error. An error from fn ends the
// read and is returned as it is.
func (r CompletenessRead[T]) Each(ctx context.Context, fn func(T) error) (Receipt, error) {
	return r.run(func() (completeness.Snapshot, error) { return r.source.Walk(ctx, each(fn)) })
}

// EachParallel is Each in no order: it cuts one snapshot into slices of time,
// walks up to workers of them at once, and requires their totals to add up to
// the whole. fn must be safe for concurrent use. A read that cannot be cut by
// time, because it is not of events or has [Scope.AfterSeq], takes one walk.
func (r CompletenessRead[T]) EachParallel(ctx context.Context, workers int, fn func(T) error) (Receipt, error) {
	if workers < 1 {
		return Receipt{}, invalid("a parallel read needs at least 1 worker, not %d", workers)
	}
	if workers == 1 || r.timeline == nil {
		return r.Each(ctx, fn)
	}
	return r.run(func() (completeness.Snapshot, error) {
		timeline, err := r.timeline(ctx)
		if err != nil {
			return completeness.Snapshot{}, err
		}
		return timeline.Walk(ctx, workers, each(fn))
	})
}

// Batches is Each a page at a time, from a saved position; the zero Position
// is the start. fn may keep items. If it stores next together with its work,
// a later call goes on from there and the tripwire spans both.
func (r CompletenessRead[T]) Batches(ctx context.Context, from Position, fn func(items []T, next Position) error) (Receipt, error) {
	return r.run(func() (completeness.Snapshot, error) { return r.source.Resume(ctx, from.at, batches(fn)) })
}

func (r CompletenessRead[T]) run(read func() (completeness.Snapshot, error)) (Receipt, error) {
	if r.err != nil {
		return Receipt{}, r.err
	}
	if r.source.Fetch == nil {
		return Receipt{}, invalid("a zero CompletenessRead cannot run; get one from a Client or from NewRead")
	}
	snapshot, err := read()
	return Receipt(snapshot), err
}

func each[T any](fn func(T) error) func([]T) error {
	return func(items []T) error {
		for i := range items {
			if err := fn(items[i]); err != nil {
				return err
			}
		}
		return nil
	}
}

func batches[T any](fn func([]T, Position) error) func([]T, completeness.Position) error {
	return func(items []T, next completeness.Position) error { return fn(items, Position{next}) }
}
