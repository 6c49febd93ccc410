package completeness

import "context"

// A Point is a seq of a log, and the fingerprint of the log up to it.
type Point struct {
	Seq         int64  `json:"seq"`
	Fingerprint string `json:"fingerprint"`
}

// Log is a list that grows at its end.
type Log[T any] struct {
	// Start is where a follower with no position begins.
	Start Point
	// After returns the items above a point, under the same Name for every point.
	After func(Point) Source[T]
	// Idle waits between two walks.
	Idle func(context.Context) error
}

// Follow chains whole walks, each of which begins at the snapshot of the last,
// until one fails. When the log has grown by nothing in scope, deliver gets no
// items and the new position.
func (l Log[T]) Follow(ctx context.Context, at Position, deliver func([]T, Position) error) error {
	after := l.Start
	if at != (Position{}) {
		after = at.After
	}
	for ; ; at = (Position{}) {
		source := l.After(after)
		whole, err := source.Resume(ctx, at, func(items []T, next Position) error {
			next.After = after
			return deliver(items, next)
		})
		switch {
		case err != nil:
			return err
		case whole.AsOf < after.Seq || whole.Count > whole.AsOf-after.Seq:
			return Incomplete("%d items cannot lie between seq %d and as_of %d", whole.Count, after.Seq, whole.AsOf)
		case at != (Position{}): // a saved walk, so the log may be far ahead by now
		case whole.Count == 0 && whole.AsOf > after.Seq:
			if err := deliver(nil, Position{Snapshot: whole, Read: digest(source.Name), After: after}); err != nil {
				return err
			}
			fallthrough
		default:
			if err := l.Idle(ctx); err != nil {
				return err
			}
		}
		after = Point{whole.AsOf, whole.Fingerprint}
	}
}
