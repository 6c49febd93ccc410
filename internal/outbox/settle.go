package outbox

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
)

// maxPauses bounds the pause for a receiver that is down, in multiples of the first delay.
const maxPauses = 12

// settle commits what came of the turn, and gives up the lease.
func (t *turn) settle(ctx context.Context, tx pgx.Tx) error {
	if err := t.release(ctx, tx); err != nil {
		return err
	}
	if err := t.splitByResults(ctx, tx); err != nil {
		return err
	}
	moved, lost, err := t.saveAttempts(ctx, tx)
	if err == nil {
		err = moved.count(ctx, tx, t.endpoint)
	}
	if err == nil {
		err = t.clear(ctx, tx, moved)
	}
	if err == nil && t.stop != "" {
		err = t.disable(ctx, tx)
	}
	if err != nil || len(lost) == 0 {
		return err
	}
	return t.recordLoss(ctx, tx, "deliveries_purged", map[string]any{"seqs": lost})
}

// disable gives the webhook no further turn, until someone resumes it or retries a delivery.
func (t *turn) disable(ctx context.Context, tx pgx.Tx) error {
	e := t.endpoint
	t.logger().WarnContext(ctx, "a webhook is disabled", "reason", t.stop)
	_, err := tx.Exec(ctx, `UPDATE webhooks SET due_at = NULL, last_error = $3 WHERE log = $1 AND id = $2`, e.log, e.ID, t.stop)
	if err == nil {
		_, err = t.Auth.Record(ctx, tx, t.operator, e.activity("disabled"), e.resource(), map[string]string{"reason": t.stop})
	}
	return err
}

func (t *turn) recordLoss(ctx context.Context, tx pgx.Tx, what string, details any) error {
	t.logger().WarnContext(ctx, "events were purged before a webhook got them")
	_, err := t.Auth.Record(ctx, tx, t.operator, t.endpoint.activity(what), t.endpoint.resource(), details)
	return err
}

// next returns the state that an attempt leads to and, if that is pending, the wait.
func (c Config) next(a *attempt) (state string, wait time.Duration) {
	switch {
	case a.gone:
		return purged, 0
	case a.result.Failure == "":
		return delivered, 0
	case a.result.Final, a.result.Unwanted, a.Attempts >= len(c.Delays):
		return parked, 0
	}
	delay := c.Delays[a.Attempts]
	return pending, delay + rand.N(delay/10+1)
}

// saveAttempts leaves alone a delivery that was retried or discarded meanwhile, and one that failed again before it
// was due. It returns the seqs of the events that were gone.
func (t *turn) saveAttempts(ctx context.Context, tx pgx.Tx) (moved moves, lost []int64, err error) {
	var now time.Time // Citus would not work out a time from now() for each row
	if err := tx.QueryRow(ctx, `SELECT now()`).Scan(&now); err != nil {
		return moved, nil, err
	}
	var seqs, before []int64
	var due []time.Time
	var states, failures []string
	events := map[int64][]int64{}
	for i := range t.attempts {
		a := &t.attempts[i]
		if !a.gone && (a.result == nil || a.result.Down && a.DueAt.After(now)) {
			continue
		}
		state, wait := t.config.next(a)
		failure := "the event was purged"
		if !a.gone {
			failure = a.result.Failure
		}
		seqs, before, due = append(seqs, a.Seq), append(before, int64(a.Attempts)), append(due, now.Add(wait))
		states, failures, events[a.Seq] = append(states, state), append(failures, failure), a.seqs
	}
	rows, _ := tx.Query(ctx, `
		UPDATE deliveries d SET state = a.state, last_error = a.failure, attempts = a.before + (a.state <> 'purged')::integer,
			due_at = CASE WHEN a.state = 'pending' THEN a.due END,
			finished_at = CASE WHEN a.state NOT IN ('pending', 'parked') THEN $8::timestamptz END
		FROM unnest($3::bigint[], $4::bigint[], $5::timestamptz[], $6::text[], $7::text[]) AS a (seq, before, due, state, failure)
		WHERE d.log = $1 AND d.webhook = $2 AND d.seq = ANY ($3) AND d.seq = a.seq AND d.state = 'pending' AND d.attempts = a.before
		RETURNING d.seq, d.state`, t.endpoint.log, t.ID, seqs, before, due, states, failures, now)
	moved = moves{}
	var seq int64
	var state string
	_, err = pgx.ForEachRow(rows, []any{&seq, &state}, func() error {
		moved[pending] -= len(events[seq])
		if moved[state] += len(events[seq]); state == purged {
			lost = append(lost, events[seq]...)
		}
		return nil
	})
	if moved[parked] > 0 {
		t.logger().WarnContext(ctx, "deliveries are parked until someone retries or discards them", "count", moved[parked])
	}
	return moved, lost, err
}

// clear deletes finished deliveries that are too old or too many. It runs when clear_at has passed, and after about
// every thousand deliveries.
func (t *turn) clear(ctx context.Context, tx pgx.Tx, moved moves) error {
	e, every := t.endpoint, int64(1000)
	if t.Batched {
		every = 100_000 // events, in about as many deliveries
	}
	finished := e.Deliveries.Delivered + e.Deliveries.Purged
	tag, err := tx.Exec(ctx, `UPDATE webhooks SET clear_at = now() + $3::interval WHERE log = $1 AND id = $2 AND (clear_at <= now() OR $4)`,
		e.log, e.ID, max(t.config.Keep/100, time.Second), finished%every+int64(moved[delivered]+moved[purged]) >= every)
	if err != nil || tag.RowsAffected() == 0 {
		return err
	}
	_, err = tx.Exec(ctx, `DELETE FROM `+ofEndpoint+` AND finished_at IS NOT NULL AND (finished_at < now() - $3::interval
		OR seq <= (SELECT seq FROM `+ofEndpoint+` AND finished_at IS NOT NULL ORDER BY seq DESC OFFSET $4 LIMIT 1))`,
		e.log, e.ID, t.config.Keep, maxFinished)
	if err != nil || t.Kind == Webhooks {
		return err
	}
	if err := t.forgetAllowance(ctx, tx); err != nil {
		return err
	}
	return e.dropIfUnused(ctx, tx)
}

// release notes how the receiver did, and sets the next turn: later if it is down, or has asked for that.
func (t *turn) release(ctx context.Context, tx pgx.Tx) error {
	e, pause := t.endpoint, t.held
	var answered, up int
	lastError := ""
	for _, a := range t.attempts {
		if a.result == nil {
			continue
		}
		if answered, pause = answered+1, max(pause, a.result.RetryAfter); !a.result.Down {
			up++
		}
		if a.result.Failure != "" {
			lastError = a.result.Failure
		}
		if a.result.Unwanted {
			t.stop = a.result.Failure
		}
	}
	failures := e.failures
	switch {
	case answered == 0 && t.held > 0:
		lastError = "the address has had its allowance; what waits will go in one message"
	case answered == 0:
		lastError = e.LastError
	case up > 0:
		failures = 0
	default:
		pause = max(pause, t.config.Delays[0]*time.Duration(min(failures, maxPauses)))
		if failures++; failures == 1 {
			t.logger().WarnContext(ctx, "a receiver is failing", "error", lastError)
		}
	}
	if t.Kind == Webhooks && e.Behind <= 0 && e.Deliveries.Pending == 0 { // it has caught up, so let some events gather
		pause = max(pause, pollEvery/2)
	}
	_, err := tx.Exec(ctx, `UPDATE webhooks SET lease = NULL, attempts = 0, due_at = now() + $3::interval, failures = $4, last_error = $5,
		slow = $6 OR slow AND $7 WHERE log = $1 AND id = $2`, e.log, e.ID, pause, failures, lastError, t.slow, answered == 0)
	return err
}
