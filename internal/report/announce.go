package report

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/problem"
)

const (
	withdraw       = `DELETE FROM report_starts WHERE log = $1 AND (run = $2 OR until < now())`
	countDestroyed = `SELECT purges::bigint, erasures::bigint FROM logs WHERE id = $1`
)

// announce registers a run that is about to fix its snapshot, so that purges wait for it. The announcement expires
// after one lease, so that purges do not wait long for a server that has died.
func (c *creation) announce(ctx context.Context, tx pgx.Tx) error {
	log := c.by.EventsLog()
	waiting, err := unfinished(ctx, tx, log, shared)
	if err != nil {
		return err
	} else if waiting >= maxUnfinished {
		return problem.New(problem.TooManyRequests, "the tenant has %d unfinished runs; wait for some, or cancel them", waiting)
	}
	_, err = tx.Exec(ctx, `INSERT INTO report_starts (log, run, until) VALUES ($1, $2, now() + $3::interval)`, log, c.id, c.queue().Term)
	if err == nil {
		err = tx.QueryRow(ctx, countDestroyed, log).Scan(&c.purges, &c.erasures)
	}
	return err
}

// keepAnnounced renews the announcement until stop is called. It ignores failures: [creation.confirm] detects a purge
// that got in.
func (c *creation) keepAnnounced(ctx context.Context) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go func() {
		for term := c.queue().Term; ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(term / 3):
			}
			_, _ = c.Store.Pool().Exec(ctx, `UPDATE report_starts SET until = now() + $3::interval WHERE log = $1 AND run = $2`,
				c.by.EventsLog(), c.id, term)
		}
	}()
	return stop
}

// confirm keeps purges out until tx ends, and fails if the announcement has lapsed and let one in.
func (c *creation) confirm(ctx context.Context, tx pgx.Tx) error {
	if err := lock(ctx, tx, c.by.EventsLog(), shared); err != nil {
		return err
	}
	var purges, erasures int64
	err := tx.QueryRow(ctx, countDestroyed, c.by.EventsLog()).Scan(&purges, &erasures)
	if err == nil && purges != c.purges {
		err = problem.New(problem.Unavailable, "the server stalled while it made the run, and a purge came meanwhile; try again")
	} else if err == nil && erasures != c.erasures && c.query.Restricted() != 0 { // the erasure could not see this run, which has read the values
		err = problem.New(problem.Unavailable, "an erasure changed restricted values while the run was being made; try again")
	}
	return err
}
