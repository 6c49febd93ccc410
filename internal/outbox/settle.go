package outbox

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// maxPauses bounds the pause for a receiver that is down, in multiples of the first delay.
const maxPauses = 12

// settle commits what came of the turn, and gives up the lease.
func (t *turn) settle(ctx context.Context, tx pgx.Tx) error {
	moved, lost, err := t.saveAttempts(ctx, tx)
	if err == nil {
		err = moved.count(ctx, tx, t.webhook)
	}
	if err == nil {
		err = t.clear(ctx, tx, moved)
	}
	if err == nil {
		err = t.release(ctx, tx)
	}
	if err == nil && slices.ContainsFunc(t.attempts, func(a attempt) bool { return a.answer != nil && a.answer.unwanted }) {
		err = t.disable(ctx, tx)
	}
	if err != nil || len(lost) == 0 {
		return err
	}
	return t.recordLoss(ctx, tx, "webhook_deliveries_purged", map[string]any{"seqs": lost})
}

// disable gives the webhook no further turn, until someone retries a delivery.
func (t *turn) disable(ctx context.Context, tx pgx.Tx) error {
	t.Log.WarnContext(ctx, "a webhook is disabled, since its receiver answered 410", "tenant", t.operator.Tenant, "webhook", t.webhook.ID)
	_, err := tx.Exec(ctx, `UPDATE webhooks SET due_at = NULL WHERE log = $1 AND id = $2`, t.webhook.log, t.webhook.ID)
	if err == nil {
		_, err = t.Auth.Record(ctx, tx, t.operator, "webhook_disabled", t.webhook.thing(), map[string]string{"reason": "the receiver answered 410"})
	}
	return err
}

// next returns the state that an attempt leads to and, if that is pending, the wait.
func (c Config) next(a *attempt) (state string, wait time.Duration) {
	switch {
	case a.gone:
		return purged, 0
	case a.answer.failure == "":
		return delivered, 0
	case a.answer.unwanted, a.Attempts >= len(c.Delays):
		return parked, 0
	}
	delay := c.Delays[a.Attempts]
	return pending, delay + rand.N(delay/10+1)
}

// saveAttempts leaves alone a delivery that was retried or discarded meanwhile. It returns the seqs of those
// whose events were gone.
func (t *turn) saveAttempts(ctx context.Context, tx pgx.Tx) (moved moves, lost []int64, err error) {
	var now time.Time // Citus would not work out a time from now() for each row
	if err := tx.QueryRow(ctx, `SELECT now()`).Scan(&now); err != nil {
		return moved, nil, err
	}
	var seqs, before []int64
	var due []time.Time
	var states, failures []string
	for i := range t.attempts {
		if a := &t.attempts[i]; a.gone || a.answer != nil {
			state, wait := t.config.next(a)
			failure := "the event was purged"
			if !a.gone {
				failure = a.answer.failure
			}
			seqs, before, due = append(seqs, a.Seq), append(before, int64(a.Attempts)), append(due, now.Add(wait))
			states, failures = append(states, state), append(failures, failure)
		}
	}
	rows, _ := tx.Query(ctx, `
		UPDATE deliveries d SET state = a.state, last_error = a.failure, attempts = a.before + (a.state <> 'purged')::integer,
			due_at = CASE WHEN a.state = 'pending' THEN a.due END,
			finished_at = CASE WHEN a.state NOT IN ('pending', 'parked') THEN $8::timestamptz END
		FROM unnest($3::bigint[], $4::bigint[], $5::timestamptz[], $6::text[], $7::text[]) AS a (seq, before, due, state, failure)
		WHERE d.log = $1 AND d.webhook = $2 AND d.seq = ANY ($3) AND d.seq = a.seq AND d.state = 'pending' AND d.attempts = a.before
		RETURNING d.seq, d.state`, t.webhook.log, t.webhook.ID, seqs, before, due, states, failures, now)
	moved = moves{}
	var seq int64
	var state string
	_, err = pgx.ForEachRow(rows, []any{&seq, &state}, func() error {
		moved[pending]--
		if moved[state]++; state == purged {
			lost = append(lost, seq)
		}
		return nil
	})
	return moved, lost, err
}

// clear removes finished deliveries that are too old or too many, when its time has come or another thousand
// have finished.
func (t *turn) clear(ctx context.Context, tx pgx.Tx, moved moves) error {
	w := t.webhook
	finished := w.Deliveries.Delivered + w.Deliveries.Purged
	tag, err := tx.Exec(ctx, `UPDATE webhooks SET clear_at = now() + $3::interval WHERE log = $1 AND id = $2 AND (clear_at <= now() OR $4)`,
		w.log, w.ID, max(t.config.Keep/100, time.Second), finished%1000+int64(moved[delivered]+moved[purged]) >= 1000)
	if err != nil || tag.RowsAffected() == 0 {
		return err
	}
	_, err = tx.Exec(ctx, `DELETE FROM `+deliveries.From+` AND finished_at IS NOT NULL AND (finished_at < now() - $3::interval
		OR seq <= (SELECT seq FROM `+deliveries.From+` AND finished_at IS NOT NULL ORDER BY seq DESC OFFSET $4 LIMIT 1))`,
		w.log, w.ID, t.config.Keep, maxFinished)
	return err
}

// release notes how the receiver did, and sets the next turn: later if it is down, or has asked for that.
func (t *turn) release(ctx context.Context, tx pgx.Tx) error {
	w := t.webhook
	var answered, up int
	var pause time.Duration
	lastError := ""
	for _, a := range t.attempts {
		if a.answer == nil {
			continue
		}
		if answered, pause = answered+1, max(pause, a.answer.retryAfter); !a.answer.down {
			up++
		}
		if a.answer.failure != "" {
			lastError = a.answer.failure
		}
	}
	failures := w.failures
	switch {
	case answered == 0:
		lastError = w.LastError
	case up > 0:
		failures = 0
	default:
		pause = max(pause, t.config.Delays[0]*time.Duration(min(failures, maxPauses)))
		if failures++; failures == 1 {
			t.Log.WarnContext(ctx, "a webhook's receiver is failing", "tenant", t.operator.Tenant, "webhook", w.ID, "error", lastError)
		}
	}
	if w.Behind <= 0 && w.Deliveries.Pending == 0 { // it has caught up, so let some events gather
		pause = max(pause, pollEvery/2)
	}
	_, err := tx.Exec(ctx, `UPDATE webhooks SET lease = NULL, attempts = 0, due_at = now() + $3::interval, failures = $4, last_error = $5,
		slow = $6 OR slow AND $7 WHERE log = $1 AND id = $2`, w.log, w.ID, pause, failures, lastError, t.slow, answered == 0)
	return err
}
