package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// A job is an operation that is timed once, by the events that it goes through. The time of a command includes its start.
type job struct {
	name string
	// destructive gives it a scratch log of fresh events, in place of the one that is kept.
	destructive bool
	ours        func(turn, context.Context, *auditapi) error
	sql         func(turn, context.Context, plain) error // nil if SQL has no counterpart
}

var jobs = []job{
	{"evidence/verify", false, turn.verify, nil},
	{"export/csv", false, turn.export, turn.copyTo},
	{"export/ndjson", false, turn.export, turn.copyTo},
	{"export/parquet", false, turn.export, nil},
	{"destroy/purge", true, turn.purge, turn.delete},
	{"destroy/archive", true, turn.archive, nil},
	{"destroy/erase", true, turn.erase, turn.nullify},
}

// A turn is one contender's at a job.
type turn struct {
	*bench
	fig       *figure
	contender string
	filled    int64 // how many events the scratch log has
}

func (b *bench) runJob(ctx context.Context, j job) {
	fig := b.report.figure(j.name, unitEvents)
	for _, c := range b.contenders {
		b.attempt(ctx, fig, c, func(ctx context.Context) error {
			t := turn{bench: b, fig: fig, contender: c.name()}
			if t.contender != nameOurs && (t.contender != nameSQL || j.sql == nil) {
				return errNotOffered
			}
			if j.destructive {
				scratch, dispose, err := c.empty(ctx)
				defer dispose()
				if err != nil {
					return err
				}
				if t.filled, err = b.fill(ctx, scratch, b.ingestCount); err != nil {
					return err
				}
				c = scratch
			}
			if table, ok := c.(plain); ok {
				return j.sql(t, ctx, table)
			}
			ours, _ := c.(*auditapi)
			return j.ours(t, ctx, ours)
		})
	}
}

// fill gives an empty contender up to n fresh events, untimed, and returns how many.
func (b *bench) fill(ctx context.Context, c contender, n int) (int64, error) {
	events, err := freshEvents(b.file, b.profile, n, 0)
	if err != nil {
		return 0, err
	}
	for batch := range batches(slices.Values(events), 1000) {
		do, err := c.write(batch)
		if err == nil {
			_, err = do(ctx, false)
		}
		if err != nil {
			return 0, err
		}
	}
	return int64(len(events)), c.settle(ctx)
}

// time records the rate of step, which says how many events it went through. That must be want.
func (t turn) time(want int64, step func() (int64, error)) error {
	start := time.Now()
	got, err := step()
	elapsed := time.Since(start)
	if err != nil {
		return err
	} else if got != want {
		return fmt.Errorf("it went through %d events of %d", got, want)
	}
	t.fig.Values[t.contender], t.fig.Notes[t.contender] = float64(got)/elapsed.Seconds(), fmt.Sprintf("%d events", got)
	return nil
}
