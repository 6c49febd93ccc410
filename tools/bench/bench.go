package main

import (
	"context"
	"errors"
	"log"
	"slices"
	"time"
)

// patience ends one contender's turn at one operation, so that a hang does not lose the rest.
const patience = 5 * time.Minute

// A bench is a run: its contenders, loaded with the same events, and the figures so far.
type bench struct {
	options
	dir        string // scratch space
	file       eventFile
	profile    *profile
	contenders []contender // auditapi first, if it takes part
	ours       *auditapi   // or nil
	report     *report
	bestBatch  map[string]int // by contender
	cleanups   []func() error
}

type operation struct {
	name string
	run  func(context.Context)
}

// operations puts the writes, and the reads that empty a cache, after everything that they would disturb.
func (b *bench) operations() []operation {
	all := []operation{{"disk", b.runDisk}}
	addReads := func(reads []read) {
		for _, op := range reads {
			all = append(all, operation{op.name, func(ctx context.Context) { b.runRead(ctx, op) }})
		}
	}
	addReads(reads(b.profile))
	all = append(all,
		operation{"walk/serial", func(ctx context.Context) { b.runWalk(ctx, "walk/serial", 1) }},
		operation{"walk/parallel", func(ctx context.Context) { b.runWalk(ctx, "walk/parallel", walkSlices) }},
		operation{walkEnds, b.runWalkEnds},
		operation{reportCSV, b.runReport},
	)
	for _, w := range walkers {
		all = append(all, operation{clientWalks + w.language, func(ctx context.Context) { b.runClientWalk(ctx, clientWalks+w.language, w.walk) }})
	}
	for _, op := range ingests() {
		all = append(all, operation{op.name(), func(ctx context.Context) { b.runIngest(ctx, op) }})
	}
	all = append(all, operation{deliverWebhook, b.runWebhook})
	addReads(append(subjectReads(b.profile), evidenceReads()...))
	for _, j := range jobs {
		all = append(all, operation{j.name, func(ctx context.Context) { b.runJob(ctx, j) }})
	}
	return slices.DeleteFunc(all, func(op operation) bool {
		return !b.only.MatchString(op.name) || b.skip != nil && b.skip.MatchString(op.name)
	})
}

// measure runs the chosen operations, logging each figure as it comes, and ends auditapi's server.
func (b *bench) measure(ctx context.Context) {
	for _, op := range b.operations() {
		if ctx.Err() != nil {
			break
		}
		known := len(b.report.Figures)
		op.run(ctx)
		for _, f := range b.report.Figures[known:] {
			log.Print(b.report.row(f))
		}
	}
	if b.ours == nil {
		return
	}
	if err := b.ours.stop(); err != nil {
		b.report.fail("memory", nameOurs, err)
	}
	if memory := b.report.figure("memory", unitMiB); b.ours.peak.kib > 0 {
		memory.Values[nameOurs] = b.ours.peak.kib / 1024
	}
}

// attempt gives c its turn at a figure, and records how it fails.
func (b *bench) attempt(ctx context.Context, f *figure, c contender, turn func(context.Context) error) {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := turn(limited); err != nil && !errors.Is(err, errNotOffered) && ctx.Err() == nil {
		f.Notes[c.name()] = "failed"
		b.report.fail(f.Operation, c.name(), err)
	}
}

func (b *bench) runDisk(ctx context.Context) {
	fig := b.report.figure("disk", unitBytes)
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

func (b *bench) close() {
	for _, cleanup := range slices.Backward(b.cleanups) {
		warn(cleanup())
	}
}

// warn reports a fault that spoils no figure.
func warn(err error) {
	if err != nil {
		log.Print("warning: ", err)
	}
}
