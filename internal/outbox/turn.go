package outbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/channel"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/work"
)

// The bounds on one turn.
const (
	turnDeliveries = 500
	turnBytes      = 512 << 10       // after which it loads no further delivery
	turnTime       = 2 * time.Second // after which it starts no further request
	parallel       = 8               // requests at once

	// The same for a webhook with batches.
	batchedEvents = 4000
	batchedBytes  = 3 << 20

	// A turn holds this while it loads events, of which the last may be the largest, and then what they take.
	// Batches are also copied into bodies.
	turnMemory    = turnBytes + 2*event.MaxBytes
	batchedMemory = 2 * (batchedBytes + event.MaxBytes)
	attemptMemory = 256 // besides what it sends
)

// A turn is one server's lease on one endpoint: it queues, sends, and commits what came of that.
type turn struct {
	*dispatcher
	candidate
	lease    *work.Lease
	operator *auth.Principal
	endpoint *endpoint
	attempts []attempt

	slow bool
	held time.Duration // how long until the address has an allowance again
	stop string        // why the endpoint is to be disabled
}

// A feed is what a turn does differently for each kind of endpoint.
type feed interface {
	// queue moves the cursor by at most so many deliveries.
	queue(ctx context.Context, room int) error
	// load makes the turn's attempts of the deliveries that are due.
	load(ctx context.Context) error
	// send gives a result to those that there is time for.
	send(ctx context.Context) error
}

// An attempt is a due delivery, and what became of it in this turn, which may be nothing.
type attempt struct {
	Delivery
	items  []item // one for each event
	gone   bool   // its events have been purged
	result *channel.Result
}

// serve takes a turn at an endpoint, unless another server has its lease. It reserves memory before it waits for a
// query slot. The other order could deadlock, since turns must query before they release memory.
func (d *dispatcher) serve(ctx context.Context, c candidate) error {
	party, bytes := fmt.Sprint(c.LogID.Tenant()), turnMemory
	if c.Troubled {
		party = "troubled"
	}
	if c.Batched {
		bytes = batchedMemory
	}
	t := &turn{dispatcher: d, candidate: c}
	return admit.Delivery(ctx, party, bytes, func(memory *admit.Ticket) error { return t.take(ctx, memory) })
}

func (t *turn) take(ctx context.Context, memory *admit.Ticket) error {
	err := t.querying(func() (err error) {
		t.lease, err = t.endpoints.Claim(ctx, int32(t.LogID), `id = $4 AND NOT paused`, t.ID)
		return err
	})
	if err != nil || t.lease == nil {
		return err
	}
	return t.lease.Keep(ctx, func(ctx context.Context) error {
		var f feed
		err := t.querying(func() (err error) {
			f, err = t.prepare(ctx)
			return err
		})
		if problem.CodeOf(err) == problem.Unauthorized {
			t.stop, err = err.Error()+"; another key can resume the webhook", nil
		} else if err != nil {
			return err
		} else {
			memory.Keep(t.size())
			start := time.Now()
			err = f.send(ctx)
			t.slow = time.Since(start) > turnTime
		}
		// A server that is stopping still saves what it has done, and hands the endpoint on.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseTerm)
		defer cancel()
		return errors.Join(err, t.commit(ctx, func(tx pgx.Tx) error { return t.settle(ctx, tx) }))
	})
}

func (t *turn) logger() *slog.Logger {
	return t.Log.With("tenant", t.operator.Tenant, string(t.Kind), t.ID)
}

// commit is [work.Lease.Commit] for a turn that does not hold a query slot already.
func (t *turn) commit(ctx context.Context, do func(pgx.Tx) error) error {
	return t.querying(func() error { return t.lease.Commit(ctx, do) })
}

// prepare queues and loads, but no further than one turn's worth of deliveries ahead of the receiver. It fails
// with [problem.Unauthorized] if the key that answers for a webhook has ended.
func (t *turn) prepare(ctx context.Context) (f feed, err error) {
	if t.operator, err = t.Auth.OperatorOf(ctx, t.LogID); err != nil {
		return nil, err
	}
	if t.endpoint, err = t.find(ctx, t.operator, t.Kind, t.ID); err != nil {
		return nil, err
	}
	worth := turnDeliveries
	if f = (noticeFeed{t}); t.Kind == Webhooks {
		events, err := t.newEventFeed(ctx)
		if err != nil {
			return nil, err
		}
		f, worth = events, events.worth()
	}
	var untried int
	err = t.Store.Pool().QueryRow(ctx, `SELECT count(*) FROM `+ofEndpoint+` AND finished_at IS NULL AND attempts = 0`, t.endpoint.log, t.ID).Scan(&untried)
	if room := min(worth-untried, maxOpen-t.endpoint.open); err == nil && room > 0 {
		err = f.queue(ctx, room)
	}
	if err != nil {
		return nil, err
	}
	return f, f.load(ctx)
}

// size returns the memory that the attempts hold, and will while they are sent.
func (t *turn) size() (size int) {
	for _, a := range t.attempts {
		size += attemptMemory + 2*len(a.sealed)
		for _, item := range a.items {
			if size += cap(item.text); t.Batched {
				size += len(item.text)
			}
		}
	}
	return size
}
