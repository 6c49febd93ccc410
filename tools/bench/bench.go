package main

import (
	"context"
	"errors"
	"log"
	"maps"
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
	trials     map[string]*trial // by operation
	cleanups   []func() error
}

type operation struct {
	name string
	run  func(context.Context)
}

// operations puts the writes, and the reads that empty a cache, after everything that they would disturb.
func (b *bench) operations() []operation {
	all := []operation{{diskLoaded, b.runDisk}}
	addReads := func(reads []read) {
		for _, op := range reads {
			all = append(all, operation{op.name, func(ctx context.Context) { b.runRead(ctx, op) }})
		}
	}
	addReads(slices.Concat(reads(b.profile), questions(b.profile), filterReads(b.profile), measureReads(b.profile)))
	all = append(all,
		operation{"walk/serial", func(ctx context.Context) { b.runWalk(ctx, "walk/serial", 1) }},
		operation{"walk/parallel", func(ctx context.Context) { b.runWalk(ctx, "walk/parallel", walkSlices) }},
		operation{walkEnds, b.runWalkEnds},
		operation{reportCSV, b.runReport},
		operation{"overview/week", func(ctx context.Context) { b.runOverview(ctx, "overview/week", week) }},
		operation{"overview/wide", func(ctx context.Context) { b.runOverview(ctx, "overview/wide", 0.9) }},
	)
	for _, w := range walkers {
		all = append(all, operation{clientWalks + w.language, func(ctx context.Context) { b.runClientWalk(ctx, clientWalks+w.language, w.walk) }})
	}
	addReads(lookups(b.profile, true))
	for _, op := range questions(b.profile) {
		all = append(all, operation{coldName(op), func(ctx context.Context) { b.runCold(ctx, op) }})
	}
	all = append(all, operation{diskRandom, b.runDiskRandom}, operation{diskYear, b.runDiskYear})
	for _, op := range ingests() {
		all = append(all, operation{op.name(), func(ctx context.Context) { b.runIngest(ctx, op) }})
	}
	all = append(all, operation{underAlerts, b.runAlerts})
	for _, d := range deliveries {
		all = append(all, operation{d.name, func(ctx context.Context) { b.runDelivery(ctx, d) }})
	}
	addReads(slices.Concat(subjectReads(b.profile), rankedReads(b.profile), evidenceReads()))
	for _, j := range jobs {
		all = append(all, operation{j.name, func(ctx context.Context) { b.runJob(ctx, j) }})
	}
	return slices.DeleteFunc(all, func(op operation) bool {
		return !b.only.MatchString(op.name) || b.skip != nil && b.skip.MatchString(op.name) || !b.takesPart(op.name, nameOurs)
	})
}

func (b *bench) takesPart(operation, contender string) bool {
	return !b.targetsOnly || targeted(operation, contender)
}

// servers returns the contenders that are builds of auditapi.
func (b *bench) servers() (all []*auditapi) {
	for _, c := range b.contenders {
		if a, ok := c.(*auditapi); ok {
			all = append(all, a)
		}
	}
	return all
}

// measure runs the chosen operations, logging each figure as it comes, and ends auditapi's servers.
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
	for _, a := range b.servers() {
		if err := a.stop(); err != nil {
			b.report.fail(memoryName(a.memory), a.name(), err)
		}
		for _, memory := range slices.Sorted(maps.Keys(a.peaks)) {
			if peak := a.peaks[memory]; peak > 0 {
				b.report.figure(memoryName(memory), unitMiB).Values[a.name()] = peak
			}
		}
	}
}

// attempt gives c its turn at a figure, and records how it fails.
func (b *bench) attempt(ctx context.Context, f *figure, c contender, turn func(context.Context) error) {
	if !b.takesPart(f.Operation, c.name()) {
		return
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := turn(limited); err != nil && !errors.Is(err, errNotOffered) && ctx.Err() == nil {
		f.Notes[c.name()] = "failed"
		b.report.fail(f.Operation, c.name(), err)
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
