package tripwire

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"os"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/tools/lint/completeness/testdata/lib"
)

func statement() {
	read.Each(ctx, visit) // want `the error of CompletenessRead.Each is discarded, so a partial read can pass for a whole one: check it`
}

func blank() {
	all, _ := read.All(ctx) // want `CompletenessRead.All is discarded`
	show(all)
}

func blankInDeclaration() {
	var n, _ = c.Events(client.Scope{}).Count(ctx) // want `Count is discarded`
	show(n)
}

func inGo() {
	go read.EachParallel(ctx, 4, visit) // want `lost in a go statement`
}

func inDefer() {
	defer read.Batches(ctx, client.Position{}, nil) // want `lost in a defer statement`
}

func literalInGo() {
	go func() error { // want `a function value \(from CompletenessRead.Each\) is lost in a go statement`
		_, err := read.Each(ctx, visit)
		return err
	}()
}

func deferredIntoLocal() error {
	err := publish()
	defer func() {
		_, err = read.Each(ctx, visit) // want `has not been checked`
	}()
	return err
}

func helper() {
	_ = sweep() // want `the error of tripwire.sweep \(from CompletenessRead.Each\) is discarded`
}

func helperThatTranslates() {
	n, _ := total() // want `tripwire.total \(from CompletenessRead.Count\) is discarded`
	show(n)
}

func genericHelperElsewhere() {
	items, _ := lib.Load(ctx, read) // want `lib.Load \(from CompletenessRead.All\) is discarded`
	show(items)
}

func methodOfIndirectImport() {
	lib.Archive().Size(ctx) // want `Archive.Size \(from CompletenessRead.Count\) is discarded`
}

func throughRetryHelper() {
	lib.Retry(3, sweep) // want `lib.Retry \(from CompletenessRead.Each\) is discarded`
}

func methodValue() {
	each := read.Each
	each(ctx, visit) // want `each \(from CompletenessRead.Each\) is discarded`
}

func closure() {
	run := func() error { return sweep() }
	run() // want `run \(from CompletenessRead.Each\) is discarded`
}

func (j *job) embedded() {
	j.Count(ctx) // want `Count is discarded`
}

func (j *job) functionField() {
	j.refresh() // want `refresh \(from CompletenessRead.Each\) is discarded`
}

func throughInterface(events counter) {
	n, _ := events.Count(ctx) // want `counter.Count \(from CompletenessRead.Count\) is discarded`
	show(n)
}

func returnsComplete(s source) {
	all, _ := s.Everything() // want `the error of source.Everything is discarded`
	show(all)
}

func overwritten(f *os.File) error {
	_, err := read.Each(ctx, visit) // want `is overwritten on line \d+ before it is checked`
	err = f.Close()
	return err
}

func overwrittenByNextRound() (err error) {
	for _, scope := range scopes {
		_, err = c.Events(scope).Each(ctx, visit) // want `is overwritten`
	}
	return err
}

func loggedAndOverwritten(tx transaction) error {
	_, err := read.Each(ctx, visit) // want `is overwritten on line`
	if err != nil {
		log.Print(err)
	}
	err = tx.Commit()
	return err
}

func overwrittenInDefer(f *os.File) (err error) {
	defer func() { err = f.Close() }()
	_, err = read.Each(ctx, visit) // want `is overwritten by the deferred function`
	return err
}

func onlyLogged() error {
	if _, err := read.Each(ctx, visit); err != nil { // want `may be non-nil where line \d+ can return nil`
		slog.Error("sweep", "err", err)
	}
	return nil
}

func loggedByHelper() {
	n, err := read.Count(ctx) // want `may be non-nil where line \d+ uses the result`
	lib.Warn(err)
	show(n)
}

func wrappedThenLogged() error {
	if err := sweep(); err != nil { // want `can return nil`
		err = fmt.Errorf("sweep: %w", err)
		log.Print(err)
	}
	return publish()
}

func oneErrorExcused() error {
	all, err := read.All(ctx) // want `uses the result`
	if err != nil && !errors.Is(err, client.ErrIncomplete) {
		return err
	}
	return publish(all)
}

func oneErrorMadeNil() error {
	switch _, err := read.Each(ctx, visit); { // want `can return nil`
	case errors.Is(err, client.ErrGone):
		return nil
	default:
		return err
	}
}

func cleared() error {
	err := sweep() // want `can return nil`
	if errors.Is(err, client.ErrPurged) {
		err = nil
	}
	return err
}

func usedBeforeCheck() error {
	n, err := read.Count(ctx) // want `uses the result`
	show(n)
	return err
}

func itemsBesideError() ([]client.Event, error) {
	all, err := read.All(ctx) // want `uses the result`
	return all.Items(), err
}

func helperResultUsed() error {
	items, err := lib.Load(ctx, read) // want `uses the result`
	for _, e := range items {
		show(e)
	}
	return err
}

func wrongVariable() error {
	err := publish()
	n, countErr := read.Count(ctx) // want `uses the result`
	if err != nil {
		return countErr
	}
	return publish(n)
}

func shadowed() (err error) {
	if _, err := read.Each(ctx, visit); err != nil { // want `can return nil`
		log.Print(err)
	}
	return
}

func emptyOnFailure() []client.Event {
	all, err := read.All(ctx) // want `returns an empty result`
	if err != nil {
		log.Print(err)
		return nil
	}
	return all.Items()
}

func resultWithoutError() (int64, error) {
	n, err := read.Count(ctx) // want `returns the result without it`
	log.Print(err)
	return n, nil
}

func rollbackInsteadOfError(tx transaction) error {
	if err := sweep(); err != nil { // want `can return nil`
		return tx.Rollback(ctx)
	}
	return tx.Commit()
}

func skipsAScope() error {
	for _, scope := range scopes {
		all, err := c.Events(scope).All(ctx) // want `can return nil`
		if err != nil {
			log.Print(err)
			continue
		}
		show(all)
	}
	return nil
}

func collectedThenLogged() error {
	errs := map[int]error{}
	for i, scope := range scopes {
		_, errs[i] = c.Events(scope).Each(ctx, visit) // want `can return nil`
	}
	for i, err := range errs {
		log.Print(i, err)
	}
	return nil
}

func dropsFromQueue(left []client.Scope) error {
	for len(left) > 0 {
		scope := left[0]
		left = left[1:]
		if _, err := c.Events(scope).Each(ctx, visit); err != nil { // want `can return nil`
			log.Print(err)
		}
	}
	return nil
}

func oneErrorIsSuccess() error {
	err := sweep() // want `can return nil`
	if err == nil || errors.Is(err, client.ErrIncomplete) {
		return publish()
	}
	return err
}

func retriesRunOut() error {
	var all whole
	var err error
	for range 3 {
		if all, err = read.All(ctx); err == nil { // want `uses the result`
			break
		}
	}
	return publish(all)
}

func collectedAnyway() {
	var rows []client.Event
	_, err := read.Each(ctx, func(e client.Event) error { // want `uses what was read`
		rows = append(rows, e)
		return nil
	})
	if err != nil {
		log.Print(err)
	}
	show(rows)
}

func handlerGoesOn(w http.ResponseWriter) {
	n, err := read.Count(ctx) // want `uses the result`
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
	fmt.Fprint(w, n)
}

func (j *job) storesResultOnly() {
	n, err := read.Count(ctx) // want `uses what was read`
	if err != nil {
		log.Print(err)
	}
	j.n = n
}

func fieldOfLocal() error {
	var j job
	j.n, j.err = read.Count(ctx) // want `uses the result`
	return publish(j.n)
}

func groupTaskSwallows() error {
	var g errgroup.Group
	g.Go(func() error {
		if err := sweep(); err != nil { // want `can return nil`
			log.Print(err)
		}
		return nil
	})
	return g.Wait()
}

func groupErrorDiscarded() {
	g, _ := errgroup.WithContext(ctx)
	g.Go(sweep)
	_ = g.Wait() // want `Group.Wait \(from CompletenessRead.Each\) is discarded`
}

func groupNeverAwaited() {
	g := new(errgroup.Group)
	g.Go(sweep) // want `lost in a group that nothing waits for`
}

func loggedInDefer() error {
	defer func() {
		if err := sweep(); err != nil { // want `is lost in the function on line \d+, and the one around it goes on as after a success`
			log.Print(err)
		}
	}()
	return publish()
}

func loggedByDeferred() error {
	err := sweep() // want `can return nil`
	defer func() { log.Print(err) }()
	return nil
}

func loggedInAwaitedGoroutine() error {
	var wg sync.WaitGroup
	wg.Go(func() { lib.Warn(sweep()) }) // want `is lost in the function`
	wg.Wait()
	return nil
}

func orZero[T any](v T, _ error) T { return v }

func droppedByHelper() {
	show(orZero(read.Count(ctx))) // want `uses the result`
}

func waitGroup(wg *sync.WaitGroup) {
	wg.Go(func() {
		sweep() // want `is discarded`
	})
}

// What stands in for the error may be nil.

func contextMayLive() error {
	if err := sweep(); err != nil { // want `can return nil`
		return ctx.Err()
	}
	return nil
}

func loggedThenCause() error {
	lib.Warn(sweep()) // want `can return nil`
	return context.Cause(ctx)
}

func selectDefault() error {
	if err := sweep(); err != nil { // want `can return nil`
		select {
		case <-ctx.Done():
			return err
		default:
			return ctx.Err()
		}
	}
	return nil
}

func removalInsteadOfError(path string) error {
	if err := sweep(); err != nil { // want `can return nil`
		return os.Remove(path)
	}
	return nil
}

func publishesNothingInstead() error {
	items, err := lib.Load(ctx, read) // want `can return nil`
	if err != nil {
		return publish()
	}
	return publish(items)
}

func wrapsTheWrongError() error {
	err := publish()
	if err != nil {
		return err
	}
	if sweepErr := sweep(); sweepErr != nil { // want `can return nil`
		return lib.Wrap(err, "sweep")
	}
	return nil
}

func excusedByHelper() error {
	return lib.UnlessGone(sweep()) // want `can return nil`
}

func callerOfExcused() {
	excusedByHelper() // want `is discarded`
}

func clearedInDefer() (err error) {
	defer func() {
		log.Print(err)
		err = nil
	}()
	return sweep() // want `is overwritten by the deferred function`
}

// Loggers of other shapes.

func loggedThroughInterface(logger interface{ Error(error, string, ...any) }) error {
	if err := sweep(); err != nil { // want `can return nil`
		logger.Error(err, "sweep")
	}
	return nil
}

type entry struct{ err error }

func newEntry() *entry                { return new(entry) }
func (e *entry) Err(err error) *entry { e.err = err; return e }
func (e *entry) Send()                { log.Print(e.err) }

func loggedByChain() error {
	if err := sweep(); err != nil { // want `can return nil`
		newEntry().Err(err).Send()
	}
	return nil
}

// Success is claimed in some other way than by nil.

func exitsWithZero() {
	if err := sweep(); err != nil { // want `exits with 0, .*: exit with another code`
		log.Print(err)
		os.Exit(0)
	}
}

func handlerOnlyLogs(w http.ResponseWriter, _ *http.Request) {
	n, err := read.Count(ctx) // want `which the client takes for a success, .*: answer with http.Error`
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Fprint(w, n)
}

func handlerSaysOK(w http.ResponseWriter, _ *http.Request) {
	if err := sweep(); err != nil { // want `which the client takes for a success`
		w.WriteHeader(http.StatusNoContent)
	}
}

func handlerStreams(w http.ResponseWriter, _ *http.Request) {
	_, err := read.Each(ctx, func(e client.Event) error { return json.NewEncoder(w).Encode(e) }) // want `which the client takes for a success`
	lib.Warn(err)
}

func producer(out chan<- client.Event) {
	defer close(out)
	_, err := read.Each(ctx, func(e client.Event) error { out <- e; return nil }) // want `ends the stream as after a success`
	lib.Warn(err)
}

func pipe(w *io.PipeWriter) {
	_, err := read.Each(ctx, func(e client.Event) error { return json.NewEncoder(w).Encode(e) }) // want `ends the stream as after a success`
	lib.Warn(err)
	w.Close()
}

func flushedAnyway(w *csv.Writer) {
	_, err := read.Each(ctx, func(e client.Event) error { return w.Write([]string{e.Outcome}) }) // want `uses what was read`
	lib.Warn(err)
	w.Flush()
}

// The error is lost on its way back from a goroutine.

func receivedAndDropped() error {
	errs := make(chan error)
	go func() { errs <- sweep() }()
	<-errs // want `the error of <-errs \(from CompletenessRead.Each\) is discarded`
	return nil
}

func selectedAndLogged() error {
	errs := make(chan error, 1)
	go func() { errs <- sweep() }()
	select {
	case err := <-errs: // want `can return nil`
		log.Print(err)
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

func rangedAndLogged() error {
	errs := make(chan error)
	go func() {
		defer close(errs)
		if err := sweep(); err != nil {
			errs <- err
		}
	}()
	for err := range errs { // want `can return nil`
		log.Print(err)
	}
	return nil
}

func awaitedByChannel() error {
	done := make(chan struct{})
	go func() {
		defer close(done)
		lib.Warn(sweep()) // want `is lost in the function`
	}()
	<-done
	return nil
}

func awaitedThenUsed() {
	var wg sync.WaitGroup
	var sum int64
	wg.Go(func() {
		n, err := read.Count(ctx) // want `is lost in the function`
		if err != nil {
			log.Print(err)
			return
		}
		sum += n
	})
	wg.Wait()
	show(sum)
}

func taskResultUsedFirst() error {
	var g errgroup.Group
	var n int64
	g.Go(func() (err error) {
		n, err = read.Count(ctx)
		return err
	})
	err := g.Wait() // want `uses the result`
	show(n)
	return err
}

func wrappedFunction() {
	once := sync.OnceValues(total)
	n, _ := once() // want `once \(from CompletenessRead.Count\) is discarded`
	show(n)
}

func interfaceElsewhere(s lib.Sweeper) {
	s.Sweep(ctx) // want `Sweeper.Sweep \(from CompletenessRead.Count\) is discarded`
}
