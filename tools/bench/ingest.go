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
	// manyCopies sets our batches against as many concurrent COPYs, where the other ways have one at a time.
	manyCopies = "concurrent-copy"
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
	return append(all, ingest{manyCopies, true}, ingest{singly, true}, ingest{inBatches, false}, ingest{byImport, false}, ingest{singly, false})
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
	name := c.name()
	switch {
	case op.way == singly && name == nameSQL:
		return errNotOffered // COPY is for batches.
	case op.way == singly:
		return b.timeWriter(ctx, c, op, b.posting(1, singleClients), fig, "")
	case op.way == byImport && name == nameOurs:
		return b.timeWriter(ctx, c, op, b.through((*bench).fromFile), fig, "")
	case sources[op.way] != nil && name == nameOurs:
		return b.timeWriter(ctx, c, op, b.through(sources[op.way]), fig, "")
	case sources[op.way] != nil, op.way == manyCopies && name != nameOurs && name != nameSQL:
		return errNotOffered
	case op.way == byImport, op.way == manyCopies && name == nameOurs: // These are the contender's batches.
		if done := b.report.find(ingest{inBatches, op.empty}.name(), unitEvents); done != nil && done.Values[name] > 0 {
			fig.Values[name], fig.Notes[name] = done.Values[name], done.Notes[name]
			return nil
		}
	}
	sizes, clients := c.batchSizes(), batchClients
	if name == nameSQL && op.way != manyCopies {
		clients = 1
	}
	if !op.empty { // Each try would add to the data that is kept.
		sizes = sizes[:1]
		if best, ok := b.bestBatch[name]; ok {
			sizes = []int{best}
		}
	}
	for _, size := range sizes {
		before := fig.Values[name]
		if err := b.timeWriter(ctx, c, op, b.posting(size, clients), fig, fmt.Sprintf("by %d", size)); err != nil {
			return err
		}
		if fig.Values[name] > before {
			b.bestBatch[name] = size
		}
	}
	return nil
}

// timeWriter records the rate of write in fig, if it is c's best so far. The first few events are the
// warm-up. The time includes the work that the writes leave behind, and the count is checked afterwards.
func (b *bench) timeWriter(ctx context.Context, c contender, op ingest, write writer, fig *figure, note string) error {
	count, warmUp := b.ingestCount, 5000
	if op.way == singly {
		count, warmUp = count/4, 20*singleClients
	}
	if op.empty {
		blank, dispose, err := c.empty(ctx)
		defer dispose()
		if err != nil {
			return err
		}
		c = blank
	}
	want, err := countFrom(ctx, c, b.profile.end)
	if err != nil {
		return err
	}
	events, err := freshEvents(b.file, b.profile, count, want)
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
	if rate > fig.Values[c.name()] {
		fig.Values[c.name()], fig.Notes[c.name()] = rate, note
	}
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
