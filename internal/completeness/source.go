package completeness

import (
	"context"
	"errors"
	"fmt"
)

// ErrIncomplete is wrapped by every error that says a read is not provably whole.
var ErrIncomplete = errors.New("incomplete read")

// ErrPurged says that a purge removed items from the scope.
var ErrPurged = errors.New("a purge has removed part of the scope")

// ErrNotRetained is ErrPurged for a read that did not accept that.
var ErrNotRetained = Incomplete("%w; ask for what is retained only, or narrow the scope", ErrPurged)

// Page is one answer from a list. An empty NextCursor ends the walk.
type Page[T any] struct {
	Items        []T
	NextCursor   string
	TotalInScope *int64
	AsOf         int64
	Fingerprint  string
	Purged       bool
	Unjudged     int64

	UnmatchedFinalSteps []string // only a list of flows has any
}

// Request asks a Source for one page.
type Request struct {
	// Cursor is empty for the first page.
	Cursor string
	// CountOnly says that no items are needed. A source may send some anyway.
	CountOnly bool
	// Hint, if not nil, may be told the page's next cursor ahead of its items,
	// and then the next Fetch may start before this one returns. A hint that
	// proves wrong costs time only.
	Hint func(next string)
}

// Source is a list that can be walked.
type Source[T any] struct {
	// Name identifies the resource, scope and order. It binds a Position.
	Name string
	// Fetch returns a page, having retried whatever is worth retrying.
	Fetch func(context.Context, Request) (Page[T], error)
	// Compare is negative when a must come before b.
	Compare func(a, b T) int
	// Key, if not nil, returns the part of an item that a Position stores. Its
	// JSON must decode to a T that Compare finds equal to the item.
	Key func(T) any
	// RetainedOnly accepts pages that are marked as purged.
	RetainedOnly bool
}

// Snapshot is what every page of one walk agrees on.
type Snapshot struct {
	Count       int64  `json:"count"`
	AsOf        int64  `json:"as_of"`
	Fingerprint string `json:"fingerprint"`
	Purged      bool   `json:"purged,omitzero"`
	Unjudged    int64  `json:"unjudged,omitzero"`
}

// Count returns the snapshot that a walk begun now would cover.
func (s Source[T]) Count(ctx context.Context) (Snapshot, error) {
	page, err := s.Fetch(ctx, Request{CountOnly: true})
	if err != nil {
		return Snapshot{}, err
	}
	snapshot, err := s.Snapshot(page)
	if err != nil {
		return Snapshot{}, err
	}
	if err := checkCount(int64(len(page.Items)), snapshot.Count, page.NextCursor); err != nil {
		return Snapshot{}, err
	}
	return snapshot, nil
}

// Snapshot returns what page claims about its walk, or an error if no whole
// read could rest on that claim.
func (s Source[T]) Snapshot(page Page[T]) (Snapshot, error) {
	switch {
	case page.TotalInScope == nil:
		return Snapshot{}, Incomplete("a page has no total_in_scope")
	case *page.TotalInScope < 0:
		return Snapshot{}, Incomplete("total_in_scope is %d", *page.TotalInScope)
	case page.Purged && !s.RetainedOnly:
		return Snapshot{}, ErrNotRetained
	}
	return Snapshot{*page.TotalInScope, page.AsOf, page.Fingerprint, page.Purged, page.Unjudged}, nil
}

// Incomplete returns an error that wraps ErrIncomplete and gives the reason.
func Incomplete(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrIncomplete, fmt.Errorf(format, args...))
}
