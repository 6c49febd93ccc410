package main

import (
	"context"
	"fmt"
	"time"
)

// A job is an operation that is timed once, by the events that it goes through. The time of a command includes its start.
type job struct {
	name string
	log  logKind
	ours func(turn, context.Context, *auditapi) error
	sql  func(turn, context.Context, plain) error // nil if SQL has no counterpart
}

// A logKind says which events a job works on.
type logKind int

const (
	kept   logKind = iota // the loaded ones
	cloned                // a copy of those, which only auditapi can be given
	fresh                 // as many new ones as -ingest says
)

const (
	purgeAll   = "destroy/purge/all"
	purgeGroup = "destroy/purge/group"
)

var jobs = []job{
	{"evidence/verify", kept, turn.verify, nil},
	{"export/csv", kept, turn.export, turn.copyTo},
	{"export/ndjson", kept, turn.export, turn.copyTo},
	{"export/parquet", kept, turn.export, nil},
	{purgeAll, cloned, turn.purgeAll, nil},
	{purgeGroup, cloned, turn.purgeGroup, nil},
	{"destroy/archive", fresh, turn.archive, nil},
	{"destroy/erase", fresh, turn.erase, turn.nullify},
}

// A turn is one contender's at a job.
type turn struct {
	*bench
	fig       *figure
	contender string
	filled    int64 // how many events a log that is not the kept one has
}

func (b *bench) runJob(ctx context.Context, j job) {
	fig := b.report.figure(j.name, unitEvents)
	for _, c := range b.contenders {
		b.attempt(ctx, fig, c, func(ctx context.Context) error {
			t := turn{bench: b, fig: fig, contender: c.name()}
			a, isServer := c.(*auditapi)
			if !isServer && (t.contender != nameSQL || j.sql == nil) {
				return errNotOffered
			}
			if j.log != kept {
				open := c.empty
				if j.log == cloned {
					open = a.clone
				}
				scratch, dispose, err := open(ctx)
				defer dispose()
				if err == nil && j.log == fresh {
					_, err = b.fill(ctx, scratch, b.profile.after(0, b.ingestCount))
				}
				if err != nil {
					return err
				}
				if t.filled, err = countFrom(ctx, scratch, time.Time{}); err != nil {
					return err
				}
				c = scratch
			}
			if table, ok := c.(plain); ok {
				return j.sql(t, ctx, table)
			}
			a, _ = c.(*auditapi)
			return j.ours(t, ctx, a)
		})
	}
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
