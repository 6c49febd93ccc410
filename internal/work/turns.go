package work

import (
	"context"
	"errors"
	"fmt"

	"github.com/auditapi/auditapi/internal/problem"
)

// Turns returns the step of a job that gives a turn to one row of each log that has any due, so that no tenant waits
// for all of another's rows. It is no failure if the row, or its tenant, goes meanwhile.
func (q Queue) Turns(turn func(context.Context, *Lease) error) func(context.Context) (bool, error) {
	return func(ctx context.Context) (more bool, failures error) {
		logs, failures := q.Logs(ctx)
		for _, log := range logs {
			lease, err := q.Claim(ctx, log, "true")
			if lease != nil {
				more, err = true, turn(ctx, lease)
			}
			if err != nil && !errors.Is(err, ErrLeaseLost) && problem.CodeOf(err) != problem.NotFound {
				failures = errors.Join(failures, fmt.Errorf("log %d: %w", log, err))
			}
		}
		return more, failures
	}
}
