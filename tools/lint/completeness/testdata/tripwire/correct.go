package tripwire

import (
	"context"
	"database/sql"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"log"
	"log/slog"
	"net/http"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/tools/lint/completeness/testdata/lib"
)

// The error is returned.

func returned() (whole, error) { return read.All(ctx) }

func wrapped() error {
	all, err := read.All(ctx)
	if err != nil {
		return fmt.Errorf("report: %w", err)
	}
	return publish(all)
}

func successFirst() error {
	n, err := read.Count(ctx)
	if nil == err {
		return publish(n)
	}
	return err
}

func classified() error {
	all, err := read.All(ctx)
	var refusal *client.Error
	switch {
	case errors.Is(err, client.ErrGone):
		return errDown
	case errors.As(err, &refusal):
		return refusal
	case err != nil:
		log.Print(err)
		return newError("internal")
	}
	return publish(all)
}

func asType() error {
	n, err := read.Count(ctx)
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		return refusal
	} else if err != nil {
		return err
	}
	return publish(n)
}

func refusedForEitherReason() error {
	n, err := read.Count(ctx)
	if transient(err) {
		return newError("try again")
	}
	if err != nil || n == 0 {
		return newError("nothing to report")
	}
	return publish(n)
}

func logsResultOfFailure() error {
	n, err := read.Count(ctx)
	if err != nil {
		log.Printf("the count stood at %d", n)
	}
	return err
}

func resultOrNil() error {
	items, err := lib.Load(ctx, read)
	if items != nil {
		return publish(items)
	}
	return err
}

func (j *job) cleansUp() (err error) {
	if j.all, err = read.All(ctx); err != nil {
		show(j)
	}
	return err
}

func switchOnValue() error {
	n, err := read.Count(ctx)
	switch err {
	case nil:
		return publish(n)
	case context.Canceled:
		return context.Cause(ctx)
	}
	return &client.Error{}
}

func switchOnType() error {
	n, err := read.Count(ctx)
	switch e := err.(type) {
	case nil:
	case *client.Error:
		return e
	default:
		return err
	}
	return publish(n)
}

func translated() error {
	err := sweep()
	if err != nil {
		log.Print(err)
		err = newError("internal")
	}
	return err
}

func namedResults() (n int64, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("count: %w", err)
		}
	}()
	if n, err = read.Count(ctx); err != nil {
		return
	}
	err = publish(n)
	return
}

func closedAfter(f *os.File) (err error) {
	defer func() { err = errors.Join(err, f.Close()) }()
	_, err = read.Each(ctx, visit)
	if closeErr := f.Sync(); err == nil {
		err = closeErr
	}
	return err
}

func otherErrorFirst(f *os.File) error {
	_, err := read.Each(ctx, visit)
	if err := f.Close(); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func committedInDefer(tx transaction) (err error) {
	defer func() {
		if err != nil {
			_ = tx.Rollback(ctx)
			return
		}
		err = tx.Commit()
	}()
	return sweep()
}

func readInDefer() (err error) {
	defer func() {
		_, readErr := read.Each(ctx, visit)
		err = errors.Join(err, readErr)
	}()
	return publish()
}

func chained() error {
	n, err := read.Count(ctx)
	if err == nil {
		err = publish(n)
	}
	return err
}

func shortCircuit() error {
	all, err := read.All(ctx)
	if err != nil || len(all.Items()) == 0 {
		return err
	}
	return publish(all)
}

func flag() error {
	n, err := read.Count(ctx)
	ok := err == nil
	slog.Info("counted", "ok", ok, "n", strconv.FormatInt(n, 10), "err", err)
	if !ok {
		return errDown
	}
	return publish(n)
}

func sameConditionTwice(strict bool) error {
	var n int64
	var err error
	if strict {
		n, err = read.Count(ctx)
	}
	if strict && err != nil {
		return err
	}
	return publish(n)
}

func commaOK() (int64, bool) {
	n, err := read.Count(ctx)
	return n, err == nil
}

func exitCode() int {
	if err := sweep(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func progress() (int, error) {
	done := 0
	_, err := read.Each(ctx, func(client.Event) error { done++; return nil })
	show(done)
	if err != nil {
		return done, fmt.Errorf("after %d events: %w", done, err)
	}
	return done, nil
}

func progressOfHelper() error {
	done, err := progress()
	log.Printf("%d done", done)
	return err
}

func inRangeOverFunc(scopes iter.Seq[client.Scope]) error {
	for scope := range scopes {
		if _, err := c.Events(scope).Each(ctx, visit); err != nil {
			return err
		}
	}
	return nil
}

// The program or the request ends.

func fatal() {
	all, err := read.All(ctx)
	if err != nil {
		log.Fatal(err)
	}
	show(all)
}

func panics() int64 {
	n, err := read.Count(ctx)
	if err != nil {
		panic(err)
	}
	return n
}

func must() {
	show(lib.Must(read.All(ctx)).Items())
	n, err := read.Count(ctx)
	lib.Check(err)
	show(n)
}

func localCheck() {
	check := func(err error) {
		if err != nil {
			os.Exit(1)
		}
	}
	n, err := read.Count(ctx)
	check(err)
	show(n)
}

func cobraCheck() {
	all, err := read.All(ctx)
	cobra.CheckErr(err)
	show(all.Items())
}

func fatalOnLastTry() {
	var n int64
	for left := 3; left > 0; left-- {
		var err error
		if n, err = read.Count(ctx); err == nil {
			break
		} else if left == 1 {
			log.Fatal(err)
		}
	}
	show(n)
}

func fatalThroughInterface(logger interface{ Fatalf(string, ...any) }) {
	n, err := read.Count(ctx)
	if err != nil {
		logger.Fatalf("count: %v", err)
	}
	show(n)
}

func testHelper(t testing.TB) []client.Event {
	all, err := read.All(ctx)
	if err != nil {
		t.Fatal(err)
	}
	return all.Items()
}

func handler(w http.ResponseWriter) {
	n, err := read.Count(ctx)
	if err != nil {
		log.Print(err)
		http.Error(w, "try again", http.StatusBadGateway)
		return
	}
	fmt.Fprint(w, n)
}

func answered(w http.ResponseWriter, err error) bool {
	if err == nil {
		return false
	}
	w.WriteHeader(http.StatusBadGateway)
	return true
}

func handlerWithHelper(w http.ResponseWriter) error {
	n, err := read.Count(ctx)
	if answered(w, err) {
		return nil
	}
	return publish(n)
}

func backgroundSweep() error {
	go func() {
		if err := sweep(); err != nil {
			slog.Error("sweep", "err", err)
		}
	}()
	return nil
}

func service(tick <-chan time.Time) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		n, err := read.Count(ctx)
		if err != nil {
			log.Print(err)
			continue
		}
		show(n)
	}
}

// The read is tried again.

func retryThenCheck() error {
	var all whole
	var err error
	for try := 0; try < 3; try++ {
		if all, err = read.All(ctx); err == nil || !transient(err) {
			break
		}
		time.Sleep(time.Second)
	}
	if err != nil {
		return err
	}
	return publish(all)
}

func retryThenGiveUp() (int64, error) {
	var last error
	for range 3 {
		n, err := read.Count(ctx)
		if err == nil {
			return n, nil
		}
		last = err
	}
	return 0, last
}

func retryForever() error {
	for {
		err := sweep()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

func retryKnowsLastTry() error {
	var n int64
	for try := 1; try <= 3; try++ {
		var err error
		if n, err = read.Count(ctx); err == nil {
			break
		}
		if try == 3 {
			return err
		}
	}
	return publish(n)
}

func retryWithFlag() error {
	done := false
	for try := 0; try < 3 && !done; try++ {
		done = sweep() == nil
	}
	if !done {
		return errDown
	}
	return nil
}

func retryEachScope() error {
	for _, scope := range scopes {
		var err error
		for range 3 {
			if _, err = c.Events(scope).Each(ctx, visit); err == nil {
				break
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func retryWithoutAdvancing(left []client.Scope) error {
	for len(left) > 0 {
		_, err := c.Events(left[0]).Each(ctx, visit)
		if errors.Is(err, client.ErrUnavailable) {
			continue
		} else if err != nil {
			return err
		}
		left = left[1:]
	}
	return nil
}

func retryByGoto() error {
again:
	n, err := read.Count(ctx)
	if errors.Is(err, client.ErrGone) {
		goto again
	} else if err != nil {
		return err
	}
	return publish(n)
}

func retryByHelper() error {
	var all whole
	err := lib.Retry(3, func() (err error) {
		all, err = read.All(ctx)
		return err
	})
	if err != nil {
		return err
	}
	return publish(all)
}

func secondRead() error {
	all, err := read.All(ctx)
	if errors.Is(err, client.ErrPurged) {
		all, err = c.Events(client.Scope{RetainedOnly: true}).All(ctx)
	}
	if err != nil {
		return err
	}
	return publish(all)
}

func resume() error {
	var saved client.Position
	var rows []client.Event
	for {
		_, err := read.Batches(ctx, saved, func(items []client.Event, next client.Position) error {
			rows, saved = append(rows, items...), next
			return nil
		})
		if err == nil {
			return publish(rows)
		}
		show(saved, len(rows))
		if !transient(err) {
			return err
		}
	}
}

// The error is kept for later, or for someone else.

func joined() error {
	var errs []error
	for _, scope := range scopes {
		n, err := c.Events(scope).Count(ctx)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		show(n)
	}
	if len(errs) > 0 {
		return errors.Join(errs...)
	}
	return nil
}

func firstOfCollected() error {
	var errs []error
	for _, scope := range scopes {
		_, err := c.Events(scope).Each(ctx, visit)
		errs = append(errs, err)
	}
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func firstKept() error {
	var first error
	for _, scope := range scopes {
		if _, err := c.Events(scope).Each(ctx, visit); err != nil && first == nil {
			first = err
		}
	}
	return first
}

func failuresCounted() error {
	failures := 0
	for _, scope := range scopes {
		if _, err := c.Events(scope).Each(ctx, visit); err != nil {
			log.Print(err)
			failures++
		}
	}
	if failures > 0 {
		return fmt.Errorf("%d scopes failed", failures)
	}
	return nil
}

func (j *job) intoFields() { j.all, j.err = read.All(ctx) }

func (j *job) checkedInField() error {
	if j.n, j.err = read.Count(ctx); j.err != nil {
		return j.err
	}
	return publish(j.n)
}

func (j *job) recorded() error {
	if err := sweep(); err != nil {
		j.fail(err)
	}
	if err := sweep(); err != nil {
		j.onError(err)
	}
	if sweep() != nil {
		j.failed = true
	}
	return nil
}

func recordedInDatabase(db *sql.DB) error {
	if err := sweep(); err != nil {
		if _, err := db.Exec("UPDATE jobs SET error = $1", err.Error()); err != nil {
			return err
		}
	}
	return nil
}

func inStruct() job {
	n, err := read.Count(ctx)
	return job{n: n, err: err}
}

func overChannel(jobs chan<- job, errs chan<- error) {
	go func() { errs <- sweep() }()
	go func() {
		all, err := read.All(ctx)
		jobs <- job{all: all, err: err}
	}()
	go func() {
		var err error
		defer func() { errs <- err }()
		_, err = read.Each(ctx, visit)
	}()
}

func throughPipe(w *io.PipeWriter, cancel context.CancelCauseFunc) {
	go func() { w.CloseWithError(sweep()) }()
	go func() { cancel(sweep()) }()
}

func iterator(yield func(client.Event, error) bool) {
	if _, err := read.Each(ctx, visit); err != nil {
		yield(client.Event{}, err)
	}
}

func group() error {
	g, ctx := errgroup.WithContext(ctx)
	defer g.Wait()
	counts := make([]int64, len(scopes))
	for i, scope := range scopes {
		g.Go(func() (err error) {
			counts[i], err = c.Events(scope).Count(ctx)
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	return publish(counts)
}

func groupOfCaller(g *errgroup.Group) { g.Go(sweep) }

func waitGroupKeepsErrors() error {
	var wg sync.WaitGroup
	var n int64
	var countErr error
	errs := make([]error, len(scopes))
	wg.Go(func() { n, countErr = read.Count(ctx) })
	for i, scope := range scopes {
		wg.Go(func() { _, errs[i] = c.Events(scope).Each(ctx, visit) })
	}
	wg.Wait()
	if err := errors.Join(append(errs, countErr)...); err != nil {
		return err
	}
	return publish(n)
}

func waitGroupKeepsFirstError() (first error) {
	var wg sync.WaitGroup
	var mu sync.Mutex
	for _, scope := range scopes {
		wg.Go(func() {
			_, err := c.Events(scope).Each(ctx, visit)
			mu.Lock()
			defer mu.Unlock()
			if err != nil && first == nil {
				first = err
			}
		})
	}
	wg.Wait()
	return first
}

func failureFlagged() error {
	var wg sync.WaitGroup
	var failed atomic.Bool
	wg.Go(func() {
		if sweep() != nil {
			failed.Store(true)
		}
	})
	wg.Wait()
	if failed.Load() {
		return errDown
	}
	return nil
}

func selectedOrDrained() error {
	errs := make(chan error)
	go func() { errs <- sweep() }()
	select {
	case err := <-errs:
		if err != nil {
			return err
		}
	case <-ctx.Done():
		<-errs
		return ctx.Err()
	}
	return nil
}

func rangedAndJoined() (all error) {
	errs := make(chan error)
	go func() {
		defer close(errs)
		errs <- sweep()
	}()
	for err := range errs {
		all = errors.Join(all, err)
	}
	return all
}

func sentOnlyOnFailure() error {
	errs := make(chan error)
	go func() {
		defer close(errs)
		if err := sweep(); err != nil {
			errs <- err
		}
	}()
	if err, ok := <-errs; ok {
		return err
	}
	return nil
}

func pipeline() error {
	events, errs := make(chan client.Event), make(chan error, 1)
	go func() {
		defer close(events)
		_, err := read.Each(ctx, func(e client.Event) error { events <- e; return nil })
		errs <- err
	}()
	for e := range events {
		show(e)
	}
	return <-errs
}

// Another error stands in for it.

func contextEnded() error {
	err := sweep()
	if errors.Is(err, context.Canceled) {
		return ctx.Err()
	} else if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func retryUntilContextEnds(pause func(context.Context) bool) error {
	for sweep() != nil {
		if !pause(ctx) {
			return ctx.Err()
		}
	}
	return nil
}

func statusError() error {
	if err := sweep(); err != nil {
		return lib.Status(13, "internal")
	}
	return lib.Wrap(sweep(), "again")
}

type reply struct{}

func (reply) Send(int, any) error { return nil }

func frameworkHandler(r reply) error {
	n, err := read.Count(ctx)
	if err != nil {
		return r.Send(http.StatusBadGateway, "try again")
	}
	return r.Send(http.StatusOK, n)
}

func clientHasLeft(w http.ResponseWriter, r *http.Request) {
	if err := sweep(); err != nil && r.Context().Err() == nil {
		panic(http.ErrAbortHandler)
	}
}

// What the callback wrote is not passed off as whole.

func closedOnSuccessOnly(out chan<- client.Event) {
	if _, err := read.Each(ctx, func(e client.Event) error { out <- e; return nil }); err != nil {
		log.Print(err)
		return
	}
	close(out)
}

func flushedAndReturned(w *csv.Writer) error {
	_, err := read.Each(ctx, func(e client.Event) error { return w.Write([]string{e.Outcome}) })
	w.Flush()
	return errors.Join(err, w.Error())
}

func fileRemoved(f *os.File) {
	if _, err := read.Each(ctx, func(e client.Event) error { return json.NewEncoder(f).Encode(e) }); err != nil {
		os.Remove(f.Name())
	}
	f.Close()
}

// The callback ends the read itself.

func search() (found client.Event, err error) {
	stop := errors.New("found")
	_, err = read.Each(ctx, func(e client.Event) error { found = e; return stop })
	if errors.Is(err, stop) {
		return found, nil
	}
	return client.Event{}, err
}

// These are no tripwires.

type namesake struct{}

func (namesake) All(context.Context) ([]int, error) { return nil, nil }

func sameName() { namesake{}.All(ctx) }

func handlesItself() error {
	lib.Must(read.Count(ctx))
	return publish()
}

func errorIsNotTheReads() { _ = handlesItself() }
