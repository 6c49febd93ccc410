package completeness

import "context"

// Walk hands every page's items to deliver, in order. They are provisional
// until Walk returns no error.
func (s Source[T]) Walk(ctx context.Context, deliver func([]T) error) (Snapshot, error) {
	t := &tripwire[T]{source: s}
	return t.walk(ctx, deliver)
}

// Resume is Walk from a position. With each batch, deliver gets the position after it.
func (s Source[T]) Resume(ctx context.Context, from Position, deliver func([]T, Position) error) (Snapshot, error) {
	t, err := s.resume(from)
	if err != nil {
		return Snapshot{}, err
	}
	if from != (Position{}) && from.Cursor == "" {
		return from.Snapshot, nil
	}
	return t.walk(ctx, func(items []T) error {
		next, err := t.position()
		if err != nil {
			return err
		}
		return deliver(items, next)
	})
}

// walk fetches one page ahead of the one that it delivers, and leaves no fetch
// running when it returns.
func (t *tripwire[T]) walk(ctx context.Context, deliver func([]T) error) (Snapshot, error) {
	var current, ahead *flight[T]
	defer func() {
		current.abandon()
		ahead.abandon()
	}()
	for ahead = t.source.launch(ctx, t.at.Cursor); ahead != nil; {
		current, ahead = ahead, nil
		select {
		case next := <-current.hint:
			ahead = t.source.launch(ctx, next)
		case <-current.done:
		}
		<-current.done
		if current.err != nil {
			return Snapshot{}, current.err
		}
		if err := ctx.Err(); err != nil {
			return Snapshot{}, err
		}
		if err := t.admit(current.page); err != nil {
			return Snapshot{}, err
		}
		if ahead != nil && ahead.cursor != t.at.Cursor {
			ahead.abandon()
			ahead = nil
		}
		if ahead == nil && t.at.Cursor != "" {
			ahead = t.source.launch(ctx, t.at.Cursor)
		}
		if len(current.page.Items) > 0 {
			if err := deliver(current.page.Items); err != nil {
				return Snapshot{}, err
			}
		}
	}
	return t.at.Snapshot, nil
}

// flight is a Fetch in the background. Its page and err are set once done is closed.
type flight[T any] struct {
	cursor string
	hint   chan string
	done   chan struct{}
	cancel context.CancelFunc
	page   Page[T]
	err    error
}

func (s Source[T]) launch(ctx context.Context, cursor string) *flight[T] {
	ctx, cancel := context.WithCancel(ctx)
	f := &flight[T]{cursor: cursor, hint: make(chan string, 1), done: make(chan struct{}), cancel: cancel}
	go func() {
		defer close(f.done)
		defer cancel()
		f.page, f.err = s.Fetch(ctx, Request{Cursor: cursor, Hint: f.offer})
	}()
	return f
}

func (f *flight[T]) offer(next string) {
	if next == "" {
		return
	}
	select {
	case f.hint <- next:
	default:
	}
}

func (f *flight[T]) abandon() {
	if f != nil {
		f.cancel()
		<-f.done
	}
}
