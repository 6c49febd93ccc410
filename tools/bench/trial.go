package main

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"time"
)

const (
	maxChecked  = 24     // answers compared for each contender and operation
	maxPrepared = 50_000 // requests in one measurement
	// A contender that takes longer than this for an answer is timed on one request, and otherwise on three or more.
	slowAnswer = 2 * time.Second
)

// A phase has queries of its own, so that no contender is timed on one that it has already answered.
type phase uint64

const (
	checking phase = iota
	warmingAlone
	alone
	warmingTogether
	together
)

// A trial is one read operation, put to each contender with the same queries.
type trial struct {
	*bench
	read
	queries   map[phase][]query
	reference contender // the first that answered
	answers   []answer  // the reference's, to the queries for checking
}

func (b *bench) runRead(ctx context.Context, op read) {
	median := b.report.figure(op.name, unitMillis)
	if op.query == nil {
		median.Absent = true
		return
	}
	t := &trial{bench: b, read: op, queries: map[phase][]query{}}
	b.trials[op.name] = t
	for _, c := range b.contenders {
		b.attempt(ctx, median, c, func(ctx context.Context) error { return t.run(ctx, c, median) })
	}
}

func (t *trial) run(ctx context.Context, c contender, median *figure) error {
	if a, ok := c.(*auditapi); ok {
		if t.continued && c != t.contenders[0] { // The cursors are another server's.
			return errNotOffered
		}
		memory := defaultMemory
		if t.large {
			memory = largeMemory
		}
		if err := a.allow(ctx, memory); err != nil {
			return err
		}
	}
	latency, err := t.check(ctx, c)
	if err != nil {
		return err
	}
	if t.concurrent && c.name() != nameClickHouse { // Its endpoint runs one query at a time.
		got, err := t.measure(ctx, c, warmingTogether, together, readClients, latency)
		if err != nil {
			return err
		}
		t.report.figure(t.name, unitRequests).Values[c.name()] = got.perSecond()
	}
	got, err := t.measure(ctx, c, warmingAlone, alone, 1, latency)
	if err == nil {
		median.setMedian(c.name(), got.latencies)
	}
	return err
}

// check compares c's answers with the reference's for half of a measurement's time, and returns its least latency.
func (t *trial) check(ctx context.Context, c contender) (time.Duration, error) {
	least := 1
	if t.concurrent { // A slow first lookup must not pass for a contender that is too slow to warm up.
		least = 3
	}
	fastest, deadline := patience, time.Now().Add(t.duration/2)
	for i := 0; i < least || i < maxChecked && time.Now().Before(deadline); i++ {
		q, err := t.queryAt(ctx, checking, i)
		if err != nil {
			return 0, err
		}
		start := time.Now()
		got, err := ask(ctx, c, q)
		fastest = min(fastest, time.Since(start))
		if err == nil {
			err = t.confirm(ctx, c, i, got)
		}
		if err != nil {
			return 0, fmt.Errorf("%v: %w", q, err)
		}
	}
	return fastest, nil
}

func (t *trial) confirm(ctx context.Context, c contender, i int, got answer) error {
	q := t.queries[checking][i]
	if t.verify != nil {
		return t.verify(q, got)
	}
	if t.reference == nil || t.reference.name() == c.name() {
		t.reference, t.answers = c, append(t.answers, got)
		return nil
	}
	if i == len(t.answers) {
		want, err := ask(ctx, t.reference, q)
		if err != nil {
			return fmt.Errorf("%s: %w", t.reference.name(), err)
		}
		t.answers = append(t.answers, want)
	}
	if err := differ(q, t.answers[i], got); err != nil {
		return fmt.Errorf("%s and %s disagree: %w", t.reference.name(), c.name(), err)
	}
	return nil
}

// measure warms c up, which also tells how many requests to prepare, and then times it. A contender that takes
// a whole measurement's time for one answer has had its warm-up in the check.
func (t *trial) measure(ctx context.Context, c contender, warming, timed phase, clients int, latency time.Duration) (timing, error) {
	least := max(clients, 3)
	if latency > slowAnswer {
		least = clients
	}
	count := least
	if latency < t.duration {
		calls, err := t.prepare(ctx, c, warming, clients*(1+int(t.duration/4/latency)))
		if err != nil {
			return timing{}, err
		}
		warm, err := drive(ctx, calls, clients, t.duration/4, 1)
		// Our server is as new as this run: its cache is empty, and its processes of PostgreSQL have mapped no buffer.
		for until := time.Now().Add(t.warmUp); clients > 1 && err == nil && time.Now().Before(until); {
			warm, err = drive(ctx, calls, clients, time.Until(until)+t.duration/4, 1)
		}
		if err != nil {
			return timing{}, err
		}
		count += int(1.2 * warm.perSecond() * t.duration.Seconds())
	}
	calls, err := t.prepare(ctx, c, timed, count)
	if err != nil {
		return timing{}, err
	}
	return drive(ctx, calls, clients, t.duration, least)
}

func (t *trial) prepare(ctx context.Context, c contender, p phase, n int) ([]call, error) {
	calls := make([]call, min(n, maxPrepared))
	for i := range calls {
		q, err := t.queryAt(ctx, p, i)
		if err != nil {
			return nil, err
		}
		if calls[i], err = c.read(q); err != nil {
			return nil, err
		}
	}
	return calls, nil
}

// queryAt returns a phase's query i, which depends only on the seed, the file and the operation.
func (t *trial) queryAt(ctx context.Context, p phase, i int) (query, error) {
	for len(t.queries[p]) <= i {
		index := len(t.queries[p])
		stream := fnv.New64a()
		_, _ = fmt.Fprint(stream, t.name, p, index) // A hash takes every write.
		q := t.query(draw{rand.New(rand.NewPCG(t.seed, stream.Sum64())), t.profile, index})
		if t.continued {
			first := q
			first.Limit = 1
			got, err := ask(ctx, t.contenders[0], first)
			if err != nil || len(got.Items) == 0 {
				return q, errors.Join(fmt.Errorf("%s gave no first page to continue", t.contenders[0].name()), err)
			}
			q.After = got.end()
		}
		t.queries[p] = append(t.queries[p], q)
	}
	return t.queries[p][i], nil
}
