package outbox

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/auditapi/auditapi/internal/auth"
)

// An eventFeed brings a webhook the events of its scope.
type eventFeed struct {
	*turn
	plan
	reader *auth.Principal
}

// newEventFeed returns the feed of the turn's webhook. One that sends restricted fields reads with the current rights
// of the key that owns it.
func (t *turn) newEventFeed(ctx context.Context) (f *eventFeed, err error) {
	e := t.endpoint
	if e.ExpiresAt != nil && e.ExpiresAt.Before(time.Now()) {
		return nil, auth.ErrExpired(e.CreatedBy, *e.ExpiresAt)
	}
	f = &eventFeed{turn: t, reader: t.operator}
	if f.plan, err = e.settings.parse(); err != nil || !f.restricted() {
		return f, err
	}
	if f.reader, err = t.Auth.Holder(ctx, e.CreatedBy); err == nil {
		f.reader.Party.Subject = "webhook:" + e.ID.String()
	}
	return f, err
}

// worth returns the most deliveries that one turn handles.
func (f *eventFeed) worth() int { return min(turnDeliveries, max(batchedEvents/f.format.Batch, 1)) }

func (f *eventFeed) queue(ctx context.Context, room int) error {
	e := f.endpoint
	if e.Behind <= 0 {
		return nil
	}
	found, err := f.Store.Log(e.log, f.operator.TenantKey).Follow(ctx, e.AfterSeq, f.filters, room*f.format.Batch)
	if err != nil {
		return err
	}
	var queued []Delivery
	for keys := range slices.Chunk(found.Keys, f.format.Batch) {
		d := Delivery{Seq: keys[0].Seq, event: keys[0].ID, batch: len(keys) > 1}
		for _, key := range keys {
			d.seqs = append(d.seqs, key.Seq)
		}
		queued = append(queued, d)
	}
	e.Behind -= found.Through - e.AfterSeq
	return f.lease.Commit(ctx, func(tx pgx.Tx) error {
		batch, c := &pgx.Batch{}, columnsOf(queued)
		batch.Queue(`INSERT INTO deliveries (log, webhook, seq, event, events, seqs) SELECT $1, $2, * FROM `+newDeliveries,
			e.log, e.ID, c.seq, c.event, c.events, c.seqs)
		batch.Queue(`UPDATE webhooks SET after_seq = $3, missed = missed + $4 WHERE log = $1 AND id = $2`, e.log, e.ID, found.Through, found.Missing)
		if err := errors.Join(tx.SendBatch(ctx, batch).Close(), moves{pending: len(found.Keys)}.count(ctx, tx, e)); err != nil || found.Missing == 0 {
			return err
		}
		return f.recordLoss(ctx, tx, "events_missed", map[string]any{"after_seq": e.AfterSeq, "through_seq": found.Through, "missed": found.Missing})
	})
}

// load reads the deliveries that are due, and their events. If the receiver was down it loads only the delivery with
// the fewest attempts. An outage then uses up few attempts, and one event that the receiver always fails on is not
// mistaken for an outage.
func (f *eventFeed) load(ctx context.Context) error {
	order, limit := `due_at, seq`, turnDeliveries
	if f.endpoint.failures > 0 {
		order, limit = `attempts, seq`, 1
	}
	rows, _ := f.Store.Pool().Query(ctx, `SELECT `+deliveryColumns+` FROM `+ofEndpoint+`
		AND finished_at IS NULL AND due_at <= now() ORDER BY `+order+` LIMIT $3`, f.endpoint.log, f.ID, limit)
	defer rows.Close()
	var seqs []int64
	for len(seqs) < batchedEvents && rows.Next() {
		d, err := scanDelivery(f.operator, rows)
		if err != nil {
			return err
		}
		f.attempts, seqs = append(f.attempts, attempt{Delivery: d}), append(seqs, d.seqs...)
	}
	if rows.Close(); rows.Err() != nil || len(seqs) == 0 {
		return rows.Err()
	}
	items, reached, err := f.render(ctx, seqs)
	if err != nil {
		return err
	}
	return f.pack(ctx, items, reached)
}

// send makes the attempts, until the time is up or the receiver seems to be down.
func (f *eventFeed) send(ctx context.Context) error {
	var requests errgroup.Group
	requests.SetLimit(parallel)
	var downInARow atomic.Int32
	var askedToWait atomic.Bool
	start := time.Now()
	for i := range f.attempts {
		requests.Go(func() error {
			a := &f.attempts[i]
			if a.items[0].text == nil || time.Since(start) > turnTime || downInARow.Load() >= parallel || askedToWait.Load() {
				return nil
			}
			texts := make([][]byte, len(a.items))
			for i, item := range a.items {
				texts[i] = item.text
			}
			got := f.client.Stream(ctx, f.endpoint.target.Target, f.format, a.MessageID, texts)
			if got.Failure == "" || ctx.Err() == nil { // a request that the server cut short does not count
				a.result = &got
			}
			if askedToWait.CompareAndSwap(false, got.RetryAfter > 0 || got.Unwanted); got.Down {
				downInARow.Add(1)
			} else {
				downInARow.Store(0)
			}
			return nil
		})
	}
	return requests.Wait()
}
