package agent

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/auditapi/auditapi/api"
	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
)

// reportTimeout is how long a server may take over a report before it counts as silent.
const reportTimeout = 30 * time.Second

var errMoved = errors.New("its log changed while events were being sent; they will be sent again")

// reconcile returns the position of a server's log, and makes it the spool's own.
func (f *Forwarder) reconcile(ctx context.Context, server *client.Client) (position, error) {
	now, err := f.Spool.standing(ctx, sql.NullInt64{})
	if err != nil {
		return position{}, err
	}
	answer, err := report(ctx, server, now.SiteReport)
	if err == nil && now.Tenant == "" {
		_, err = f.Spool.writer.ExecContext(ctx, `UPDATE spool SET tenant = ?`, answer.Tenant)
	}
	if err != nil {
		return position{}, err
	}
	at, ours, err := f.Spool.recognise(ctx, answer.Position, now.head)
	switch {
	case err != nil:
		return at, err
	case !ours:
		f.Log.WarnContext(ctx, "the log has events from another copy of this spool, so this one goes on as a new site", "server", server.URL())
		if err := f.becomeNewSite(ctx, server, now); err != nil {
			return at, err
		}
		return f.reconcile(ctx, server)
	case at.n < now.confirmed:
		f.Log.WarnContext(ctx, "the log has been rewound, or is another one; sending again what it lacks", "server", server.URL(), "events", now.confirmed-at.n)
	}
	f.warn(ctx, f.Spool.confirm(ctx, server.URL(), answer.ID, batch{to: at}))
	return at, nil
}

// becomeNewSite gives the spool a token under which a server has what the spool knows to be confirmed.
func (f *Forwarder) becomeNewSite(ctx context.Context, server *client.Client, now standing) error {
	at, _, err := f.Spool.locate(ctx, now.confirmed)
	if err != nil {
		return err
	}
	if now.Token = rand.Text(); at.n > 0 {
		now.Advance = &api.SiteAdvance{To: at.text}
	}
	if _, err = report(ctx, server, now.SiteReport); err == nil {
		_, err = f.Spool.writer.ExecContext(ctx, `UPDATE spool SET token = ?`, now.Token)
	}
	return err
}

// deliver sends the batch that follows a position, and moves the log's position past it.
func (f *Forwarder) deliver(ctx context.Context, server *client.Client, from position, b batch) error {
	var token string
	if err := f.Spool.reads.QueryRowContext(ctx, `SELECT token FROM spool`).Scan(&token); err != nil {
		return err
	}
	receipts, err := f.send(ctx, server.AsSite(token), b.events)
	if err != nil {
		return err
	}
	advance := &api.SiteAdvance{From: from.text, To: b.to.text, Receipts: receipts, Lost: b.lost}
	for _, e := range b.events {
		if e.refusal != nil {
			advance.Refused = append(advance.Refused, api.SiteRefusal{ID: e.id, Code: e.refusal.code})
		}
	}
	if advance.Refused != nil {
		if err := f.Spool.setAside(ctx, b); err != nil {
			return err
		}
		f.Log.WarnContext(ctx, "events cannot be stored, and are set aside; see `auditapi agent refused`", "events", len(advance.Refused))
	}
	then, err := f.Spool.standing(ctx, sql.NullInt64{Int64: b.to.n, Valid: true})
	if err != nil {
		return err
	}
	then.Advance = advance
	answer, err := report(ctx, server, then.SiteReport)
	if err != nil {
		return err
	} else if answer.Position != b.to.text {
		return errMoved
	}
	if b.lost > 0 {
		f.Log.ErrorContext(ctx, "the log lacks events that the spool no longer has", "server", server.URL(), "events", b.lost)
	}
	f.warn(ctx, f.Spool.confirm(ctx, server.URL(), answer.ID, b))
	return nil
}

// send stores events on a server, but for those to which it gives a refusal, and returns the receipts.
func (f *Forwarder) send(ctx context.Context, server *client.Client, events []waiting) (receipts []api.SiteReceipt, err error) {
	w, err := server.NewWriter(ctx, client.WriterOptions{
		BatchEvents: event.MaxBatchEvents, BatchBytes: event.MaxBatchBytes, Linger: time.Hour,
		Acknowledged: func(a client.Appended) {
			receipts = append(receipts, api.SiteReceipt{AsOf: a.AsOf, Fingerprint: a.Fingerprint})
			if len(a.NotCompared) > 0 {
				f.Log.WarnContext(ctx, "the log already has these ids, and did not compare their restricted values", "ids", a.NotCompared)
			}
		},
		Reject: func(_ []byte, cause *client.RecordError) error {
			events[cause.Origin.Line].refusal = &refusal{codeOf(cause), cause.Err.Error()}
			return nil
		},
	})
	if err != nil {
		return nil, err
	}
	for i := range events {
		if text := events[i].text; text != nil && w.Write(text, client.Origin{Line: int64(i)}) != nil {
			break // Close has the error
		}
	}
	_, err = w.Close()
	return receipts, err
}

func codeOf(cause error) string {
	switch {
	case errors.Is(cause, client.ErrConflict):
		return "id_conflict"
	case errors.Is(cause, client.ErrForbidden):
		return "outside_pin"
	case errors.Is(cause, client.ErrTooLarge):
		return "too_large"
	}
	return "invalid_body"
}

func report(ctx context.Context, server *client.Client, r api.SiteReport) (client.SitePosition, error) {
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	answer, err := server.ReportSite(ctx, r)
	if errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, client.ErrUnavailable) {
		err = fmt.Errorf("%w at %s: no answer in %v", client.ErrUnavailable, server.URL(), reportTimeout)
	}
	return answer, err
}
