// Command bench measures auditapi beside what a user might choose instead: a plain PostgreSQL table, a
// PostgREST-style server over that table, ClickHouse, VictoriaLogs, and another build of itself. It prints Markdown
// tables of the figures and of the verdict on each target.
//
//	go run ./tools/bench
//	go run ./tools/bench -events events.ndjson -postgres URL -postgrest URL -clickhouse URL -run 'count|first-page'
//
// A ratio means something only if both sides did the same job. So every contender holds the same events and gets
// the same queries, drawn from a sample of those events and different on every request. Before an operation is
// timed, the answers to other such queries must agree in their ids, order and totals; if they do not, its targets
// are void and the exit status is 1. A missed target does not change the exit status.
//
// The clock covers only sending bytes that were encoded beforehand and draining the response, except in walks,
// which decode every event. Each peer gets its best query and batch size, and its table is vacuumed and analyzed,
// or merged, after the load. auditapi's tables get no such help.
//
// With -postgres and -keep, each contender's events are kept, and a later run on the same file skips the load. The
// operations ingest/*/full add to a peer's events, at times that no compared read covers. auditapi's stay as they
// were loaded: what would change them works on a copy of its database.
//
// The peers' tables have no outcome or error_code. They filter on an outcome's statuses instead, and keep an
// error code in their metadata, where it is slower to reach than a column would be.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		log.Fatal(err)
	}
}

// run prints the figures that it has, even if it is interrupted.
func run(ctx context.Context, args []string, out io.Writer) error {
	o, err := parseOptions(args)
	if err != nil {
		return err
	}
	b := &bench{options: o}
	defer b.close()
	if err := b.open(ctx); err != nil {
		return err
	}
	b.measure(ctx)
	_, err = io.WriteString(out, b.report.markdown())
	if o.savePath != "" {
		err = errors.Join(err, b.report.save(o.savePath))
	}
	if n := len(b.report.Failures); n > 0 {
		err = errors.Join(err, fmt.Errorf("failures: %d", n))
	}
	return errors.Join(err, context.Cause(ctx))
}
