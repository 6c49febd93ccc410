package alert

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
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
)

// headStart is how long, at most, a source has to send its first event before a new alert calls it silent.
const headStart = 10 * time.Second

func resource(id uuid.UUID) *ingest.Resource { return &ingest.Resource{Type: kind, ID: id.String()} }

// Create makes an alert, and returns it with the secrets of its webhooks. p must be able to read what it counts.
func (s *Service) Create(ctx context.Context, p *auth.Principal, d Definition, to []outbox.Address) (a *Alert, err error) {
	if err := cmp.Or(p.Administer(managing), p.RequireKey("making an alert")); err != nil {
		return nil, err
	}
	d.Log = cmp.Or(d.Log, scope.EventsLog)
	c, err := d.parse()
	if err != nil {
		return nil, scope.Problem(problem.InvalidBody, err)
	}
	grant, err := p.Gate(auth.Access{Log: d.Log})
	if err != nil {
		return nil, err
	}
	head, err := s.Store.Log(grant.Log, p.TenantKey).Pin(ctx, store.Snapshot{AsOf: store.AtHead})
	if err != nil {
		return nil, err
	}
	err = s.Store.Transact(ctx, func(tx pgx.Tx) (err error) {
		a, err = s.insert(ctx, tx, p, c, to, head.AsOf)
		return err
	})
	return a, err
}

func (s *Service) insert(ctx context.Context, tx pgx.Tx, p *auth.Principal, c *condition, to []outbox.Address, head int64) (*Alert, error) {
	log, id := p.EventsLog(), uuid.New()
	// The update only locks the row.
	_, err := tx.Exec(ctx, `INSERT INTO alert_watches AS w (log, id) VALUES ($1, $2) ON CONFLICT (log, id) DO UPDATE SET attempts = w.attempts`, log, watches[c.Log])
	if err != nil {
		return nil, err
	}
	recipients, err := s.Outbox.SetRecipients(ctx, tx, p, id, to)
	if err != nil {
		return nil, err
	}
	number, err := s.Auth.RecordUnlessRevoked(ctx, tx, p, "alert_created", resource(id), c.Definition)
	if err != nil {
		return nil, err
	}
	var others int // cannot grow meanwhile, since the record has locked the system log
	if err := tx.QueryRow(ctx, `SELECT count(*) FROM alerts WHERE log = $1`, log).Scan(&others); err != nil {
		return nil, err
	} else if others >= maxAlerts {
		return nil, problem.New(problem.Conflict, "a tenant may have %d alerts; delete one first, or make one with group_by for many", maxAlerts)
	}
	var delay event.Micros
	if c.rule.Below && !c.rule.Grouped {
		delay = min(c.rule.Length, event.Micros(headStart.Microseconds()))
	}
	definition, err := json.Marshal(c.Definition, json.Deterministic(true))
	shown, shownErr := outbox.WithoutSecrets(recipients)
	if err = cmp.Or(err, shownErr); err == nil {
		_, err = tx.Exec(ctx, `INSERT INTO alerts (log, id, number, watch, definition, recipients, as_of, clock, created_by)
			VALUES ($1, $2, $3, $4, $5, $6, $7, `+microsNow+` + $8, $9)`, log, id, number, watches[c.Log], definition, shown, head, int64(delay), p.Party.Name())
	}
	if err != nil {
		return nil, err
	}
	a, err := scanAlert(tx.QueryRow(ctx, selectOne, log, id))
	if err == nil {
		a.To = recipients
	}
	return a, err
}

// Delete removes an alert, and returns how it stood. Its firings end without a notice.
func (s *Service) Delete(ctx context.Context, p *auth.Principal, id uuid.UUID) (last *Alert, err error) {
	if last, err = s.Get(ctx, p, id); err != nil {
		return nil, err
	}
	log := p.EventsLog()
	err = s.Store.Transact(ctx, func(tx pgx.Tx) (err error) {
		if _, err := tx.Exec(ctx, `SELECT FROM alert_watches WHERE log = $1 AND id = $2 FOR UPDATE`, log, watches[last.Log]); err != nil {
			return err
		}
		if last, err = scanAlert(tx.QueryRow(ctx, selectOne, log, id)); err != nil {
			return err
		}
		for _, table := range [...]string{`alert_firings WHERE log = $1 AND alert = $2`, `alerts WHERE log = $1 AND id = $2`} {
			if _, err := tx.Exec(ctx, `DELETE FROM `+table, log, id); err != nil {
				return err
			}
		}
		if _, err := s.Outbox.SetRecipients(ctx, tx, p, id, nil); err != nil {
			return err
		}
		_, err = s.Auth.Record(ctx, tx, p, "alert_deleted", resource(id), told{id, last.Name, last.State})
		return err
	})
	return last, err
}
