package outbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
)

// The bounds on one turn.
const (
	turnEvents = 500
	turnBytes  = 512 << 10       // after which it takes no further event
	turnTime   = 2 * time.Second // after which it starts no further request
	parallel   = 8               // requests at once

	// A turn holds turnMemory while it loads events, of which the last may be the largest, and then what they take.
	turnMemory    = turnBytes + 2*event.MaxBytes
	attemptMemory = 256 // besides its body
)

// A turn is one server's lease on one webhook: it queues, sends, and commits what came of that.
type turn struct {
	*dispatcher
	lease    *work.Lease
	operator *auth.Principal
	webhook  *Webhook
	attempts []attempt
	slow     bool
}

// An attempt is a due delivery, and what became of it in this turn, which may be nothing.
type attempt struct {
	Delivery
	body   []byte
	gone   bool
	answer *answer
}

// serve takes a turn, unless another server has. It gets its memory before it joins those that wait to query,
// since others must query before they give any back.
func (d *dispatcher) serve(ctx context.Context, log store.LogID, id uuid.UUID, troubled bool) error {
	party := fmt.Sprint(log.Tenant())
	if troubled {
		party = "troubled"
	}
	return admit.Delivery(ctx, party, turnMemory, func(memory *admit.Ticket) error { return d.takeTurn(ctx, log, id, memory) })
}

func (d *dispatcher) takeTurn(ctx context.Context, log store.LogID, id uuid.UUID, memory *admit.Ticket) error {
	t := &turn{dispatcher: d}
	err := d.querying(func() (err error) {
		t.lease, err = d.queue.Claim(ctx, int32(log), `id = $4`, id)
		return err
	})
	if err != nil || t.lease == nil {
		return err
	}
	return t.lease.Keep(ctx, func(ctx context.Context) error {
		if err := d.querying(func() error { return t.prepare(ctx, log, id) }); err != nil {
			return err
		}
		memory.Keep(t.size())
		t.send(ctx)
		// A server that is stopping still saves what it has done, and hands the webhook on.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseTerm)
		defer cancel()
		return d.querying(func() error {
			return t.lease.Commit(ctx, func(tx pgx.Tx) error { return t.settle(ctx, tx) })
		})
	})
}

func (t *turn) prepare(ctx context.Context, log store.LogID, id uuid.UUID) (err error) {
	if t.operator, err = t.Auth.OperatorOf(ctx, log); err != nil {
		return err
	}
	if t.webhook, err = t.Get(ctx, t.operator, id); err != nil {
		return err
	}
	filters, projection, err := t.webhook.parse()
	if err != nil {
		return err
	}
	if err := t.follow(ctx, filters); err != nil {
		return err
	}
	return t.load(ctx, projection)
}

// follow moves the cursor, but no further than one turn's worth of deliveries ahead of the receiver.
func (t *turn) follow(ctx context.Context, filters scope.Filters) error {
	w := t.webhook
	var untried int64
	err := t.Store.Pool().QueryRow(ctx, `SELECT count(*) FROM `+deliveries.From+` AND finished_at IS NULL AND attempts = 0`, w.log, w.ID).Scan(&untried)
	room := min(turnEvents-untried, maxOpen-w.Deliveries.Pending-w.Deliveries.Parked)
	if err != nil || room <= 0 || w.Behind <= 0 {
		return err
	}
	found, err := t.Store.Log(w.log, t.operator.TenantKey).Follow(ctx, w.AfterSeq, filters, int(room))
	if err != nil {
		return err
	}
	seqs, ids := make([]int64, len(found.Keys)), make([][16]byte, len(found.Keys))
	for i, key := range found.Keys {
		seqs[i], ids[i] = key.Seq, key.ID
	}
	w.Behind -= found.Through - w.AfterSeq
	return t.lease.Commit(ctx, func(tx pgx.Tx) error {
		batch := &pgx.Batch{}
		batch.Queue(`INSERT INTO deliveries (log, webhook, seq, event) SELECT $1, $2, * FROM unnest($3::bigint[], $4::uuid[])`, w.log, w.ID, seqs, ids)
		batch.Queue(`UPDATE webhooks SET after_seq = $3, missed = missed + $4 WHERE log = $1 AND id = $2`, w.log, w.ID, found.Through, found.Missing)
		if err := errors.Join(tx.SendBatch(ctx, batch).Close(), moves{pending: len(seqs)}.count(ctx, tx, w)); err != nil || found.Missing == 0 {
			return err
		}
		return t.recordLoss(ctx, tx, "webhook_events_missed", map[string]any{"after_seq": w.AfterSeq, "through_seq": found.Through, "missed": found.Missing})
	})
}

func (t *turn) recordLoss(ctx context.Context, tx pgx.Tx, activity string, details any) error {
	t.Log.WarnContext(ctx, "events were purged before a webhook got them", "tenant", t.operator.Tenant, "webhook", t.webhook.ID)
	_, err := t.Auth.Record(ctx, tx, t.operator, activity, t.webhook.thing(), details)
	return err
}

// load reads the deliveries that are due, and their events. A receiver that was down is sent only the least
// tried, so that an outage uses up few attempts, and one event that it chokes on does not pass for an outage.
func (t *turn) load(ctx context.Context, projection event.Projection) error {
	w, order := t.webhook, `due_at, seq`
	if w.failures > 0 {
		order = `attempts, seq`
	}
	rows, _ := t.Store.Pool().Query(ctx, `SELECT `+deliveries.Select+` FROM `+deliveries.From+`
		AND finished_at IS NULL AND due_at <= now() ORDER BY `+order+` LIMIT $3`, w.log, w.ID, turnEvents)
	due, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (Delivery, error) { return scanDelivery(row) })
	if err != nil || len(due) == 0 {
		return err
	}
	var ids []uuid.UUID
	seen, bodies, size := map[uuid.UUID]bool{}, map[int64][]byte{}, 0
	for _, d := range due {
		if !seen[d.EventID] { // an id is free again once its event is purged
			ids, seen[d.EventID] = append(ids, d.EventID), true
		}
	}
	var text []byte
	_, err = t.Store.Log(w.log, t.operator.TenantKey).Get(ctx, ids, nil, projection.Fields, func(e *event.Event) bool {
		text = append(e.Timestamp.Append(append(text[:0], `{"type":"audit.event","timestamp":"`...)), `","data":`...)
		text = append(e.AppendJSON(text, projection), '}')
		bodies[e.Seq], size = bytes.Clone(text), size+len(text) // a copy has no room to spare
		return size < turnBytes
	})
	sending := false
	for _, d := range due {
		if body := bodies[d.Seq]; body == nil && size < turnBytes { // or else its event may not have been reached
			t.attempts = append(t.attempts, attempt{Delivery: d, gone: true})
		} else if body != nil && (w.failures == 0 || !sending) {
			t.attempts, sending = append(t.attempts, attempt{Delivery: d, body: body}), true
		}
	}
	return err
}

// size returns the memory that the attempts hold.
func (t *turn) size() (size int) {
	for _, a := range t.attempts {
		size += attemptMemory + cap(a.body)
	}
	return size
}

// send makes the attempts, until the time is up or the receiver seems to be down.
func (t *turn) send(ctx context.Context) {
	var requests errgroup.Group
	requests.SetLimit(parallel)
	var downInARow atomic.Int32
	var askedToWait atomic.Bool
	start := time.Now()
	for i := range t.attempts {
		requests.Go(func() error {
			a := &t.attempts[i]
			if a.gone || time.Since(start) > turnTime || downInARow.Load() >= parallel || askedToWait.Load() {
				return nil
			}
			got := t.courier.send(ctx, t.webhook.target, a.MessageID, a.body)
			if got.failure == "" || ctx.Err() == nil { // a request that the server cut short does not count
				a.answer = &got
			}
			if askedToWait.CompareAndSwap(false, got.retryAfter > 0 || got.unwanted); got.down {
				downInARow.Add(1)
			} else {
				downInARow.Store(0)
			}
			return nil
		})
	}
	_ = requests.Wait() // none fails
	t.slow = time.Since(start) > turnTime
}
