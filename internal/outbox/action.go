package outbox

import (
	"context"
	"errors"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/problem"
)

// An Action is what an administrator does to deliveries.
type Action struct {
	activity string
	to       string // the state
	set      string
	finished bool // whether it also applies to a finished delivery
}

// The actions. Retry starts a delivery's attempts afresh, at once.
var (
	Retry   = Action{"deliveries_retried", pending, `attempts = 0, due_at = now(), finished_at = NULL`, true}
	Discard = Action{"deliveries_discarded", discarded, `due_at = NULL, finished_at = now()`, false}
)

// Act does something to one delivery, and returns it.
func (s *Service) Act(ctx context.Context, p *auth.Principal, k Kind, id uuid.UUID, seq int64, a Action) (d Delivery, err error) {
	err = s.change(ctx, p, k, id, func(tx pgx.Tx, e *endpoint) error {
		read := func() (err error) {
			d, err = scanDelivery(p, tx.QueryRow(ctx, `SELECT `+deliveryColumns+` FROM `+ofEndpoint+` AND seq = $3`, e.log, e.ID, seq))
			if errors.Is(err, pgx.ErrNoRows) {
				return problem.New(problem.NotFound, "no delivery of the %s begins with seq %d: it is not in scope, not yet queued, or cleared", k, seq)
			}
			return err
		}
		if err := read(); err != nil || d.State == discarded && a == Discard {
			return err
		}
		if d.State == purged || d.FinishedAt != nil && !a.finished {
			return problem.New(problem.Conflict, "the delivery is already %s", d.State)
		}
		if _, err := s.apply(ctx, tx, p, e, a, d.State, &seq); err != nil {
			return err
		}
		return read()
	})
	return d, err
}

// ActOnParked does something to all of an endpoint's parked deliveries, and returns how many events or notices they had.
func (s *Service) ActOnParked(ctx context.Context, p *auth.Principal, k Kind, id uuid.UUID, a Action) (n int, err error) {
	err = s.change(ctx, p, k, id, func(tx pgx.Tx, e *endpoint) (err error) {
		n, err = s.apply(ctx, tx, p, e, a, parked, nil)
		return err
	})
	return n, err
}

// apply changes the deliveries in one state, or only that of a seq, and records who did. A retry also ends
// the endpoint's wait or enables it again, but leaves a lease alone.
func (s *Service) apply(ctx context.Context, tx pgx.Tx, p *auth.Principal, e *endpoint, a Action, from string, only *int64) (int, error) {
	rows, _ := tx.Query(ctx, `UPDATE deliveries SET state = $3, `+a.set+`
		WHERE log = $1 AND webhook = $2 AND state = $4 AND ($5::bigint IS NULL OR seq = $5) RETURNING seq, events`, e.log, e.ID, a.to, from, only)
	var seq, events int
	seqs, all := []int{}, 0
	_, err := pgx.ForEachRow(rows, []any{&seq, &events}, func() error {
		seqs, all = append(seqs, seq), all+events
		return nil
	})
	if err != nil || all == 0 && (a != Retry || !e.disabled) {
		return 0, err
	}
	moved := moves{from: -all}
	moved[a.to] += all
	if err = moved.count(ctx, tx, e); err == nil && a == Retry {
		_, err = tx.Exec(ctx, `UPDATE webhooks SET due_at = now() WHERE log = $1 AND id = $2 AND lease IS NULL`, e.log, e.ID)
	}
	if err != nil {
		return 0, err
	}
	details := map[string]any{"seqs": seqs}
	if all > len(seqs) {
		details["events"] = all
	}
	_, err = s.Auth.Record(ctx, tx, p, e.activity(a.activity), e.resource(), details)
	return all, err
}
