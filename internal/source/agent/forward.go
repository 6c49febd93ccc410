package agent

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/auditapi/auditapi/client"
)

const (
	maxBatchBytes = 2 << 20
	minBatchBytes = 32 << 10
	firstPause    = 100 * time.Millisecond
	maxDetour     = 5 * time.Minute // on a later server, before the earlier ones are tried again
)

// A Forwarder sends a spool's events, in order, to the first of its servers that answers.
type Forwarder struct {
	Spool    *Spool
	Servers  []*client.Client // which should not retry by themselves
	Interval time.Duration    // between reports when there is nothing to send, and at most between tries
	Keep     time.Duration    // how long a confirmed event stays, in case a log loses it
	Log      *slog.Logger

	batchBytes int
	pause      time.Duration
	server     *client.Client // the last to answer
	failure    *string        // the last that was noted
}

// Run forwards until ctx ends. No failure stops it.
func (f *Forwarder) Run(ctx context.Context) {
	f.batchBytes, f.pause = maxBatchBytes, firstPause
	for ctx.Err() == nil {
		err := f.round(ctx)
		if err == nil || ctx.Err() != nil {
			continue
		}
		f.note(ctx, err.Error())
		wait := min(f.pause, f.Interval)
		f.pause = 2 * wait
		if answer, ok := errors.AsType[*client.Error](err); ok {
			wait = max(wait, min(answer.RetryAfter, time.Minute))
		}
		select {
		case <-time.After(wait + rand.N(wait/4+1)):
		case <-ctx.Done():
		}
	}
}

// round works for a while with the first server that answers. It stays for ten times as long as it took to
// pass over the others, so that one which hangs costs little.
func (f *Forwarder) round(ctx context.Context) error {
	var faults []error
	began := time.Now()
	for _, server := range f.Servers {
		until := time.Now().Add(min(10*time.Since(began), maxDetour))
		err := f.visit(ctx, server)
		for err == nil && time.Now().Before(until) {
			err = f.visit(ctx, server)
		}
		if err == nil {
			return nil
		} else if !unanswered(err) {
			return fmt.Errorf("%s: %w", server.URL(), err)
		}
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}

// unanswered reports whether err is a fault of the way to a server. A refusal is an answer, unless it is
// a gateway's word that there was none.
func unanswered(err error) bool {
	if answer, ok := errors.AsType[*client.Error](err); ok {
		return answer.Status == http.StatusBadGateway || answer.Status == http.StatusGatewayTimeout
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || errors.Is(err, client.ErrUnavailable) || errors.Is(err, http.ErrSchemeMismatch)
}

// visit learns where a server's log is, and for one interval sends it what follows.
func (f *Forwarder) visit(ctx context.Context, server *client.Client) error {
	at, err := f.reconcile(ctx, server)
	if err != nil {
		return err
	}
	if f.server != server {
		f.Log.InfoContext(ctx, "forwarding", "server", server.URL())
		f.server = server
	}
	for end := time.Now().Add(f.Interval); ; {
		b, err := f.Spool.after(ctx, at, f.batchBytes)
		if err != nil {
			return err
		}
		idle := b.to.n == at.n
		if !idle {
			if err := f.deliver(ctx, server, at, b); err != nil {
				f.batchBytes = max(f.batchBytes/2, minBatchBytes) // the link may be too slow for so much
				return err
			}
			at, f.batchBytes = b.to, min(2*f.batchBytes, maxBatchBytes)
		}
		f.pause = firstPause
		f.note(ctx, "")
		// Only here, just after a server has shown that it has them, do events expire.
		expiring, err := f.Spool.expire(ctx, time.Now().Add(-f.Keep))
		f.warn(ctx, err)
		if idle && !expiring {
			select {
			case <-f.Spool.added:
			case <-time.After(time.Until(end)):
			case <-ctx.Done():
			}
		}
		if ctx.Err() != nil || !time.Now().Before(end) {
			return ctx.Err()
		}
	}
}

// note logs a failure, or that there is none, and keeps it for the status, unless it is no news.
func (f *Forwarder) note(ctx context.Context, failure string) {
	switch {
	case f.failure != nil && *f.failure == failure:
		return
	case failure != "":
		f.Log.ErrorContext(ctx, "forwarding failed and will be tried again", "error", failure)
	case f.failure != nil:
		f.Log.InfoContext(ctx, "forwarding works again")
	}
	f.failure = &failure
	_, err := f.Spool.writer.ExecContext(ctx, `UPDATE spool SET failure = ?`, string([]rune(failure))) // as valid UTF-8
	f.warn(ctx, err)
}

// warn logs a failed write to the spool. Since the server keeps the position, forwarding can go on.
func (f *Forwarder) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		f.Log.WarnContext(ctx, "cannot write to the spool", "error", err)
	}
}
