package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/auditapi/auditapi/internal/event"
)

// WriterOptions configures a [Writer]. A zero field takes its default.
type WriterOptions struct {
	// BatchEvents and BatchBytes bound a request. The defaults are 5,000 and 4 MiB.
	BatchEvents, BatchBytes int
	// InFlight is how many requests may be open at once, while the next is
	// being filled. With the default, 1, events get their seq in the order of Write.
	InFlight int
	// Linger is how long an event may wait for its batch to fill. The default is a second.
	Linger time.Duration
	// Framed is the caller's word that every event is one object whose quotes and
	// brackets are closed, so that none can run into the next. The Writer then
	// reads only the id, and leaves the rest of the syntax to the server.
	Framed bool
	// Reject, if not nil, is given each event that cannot be stored, and the
	// Writer goes on with the rest unless it returns an error. Calls come one at
	// a time, from any goroutine, and must not keep eventJSON or use the Writer.
	Reject func(eventJSON []byte, cause *RecordError) error
	// Acknowledged, if not nil, is given the answer to each request that stored
	// its events, before they count as settled. Up to InFlight calls come at once.
	Acknowledged func(Appended)
}

// Totals counts the events of a [Writer] whose fate is known.
type Totals struct {
	Accepted   int64 `json:"accepted"`
	Duplicates int64 `json:"duplicates"`
	Rejected   int64 `json:"rejected"`
}

// Writer sends a stream of events in batches. It holds at most InFlight+1
// batches, and Write waits when they are full. It is safe for concurrent use.
//
// An event is durable once a later Flush or Close returns no error, or Settled
// counts it; only then may a source record its position. The first failure stops
// the Writer: no further batch is begun, and every later call returns that error.
type Writer struct {
	options WriterOptions
	// post sends a batch under the context that NewWriter was given.
	post func(*batch) (Appended, error)

	filling sync.Mutex // guards the fields below, and is held while waiting for room
	next    *originBatch
	linger  *time.Timer
	flights errgroup.Group
	closed  bool

	rejecting sync.Mutex // serialises options.Reject

	mu      sync.Mutex // guards the fields below, and is never held while waiting
	totals  Totals
	err     error
	written int64   // how many events Write has taken
	open    []int64 // for each batch that is not yet stored, how many events came before it
}

// NewWriter returns a Writer whose requests run under ctx. The caller must Close it.
func (c *Client) NewWriter(ctx context.Context, options WriterOptions) (*Writer, error) {
	options.BatchEvents = cmp.Or(options.BatchEvents, 5000)
	options.BatchBytes = cmp.Or(options.BatchBytes, 4<<20)
	options.InFlight = cmp.Or(options.InFlight, 1)
	options.Linger = cmp.Or(options.Linger, time.Second)
	switch {
	case options.BatchEvents < 0 || options.BatchEvents > event.MaxBatchEvents:
		return nil, invalid("a batch holds from 1 to %d events, not %d", event.MaxBatchEvents, options.BatchEvents)
	case options.BatchBytes < 0 || options.BatchBytes > event.MaxBatchBytes:
		return nil, invalid("a batch holds from 1 to %d bytes, not %d", event.MaxBatchBytes, options.BatchBytes)
	case options.InFlight < 0 || options.Linger < 0:
		return nil, invalid("InFlight and Linger cannot be negative")
	}
	w := &Writer{options: options, next: new(originBatch), post: func(b *batch) (Appended, error) {
		ack, err := c.send(ctx, b)
		if err == nil && len(b.ids) > 0 && options.Acknowledged != nil {
			options.Acknowledged(ack)
		}
		return ack, err
	}}
	w.flights.SetLimit(options.InFlight)
	return w, nil
}

// Write copies one event into the next batch. eventJSON is an object with an
// id, which is what makes it safe to resend. An error may concern an earlier
// event: a [RecordError] names the origin of the one at fault.
func (w *Writer) Write(eventJSON []byte, origin Origin) error {
	eventJSON = bytes.TrimSpace(eventJSON)
	id, fault := w.identify(eventJSON)
	w.filling.Lock()
	defer w.filling.Unlock()
	if err := w.failure(); err != nil {
		return err
	}
	if w.closed {
		return errors.New("the Writer is closed")
	}
	if fault != nil {
		if err := w.reject(eventJSON, &RecordError{origin, fault}); err != nil {
			// What came before the bad event is still stored.
			w.fail(cmp.Or(w.flush(), err))
			return w.failure()
		}
		return w.took(nil)
	}
	if !w.next.fits(len(eventJSON), w.options.BatchEvents, w.options.BatchBytes) {
		w.dispatch()
	}
	if len(w.next.ids) == 0 {
		w.linger = time.AfterFunc(w.options.Linger, w.dispatchIfWaiting(w.next))
	}
	w.next.add(id, eventJSON, origin)
	return w.took(w.next)
}

// Settled returns, without waiting, how many events in the order of Write are
// all durable or rejected. Unlike Flush, it leaves batches to fill and overlap.
// The count is right even beside an error.
func (w *Writer) Settled() (int64, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.open) > 0 {
		return w.open[0], w.err
	}
	return w.written, w.err
}

// took counts an event that has gone into b or, if b is nil, been rejected.
func (w *Writer) took(b *originBatch) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if b != nil && len(b.ids) == 1 {
		w.open = append(w.open, w.written)
	}
	w.written++
	return w.err
}

// Flush returns once every event written so far is durable or rejected.
func (w *Writer) Flush() error {
	w.filling.Lock()
	defer w.filling.Unlock()
	return w.flush()
}

// Close flushes and ends the Writer. The totals are right even beside an error.
func (w *Writer) Close() (Totals, error) {
	w.filling.Lock()
	defer w.filling.Unlock()
	w.closed = true
	err := w.flush()
	return w.Totals(), err
}

// Totals returns the counts so far, without waiting.
func (w *Writer) Totals() Totals {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.totals
}

func (w *Writer) flush() error {
	w.dispatch()
	w.fail(w.flights.Wait())
	return w.failure()
}

// dispatch waits for room, and sends the next batch in the background.
func (w *Writer) dispatch() {
	b := w.next
	if len(b.ids) == 0 {
		return
	}
	w.linger.Stop()
	w.mu.Lock()
	before := w.open[len(w.open)-1]
	w.mu.Unlock()
	w.flights.Go(func() error {
		err := w.failure()
		if err == nil {
			err = w.deliver(b)
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.err = cmp.Or(w.err, err); err == nil {
			w.open = slices.DeleteFunc(w.open, func(n int64) bool { return n == before })
		}
		return nil
	})
	// The transport may still be reading a body after its answer, so none is reused.
	w.next = &originBatch{batch: batch{body: make([]byte, 0, min(len(b.body)+len(b.body)/8, w.options.BatchBytes))}}
}

func (w *Writer) dispatchIfWaiting(b *originBatch) func() {
	return func() {
		w.filling.Lock()
		defer w.filling.Unlock()
		if w.next == b {
			w.dispatch()
		}
	}
}

func (w *Writer) fail(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.err = cmp.Or(w.err, err)
}

func (w *Writer) failure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

func (w *Writer) count(more Totals) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.totals.Accepted += more.Accepted
	w.totals.Duplicates += more.Duplicates
	w.totals.Rejected += more.Rejected
}
