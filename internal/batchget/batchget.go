// Package batchget fetches any number of items by id, in bounded requests.
//
// Every id is accounted for: an answer must be the ids that were asked for, in
// their order, each either found or declared missing. So an id that a server
// drops is an error, and is never taken for one that does not exist.
package batchget

import (
	"context"
	"errors"
	"slices"

	"github.com/auditapi/auditapi/internal/completeness"
)

// ErrTooLarge says that a request or its answer is above a size limit.
var ErrTooLarge = errors.New("too large")

// Result is the items that were found and the ids that were not, both in the
// order of the request.
type Result[K comparable, T any] struct {
	Items   []T
	Missing []K
}

// Source is a resource that can be fetched by id.
type Source[K comparable, T any] struct {
	// Fetch answers for at most MaxIDs distinct ids. It returns an error that
	// wraps ErrTooLarge to be asked for fewer.
	Fetch func(ctx context.Context, ids []K) (Result[K, T], error)
	// ID returns an item's id.
	ID func(T) K
}

// Get accounts for each distinct id once, or returns an error and nothing.
func (s Source[K, T]) Get(ctx context.Context, ids []K) (Result[K, T], error) {
	var all Result[K, T]
	size := MaxIDs
	for left := Distinct(ids); len(left) > 0; {
		asked := left[:min(size, len(left))]
		answer, err := s.Fetch(ctx, asked)
		if errors.Is(err, ErrTooLarge) && len(asked) > 1 {
			size = len(asked) / 2
			continue
		}
		if err == nil {
			err = s.account(asked, answer)
		}
		if err != nil {
			return Result[K, T]{}, err
		}
		all.Items = append(all.Items, answer.Items...)
		all.Missing = append(all.Missing, answer.Missing...)
		left = left[len(asked):]
		// Large items come in runs, so the size grows back slowly.
		size = min(size+size/8+1, MaxIDs)
	}
	return all, nil
}

// account checks answer against asked, and puts its missing ids in that order.
func (s Source[K, T]) account(asked []K, answer Result[K, T]) error {
	items := answer.Items
	var missing []K
	for _, id := range asked {
		switch {
		case len(items) > 0 && s.ID(items[0]) == id:
			items = items[1:]
		case slices.Contains(answer.Missing, id):
			missing = append(missing, id)
		default:
			return completeness.Incomplete("id %v is neither in its place among the items nor missing", id)
		}
	}
	if len(items) > 0 || len(missing) != len(answer.Missing) {
		return completeness.Incomplete("%d items and %d missing ids answer %d ids", len(answer.Items), len(answer.Missing), len(asked))
	}
	copy(answer.Missing, missing)
	return nil
}

// Distinct returns the first occurrence of each id, in order.
func Distinct[K comparable](ids []K) []K {
	seen := make(map[K]bool, len(ids))
	distinct := make([]K, 0, len(ids))
	for _, id := range ids {
		if !seen[id] {
			seen[id] = true
			distinct = append(distinct, id)
		}
	}
	return distinct
}
