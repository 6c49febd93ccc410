package schedule

import (
	"cmp"
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/outbox"
	"github.com/auditapi/auditapi/internal/problem"
)

// A Request asks for a schedule.
type Request struct {
	Definition
	Start string // a date in the first period, or ""
	To    []outbox.Address
}

func resource(id uuid.UUID) *ingest.Resource { return &ingest.Resource{Type: kind, ID: id.String()} }

// Create makes a schedule that acts with the rights of p's key, and returns it with the secrets of its webhooks.
func (s *Service) Create(ctx context.Context, p *auth.Principal, r Request) (made *Schedule, err error) {
	if err = cmp.Or(p.Require(auth.Export, "making a report schedule"), p.RequireKey("making a report schedule")); err == nil && len(r.To) > 0 {
		err = p.Administer("sending notices")
	}
	if err != nil {
		return nil, err
	}
	plan, err := r.parse()
	if err != nil {
		return nil, err
	}
	first, err := plan.first(r.Start, time.Now())
	if err != nil {
		return nil, err
	}
	if events, _, err := plan.requestFor(first).Check(p); err != nil {
		return nil, err
	} else if events.Filter.Fields()&event.Restricted != 0 {
		return nil, invalid("scope: a schedule is stored in clear, so it cannot filter on a restricted field; use actor_id")
	}
	err = s.Store.Transact(ctx, func(tx pgx.Tx) (err error) {
		made, err = s.insert(ctx, tx, p, plan.Definition, first, r.To)
		return err
	})
	return made, err
}

func (s *Service) insert(ctx context.Context, tx pgx.Tx, p *auth.Principal, d Definition, first Period, to []outbox.Address) (*Schedule, error) {
	log, id := p.EventsLog(), uuid.New()
	recipients, err := s.Outbox.SetRecipients(ctx, tx, p, id, to)
	if err != nil {
		return nil, err
	}
	number, err := s.Auth.RecordUnlessRevoked(ctx, tx, p, "report_schedule_created", resource(id), struct {
		Definition
		First Period `json:"first"`
	}{d, first})
	if err != nil {
		return nil, err
	}
	var others int // cannot grow meanwhile, since the record has locked the system log
	if err := tx.QueryRow(ctx, `SELECT count(*) FROM report_schedules WHERE log = $1`, log).Scan(&others); err != nil {
		return nil, err
	} else if others >= maxSchedules {
		return nil, problem.New(problem.Conflict, "a tenant may have %d report schedules; delete one first", maxSchedules)
	}
	definition, err := json.Marshal(d)
	shown, shownErr := outbox.WithoutSecrets(recipients)
	if err = cmp.Or(err, shownErr); err != nil {
		return nil, err
	}
	made, err := scanSchedule(tx.QueryRow(ctx, `
		INSERT INTO report_schedules (log, id, number, definition, recipients, next_from, created_by, due_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, now()) RETURNING `+schedules.Select, log, id, number, definition, shown, first.From, p.KeyID))
	if err == nil {
		made.To = recipients
	}
	return made, err
}

// Delete removes a schedule, and returns how it stood. Its runs stay.
func (s *Service) Delete(ctx context.Context, p *auth.Principal, id uuid.UUID) (last *Schedule, err error) {
	err = s.change(ctx, p, id, func(tx pgx.Tx, found *Schedule) error {
		last = found
		if _, err := tx.Exec(ctx, `DELETE FROM report_schedules WHERE log = $1 AND id = $2`, p.EventsLog(), id); err != nil {
			return err
		}
		if _, err := s.Outbox.SetRecipients(ctx, tx, p, id, nil); err != nil {
			return err
		}
		_, err := s.Auth.Record(ctx, tx, p, "report_schedule_deleted", resource(id), map[string]Period{"next": last.Next.Period})
		return err
	})
	return last, err
}

// Stop ends a schedule whose maker's rights have ended, and says so to its recipients.
func (s *Service) Stop(ctx context.Context, p *auth.Principal, id uuid.UUID, reason string) error {
	return s.change(ctx, p, id, func(tx pgx.Tx, found *Schedule) error {
		if found.State == Stopped {
			return nil
		}
		_, err := tx.Exec(ctx, `UPDATE report_schedules SET due_at = NULL, lease = NULL, reason = $3 WHERE log = $1 AND id = $2`, p.EventsLog(), id, reason)
		if err == nil {
			_, err = s.Outbox.Notify(ctx, tx, p, found.troubleNotice(Stopped, reason))
		}
		return err
	})
}

// change runs do in a transaction that has a schedule locked, which p may manage.
func (s *Service) change(ctx context.Context, p *auth.Principal, id uuid.UUID, do func(pgx.Tx, *Schedule) error) error {
	maker, err := whose(p)
	if err != nil {
		return err
	}
	return s.Store.Transact(ctx, func(tx pgx.Tx) error {
		found, err := scanSchedule(tx.QueryRow(ctx, selectOne+` FOR UPDATE`, p.EventsLog(), maker, id))
		if err != nil {
			return err
		}
		return do(tx, found)
	})
}
