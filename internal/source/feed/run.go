package feed

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/auditapi/auditapi/client"
)

const (
	// Tick is the longest that a session should wait for its source before it calls [Feed.Settle] again.
	Tick = 50 * time.Millisecond
	// RetryBudget is for the client. It is shorter than the silence that brokers and databases put up with.
	RetryBudget = 20 * time.Second

	probeTime = 5 * time.Second
	stopTime  = 10 * time.Second
	maxPause  = 15 * time.Second
)

// Options says where events go.
type Options struct {
	Client *client.Client
	Batch  client.WriterOptions // but for Reject and Framed
	// Rejects is the file for events that the key may not store. It is made when the first one comes.
	Rejects string
	Log     *slog.Logger
}

// Totals counts what a run has done. What it replayed counts again.
type Totals struct {
	Stored, Duplicates, SetAside int64 // events
	Rejected, Skipped            int64 // records
}

// A Session reads its source from the recorded position until the feed is stopping. Its context lasts a little
// longer than that, so that it can record how far it came.
type Session func(context.Context, *Feed) error

type passing struct{ error }

func (p passing) Unwrap() error { return p.error }

// Passing marks a fault of the source that another session may not meet.
func Passing(err error) error {
	if err == nil {
		return nil
	}
	return passing{err}
}

// Run runs one session after another, until stop ends or there is a fault that only an operator can mend.
func Run(stop context.Context, o Options, session Session) (totals Totals, err error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(stop))
	defer cancel()
	defer context.AfterFunc(stop, func() { time.AfterFunc(stopTime, cancel) })()
	for pause := Tick; ; pause = min(2*pause, maxPause) {
		began := time.Now()
		if err = probe(stop, o.Client); err == nil {
			err = runOnce(ctx, &Feed{Log: o.Log, stop: stop.Done(), rejects: o.Rejects, totals: &totals}, o, session)
		}
		if stop.Err() != nil && (mayPass(err) || errors.Is(err, context.Canceled)) {
			return totals, nil // What is not on record as stored is read again.
		} else if !mayPass(err) {
			return totals, err
		}
		if time.Since(began) > time.Minute {
			pause = Tick
		}
		o.Log.WarnContext(ctx, "starting again from the recorded position", "in", pause, "error", err)
		select {
		case <-stop.Done():
		case <-time.After(pause):
		}
	}
}

// probe finds a wrong key or address before there is anything to store.
func probe(ctx context.Context, c *client.Client) error {
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	err := c.CanAppend(ctx)
	if errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, client.ErrUnavailable) {
		return fmt.Errorf("%w at %s: it does not answer", client.ErrUnavailable, c.URL())
	}
	return err
}

func runOnce(ctx context.Context, f *Feed, o Options, session Session) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	o.Batch.Reject, o.Batch.Framed = f.queueRefusal, true
	o.Batch.Acknowledged = func(a client.Appended) {
		if len(a.NotCompared) > 0 {
			f.Log.Warn("the log already has these ids, and did not compare their restricted values", "ids", a.NotCompared)
		}
	}
	if f.writer, err = o.Client.NewWriter(ctx, o.Batch); err != nil {
		return err
	}
	err = session(ctx, f)
	cancel()
	sent, _ := f.writer.Close() // A session that cares has flushed.
	f.totals.Stored += sent.Accepted
	f.totals.Duplicates += sent.Duplicates
	return err
}

func mayPass(err error) bool {
	_, marked := errors.AsType[passing](err)
	refusal, refused := errors.AsType[*client.Error](err)
	return marked || errors.Is(err, client.ErrUnavailable) || refused && refusal.Status >= http.StatusInternalServerError
}
