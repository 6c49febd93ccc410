package outbox

import (
	"context"
	"encoding/binary"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/listing"
	"github.com/auditapi/auditapi/internal/problem"
)

// The states of a delivery. The first two are open, and the others finished.
const (
	pending   = "pending"
	parked    = "parked"
	delivered = "delivered"
	discarded = "discarded"
	purged    = "purged"
)

// A Delivery is one event on its way to one webhook.
type Delivery struct {
	Seq        int64      `json:"seq"`
	EventID    uuid.UUID  `json:"event_id"`
	MessageID  string     `json:"message_id"`
	State      string     `json:"state"`
	Attempts   int        `json:"attempts"`
	LastError  string     `json:"last_error,omitempty"`
	QueuedAt   time.Time  `json:"queued_at"`
	DueAt      *time.Time `json:"due_at,omitempty"`
	FinishedAt *time.Time `json:"finished_at,omitempty"`
}

var deliveries = listing.List[Delivery]{
	Select:  `webhook, seq, event, state, attempts, last_error, queued_at, due_at, finished_at`,
	From:    `deliveries WHERE log = $1 AND webhook = $2`,
	Number:  `seq`,
	Filters: map[string]listing.Filter{"state": {Text: `state`, Choices: []string{pending, parked, delivered, discarded, purged}, Changes: true}},
	Scan:    scanDelivery,
}

func scanDelivery(row pgx.Row) (d Delivery, err error) {
	var webhook uuid.UUID
	err = row.Scan(&webhook, &d.Seq, &d.EventID, &d.State, &d.Attempts, &d.LastError, &d.QueuedAt, &d.DueAt, &d.FinishedAt)
	// A restore can give a seq to another event, and a purge frees an id, so it takes both to name a message.
	d.MessageID = "msg_" + uuid.NewSHA1(webhook, binary.AppendVarint(d.EventID[:], d.Seq)).String()
	return d, err
}

// Deliveries returns a page of a webhook's deliveries, by seq.
//
//completeness:page
func (s *Service) Deliveries(ctx context.Context, p *auth.Principal, id uuid.UUID, rawQuery string) (listing.Page, error) {
	w, err := s.Get(ctx, p, id)
	if err != nil {
		return listing.Page{}, err
	}
	return deliveries.Page(ctx, s.Store, p, rawQuery, w.log, w.ID)
}

// An Action is what an administrator does to deliveries.
type Action struct {
	activity string
	to       string // the state
	set      string
	finished bool // it may be done to a finished delivery
}

// The actions. Retry starts a delivery's attempts afresh, at once.
var (
	Retry   = Action{"webhook_deliveries_retried", pending, `attempts = 0, due_at = now(), finished_at = NULL`, true}
	Discard = Action{"webhook_deliveries_discarded", discarded, `due_at = NULL, finished_at = now()`, false}
)

// Act does something to one delivery, and returns it.
func (s *Service) Act(ctx context.Context, p *auth.Principal, id uuid.UUID, seq int64, a Action) (d Delivery, err error) {
	err = s.change(ctx, p, id, func(tx pgx.Tx, w *Webhook) error {
		read := func() (err error) {
			d, err = scanDelivery(tx.QueryRow(ctx, `SELECT `+deliveries.Select+` FROM `+deliveries.From+` AND seq = $3`, w.log, w.ID, seq))
			if errors.Is(err, pgx.ErrNoRows) {
				return problem.New(problem.NotFound, "the webhook has no delivery of seq %d: it is not in scope, not yet queued, or cleared", seq)
			}
			return err
		}
		if err := read(); err != nil || d.State == discarded && a == Discard {
			return err
		}
		if d.State == purged || d.FinishedAt != nil && !a.finished {
			return problem.New(problem.Conflict, "the delivery is already %s", d.State)
		}
		if _, err := s.apply(ctx, tx, p, w, a, d.State, &seq); err != nil {
			return err
		}
		return read()
	})
	return d, err
}

// ActOnParked does something to all of a webhook's parked deliveries, and returns how many they were.
func (s *Service) ActOnParked(ctx context.Context, p *auth.Principal, id uuid.UUID, a Action) (n int, err error) {
	err = s.change(ctx, p, id, func(tx pgx.Tx, w *Webhook) (err error) {
		n, err = s.apply(ctx, tx, p, w, a, parked, nil)
		return err
	})
	return n, err
}

// apply changes the deliveries in one state, or only that of a seq, and records who did. A retry also ends
// the webhook's pause or enables it again, but leaves a lease alone.
func (s *Service) apply(ctx context.Context, tx pgx.Tx, p *auth.Principal, w *Webhook, a Action, from string, seq *int64) (int, error) {
	rows, _ := tx.Query(ctx, `UPDATE deliveries SET state = $3, `+a.set+`
		WHERE log = $1 AND webhook = $2 AND state = $4 AND ($5::bigint IS NULL OR seq = $5) RETURNING seq`, w.log, w.ID, a.to, from, seq)
	seqs, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil || len(seqs) == 0 && (a != Retry || w.State != disabled) {
		return 0, err
	}
	moved := moves{from: -len(seqs)}
	moved[a.to] += len(seqs)
	if err = moved.count(ctx, tx, w); err == nil && a == Retry {
		_, err = tx.Exec(ctx, `UPDATE webhooks SET due_at = now() WHERE log = $1 AND id = $2 AND lease IS NULL`, w.log, w.ID)
	}
	if err != nil {
		return 0, err
	}
	_, err = s.Auth.Record(ctx, tx, p, a.activity, w.thing(), map[string]any{"seqs": seqs})
	return len(seqs), err
}

// moves are by how much the number of deliveries in each state has changed.
type moves map[string]int

// count brings a webhook's row up to date with its deliveries.
func (m moves) count(ctx context.Context, tx pgx.Tx, w *Webhook) error {
	_, err := tx.Exec(ctx, `
		UPDATE webhooks SET pending = pending + $3, parked = parked + $4, delivered = delivered + $5, discarded = discarded + $6, purged = purged + $7,
			send_at = (SELECT min(d.due_at) FROM deliveries d WHERE d.log = $1 AND d.webhook = $2 AND d.finished_at IS NULL)
		WHERE log = $1 AND id = $2`, w.log, w.ID, m[pending], m[parked], m[delivered], m[discarded], m[purged])
	return err
}
