package main

import (
	"context"
	"fmt"
	"time"
)

const (
	diskLoaded = "disk/loaded"
	diskRandom = "disk/random-ids"
	diskYear   = "disk/year"

	// diskEvents is the size of a log that is filled only to be weighed.
	diskEvents = 1_000_000
)

func (b *bench) runDisk(ctx context.Context) {
	fig := b.report.figure(diskLoaded, unitBytes)
	for _, c := range b.contenders {
		b.attempt(ctx, fig, c, func(ctx context.Context) error {
			size, err := c.size(ctx)
			if err != nil {
				return err
			}
			stored, err := countFrom(ctx, c, time.Time{})
			if err == nil {
				fig.Values[c.name()] = float64(size) / float64(stored)
			}
			return err
		})
	}
}

// runDiskRandom stands for a log as large as the loaded one, so it leaves out what an empty database takes.
func (b *bench) runDiskRandom(ctx context.Context) {
	r := b.profile.after(0, diskEvents)
	r.randomIDs = true
	b.weigh(ctx, diskRandom, r, false)
}

func (b *bench) runDiskYear(ctx context.Context) {
	const year = 365 * 24 * time.Hour
	count := min(diskEvents, b.profile.stored)
	b.weigh(ctx, diskYear, replay{count: int(count), start: b.profile.end.Add(-year), step: year / time.Duration(count)}, true)
}

// weigh fills a new log of each auditapi, and records its database's size, or only its growth.
func (b *bench) weigh(ctx context.Context, name string, r replay, whole bool) {
	fig := b.report.figure(name, unitBytes)
	for _, a := range b.servers() {
		b.attempt(ctx, fig, a, func(ctx context.Context) error {
			blank, dispose, err := a.empty(ctx)
			defer dispose()
			var before int64
			if err == nil && !whole {
				before, err = blank.size(ctx)
			}
			if err != nil {
				return err
			}
			stored, err := b.fill(ctx, blank, r)
			if err != nil {
				return err
			}
			after, err := blank.size(ctx)
			if err == nil {
				fig.Values[a.name()], fig.Notes[a.name()] = float64(after-before)/float64(stored), fmt.Sprintf("%d events", stored)
			}
			return err
		})
	}
}

// size is that of the whole database, once no work waits and it has stayed the same for a while.
func (a *auditapi) size(ctx context.Context) (int64, error) {
	if err := a.settle(ctx); err != nil {
		return 0, err
	}
	for last := int64(0); ; time.Sleep(a.steady) {
		var size int64
		if err := queryRow(ctx, a.server.String(), &size, "SELECT pg_database_size($1)", a.dbname); err != nil || size == last {
			return size, err
		}
		last = size
	}
}
