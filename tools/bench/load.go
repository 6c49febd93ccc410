package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// load gives c the file's events, with its indexes in place, unless c has them from an earlier run.
func load(ctx context.Context, c contender, file eventFile, again bool) error {
	want, err := file.label()
	if err != nil {
		return err
	}
	if have, err := c.label(ctx); err != nil || have == want && !again {
		return err
	}
	log.Printf("loading %s", c.name())
	if err := c.reset(ctx); err != nil {
		return err
	}
	start := time.Now()
	lines, failed := file.lines()
	sent, err := send(ctx, c, lines)
	if err == nil {
		err = failed()
	}
	if err != nil {
		return err
	}
	if err := c.settle(ctx); err != nil {
		return err
	}
	log.Printf("loaded %d events into %s in %v", sent, c.name(), time.Since(start).Round(time.Second))
	if stored, err := countFrom(ctx, c, time.Time{}); err != nil {
		return err
	} else if stored != sent {
		return fmt.Errorf("sent %d events, but it counts %d", sent, stored)
	}
	return c.seal(ctx, want)
}

// send encodes each batch while the last is in flight. The peers get one at a time, which keeps their rows in
// the order of the file, as suits them best.
func send(ctx context.Context, c contender, lines iter.Seq[[]byte]) (sent int64, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(1)
	if _, ok := c.(*auditapi); ok {
		group.SetLimit(batchClients)
	}
	for batch := range batches(lines, c.batchSize()) {
		do, err := c.write(batch)
		if err != nil {
			return sent, errors.Join(err, group.Wait())
		}
		group.Go(func() error {
			_, err := do(ctx, false)
			return err
		})
		if sent += int64(len(batch)); ctx.Err() != nil {
			break
		}
	}
	return sent, group.Wait()
}

// fill gives an empty contender a replay's events, untimed, and returns how many.
func (b *bench) fill(ctx context.Context, c contender, r replay) (int64, error) {
	events, err := r.events(b.file, b.profile)
	if err != nil {
		return 0, err
	}
	sent, err := send(ctx, c, slices.Values(events))
	if err != nil {
		return 0, err
	}
	return sent, c.settle(ctx)
}
