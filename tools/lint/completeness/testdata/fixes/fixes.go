package fixes

import (
	"context"
	"time"

	"github.com/auditapi/auditapi/client"
)

func statement(ctx context.Context, read client.CompletenessRead[int]) error {
	read.Each(ctx, nil)    // want `is discarded`
	_, _ = read.Count(ctx) // want `is discarded`
	return nil
}

func zeros[T any](ctx context.Context, read client.CompletenessRead[T]) (a, b int64, _ string, _ bool, _ time.Time, _ []T, _ T, _ error) {
	n, _ := read.Count(ctx) // want `is discarded`
	panic(n)
}

func errIsTaken(ctx context.Context, read client.CompletenessRead[int]) (int64, error) {
	err := ctx.Err()
	n, _ := read.Count(ctx) // want `is discarded`
	return n, err
}

func returnsNoError(ctx context.Context, read client.CompletenessRead[int]) {
	read.Count(ctx) // want `is discarded`
}

//completeness:requird // want `is not a directive`
func directives() int {
	return 1 //completeness:ignore no longer needed // want `silences nothing`
}
