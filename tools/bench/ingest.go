package main

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"time"
)

// The ways to write, as operations name them.
const (
	inBatches = "batch"
	byImport  = "import"
	singly    = "single"
	randomIDs = "random-ids" // in batches
)

// An ingest is a write operation.
type ingest struct {
	way   string
	empty bool // into an empty log or table, not the loaded one
}

func ingests() []ingest {
	all := []ingest{{inBatches, true}, {byImport, true}}
	for _, way := range slices.Sorted(maps.Keys(sources)) {
		all = append(all, ingest{way, true})
	}
	return append(all, ingest{randomIDs, true}, ingest{singly, true},
		ingest{inBatches, false}, ingest{byImport, false}, ingest{randomIDs, false}, ingest{singly, false})
}

func (op ingest) name() string {
	if op.empty {
		return "ingest/" + op.way + "/empty"
	}
	return "ingest/" + op.way + "/full"
}

// A writer prepares to store events, and returns the step to time, which says how many it stored.
type writer func(ctx context.Context, c contender, events [][]byte) (func() (int, error), error)

func (b *bench) runIngest(ctx context.Context, op ingest) {
	fig := b.report.figure(op.name(), unitEvents)
	for _, c := range b.contenders {
		b.attempt(ctx, fig, c, func(ctx context.Context) error { return b.ingestInto(ctx, c, op, fig) })
	}
}

func (b *bench) ingestInto(ctx context.Context, c contender, op ingest, fig *figure) error {
	_, isServer := c.(*auditapi)
	switch {
	case op.way == singly && c.name() == nameSQL: // COPY is for batches.
		return errNotOffered
	case op.way == singly:
		return b.timeWriter(ctx, c, op, b.posting(1, singleClients), fig)
	case op.way == byImport && isServer:
		return b.timeWriter(ctx, c, op, b.through((*bench).fromFile), fig)
	case sources[op.way] != nil && isServer:
		return b.timeWriter(ctx, c, op, b.through(sources[op.way]), fig)
	case sources[op.way] != nil:
		return errNotOffered
	case op.way == byImport && fig.borrow(b.report.find(ingest{inBatches, op.empty}.name(), unitEvents), c.name()) == nil:
		return nil // A peer's import is its batches.
	}
	return b.timeWriter(ctx, c, op, b.posting(c.batchSize(), batchClients), fig)
}

// timeWriter records the rate of write in fig. The first few events are the warm-up. The time includes the work
// that the writes leave behind, and the count is checked afterwards.
func (b *bench) timeWriter(ctx context.Context, c contender, op ingest, write writer, fig *figure) error {
	count, warmUp := b.ingestCount, 5000
	if op.way == singly {
		count, warmUp = count/4, 20*singleClients
	}
	if a, isServer := c.(*auditapi); op.empty || isServer {
		open := c.empty
		if !op.empty {
			open = a.clone
		}
		scratch, dispose, err := open(ctx)
		defer dispose()
		if err != nil {
			return err
		}
		c = scratch
	}
	want, err := countFrom(ctx, c, b.profile.end)
	if err != nil {
		return err
	}
	r := b.profile.after(want, count)
	r.randomIDs = op.way == randomIDs
	events, err := r.events(b.file, b.profile)
	if err != nil {
		return err
	}
	warmUp = min(warmUp, len(events)/20)
	var rate float64
	for _, part := range [][][]byte{events[:warmUp], events[warmUp:]} {
		step, err := write(ctx, c, part)
		if err != nil {
			return err
		}
		runtime.GC()
		start := time.Now()
		stored, err := step()
		if err == nil {
			err = c.settle(ctx)
		}
		if err != nil {
			return err
		}
		rate, want = float64(stored)/time.Since(start).Seconds(), want+int64(stored)
	}
	if have, err := countFrom(ctx, c, b.profile.end); err != nil {
		return err
	} else if have != want {
		return fmt.Errorf("it counts %d events where it has acknowledged %d", have, want)
	}
	fig.Values[c.name()] = rate
	return nil
}

// posting returns a writer that sends requests until the events or the time run out.
func (b *bench) posting(size, clients int) writer {
	return func(ctx context.Context, c contender, events [][]byte) (func() (int, error), error) {
		var calls []call
		sent := []int{0} // how many events the first i calls hold
		for batch := range batches(slices.Values(events), size) {
			do, err := c.write(batch)
			if err != nil {
				return nil, err
			}
			calls, sent = append(calls, do), append(sent, sent[len(calls)]+len(batch))
		}
		return func() (int, error) {
			got, err := drive(ctx, calls, clients, b.ingestDuration, 1)
			return sent[len(got.latencies)], err
		}, nil
	}
}
