package outbox

import (
	"cmp"
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/channel"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
)

// A Request asks for a webhook.
type Request struct {
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	Settings
	AfterSeq *int64 `json:"after_seq"` // nil for the log's head
}

// Create makes a webhook, and returns it with its secret. p must be able to read what it will be sent.
func (s *Service) Create(ctx context.Context, p *auth.Principal, r Request) (w *Webhook, err error) {
	r.Log = cmp.Or(r.Log, scope.EventsLog)
	e := &endpoint{settings: r.Settings, target: target{Target: channel.Target{URL: r.URL, Headers: r.Headers, Secret: newSecret()}}}
	e.ID = uuid.New()
	key, err := s.answerer(ctx, p)
	if err == nil {
		err = e.permit(p)
	}
	if err = cmp.Or(err, s.checkTarget(e.target)); err != nil {
		return nil, err
	}
	if err := s.Store.Pool().QueryRow(ctx, `SELECT head FROM logs WHERE id = $1`, e.log).Scan(&e.AfterSeq); err != nil {
		return nil, err
	}
	if r.AfterSeq != nil {
		if *r.AfterSeq < 0 || *r.AfterSeq > e.AfterSeq {
			return nil, problem.New(problem.InvalidBody, "after_seq must be from 0 to the log's head, which is %d", e.AfterSeq)
		}
		e.AfterSeq = *r.AfterSeq
	}
	e.CreatedBy, e.ExpiresAt = key.ID, key.ExpiresAt
	err = s.Store.Transact(ctx, func(tx pgx.Tx) error {
		if err := s.insert(ctx, tx, p, e); err != nil {
			return err
		}
		w, err = e.save(ctx, tx, p)
		return err
	})
	if err != nil {
		return nil, err
	}
	w.Secret = e.target.Secret
	return w, nil
}

// answerer returns p's key, if that may own a webhook. A webhook ends when its owner is revoked or expires.
func (s *Service) answerer(ctx context.Context, p *auth.Principal) (auth.Key, error) {
	if err := cmp.Or(Webhooks.authorize(p), p.RequireKey("making or changing a webhook")); err != nil {
		return auth.Key{}, err
	}
	return s.Auth.Key(ctx, p, p.KeyID)
}

// permit fails unless a webhook's settings are valid, and p may read what they send. It sets the log that they name.
func (e *endpoint) permit(p *auth.Principal) error {
	plan, err := e.settings.parse()
	if err != nil {
		return scope.Problem(problem.InvalidBody, err)
	}
	grant, err := p.Gate(auth.Access{Log: e.settings.Log, Fields: plan.projection.Fields})
	e.log = grant.Log
	return err
}

func (s *Service) checkTarget(t target) error {
	if err := channel.CheckURL(s.Allow, t.URL); err != nil {
		return problem.New(problem.InvalidBody, "url: %v", err)
	}
	if err := channel.CheckHeaders(t.Headers); err != nil {
		return problem.New(problem.InvalidBody, "headers: %v", err)
	}
	return nil
}

// insert makes the row of a webhook, for [endpoint.save] to fill.
func (s *Service) insert(ctx context.Context, tx pgx.Tx, p *auth.Principal, e *endpoint) error {
	number, err := s.recordBy(ctx, tx, p, e, "created", struct {
		Settings
		AfterSeq int64 `json:"after_seq"`
	}{e.settings, e.AfterSeq})
	if err != nil {
		return err
	}
	var others int // cannot grow meanwhile, since the record has locked the system log
	if err := tx.QueryRow(ctx, `SELECT count(*) FROM `+Webhooks.ofTenant(), p.EventsLog(), p.SystemLog()).Scan(&others); err != nil {
		return err
	} else if others >= maxWebhooks {
		return problem.New(problem.Conflict, "a tenant may have %d webhooks; delete one first", maxWebhooks)
	}
	_, err = tx.Exec(ctx, `INSERT INTO webhooks (log, id, number, target, selection, after_seq) VALUES ($1, $2, $3, '', '', $4)`, e.log, e.ID, number, e.AfterSeq)
	return err
}

// recordBy records what p has done to e, unless p's key has been revoked meanwhile.
func (s *Service) recordBy(ctx context.Context, tx pgx.Tx, p *auth.Principal, e *endpoint, what string, details any) (int64, error) {
	return s.Auth.RecordUnlessRevoked(ctx, tx, p, e.activity(what), e.resource(), details)
}

// save stores what a tenant may set of a webhook, and returns the webhook as it then is.
func (e *endpoint) save(ctx context.Context, tx pgx.Tx, p *auth.Principal) (*Webhook, error) {
	sealed, settings, err := e.seal(p)
	if err != nil {
		return nil, err
	}
	_, err = tx.Exec(ctx, `UPDATE webhooks SET target = $3, selection = $4, batched = $5, created_by = $6, expires_at = $7 WHERE log = $1 AND id = $2`,
		e.log, e.ID, sealed, settings, e.webhook().Batch > 1, e.CreatedBy, e.ExpiresAt)
	if err == nil {
		e, err = e.reload(ctx, tx, p)
	}
	if err != nil {
		return nil, err
	}
	return e.webhook(), nil
}

// Delete removes a webhook and its deliveries, and returns how it stood, which is also what it records.
func (s *Service) Delete(ctx context.Context, p *auth.Principal, id uuid.UUID) (last *Webhook, err error) {
	err = s.change(ctx, p, Webhooks, id, func(tx pgx.Tx, e *endpoint) error {
		last = e.webhook()
		for _, table := range [...]string{ofEndpoint, `webhooks WHERE log = $1 AND id = $2`} {
			if _, err := tx.Exec(ctx, `DELETE FROM `+table, e.log, e.ID); err != nil {
				return err
			}
		}
		_, err := s.Auth.Record(ctx, tx, p, e.activity("deleted"), e.resource(), struct {
			AfterSeq   int64  `json:"after_seq"`
			Deliveries Counts `json:"deliveries"`
		}{e.AfterSeq, e.Deliveries})
		return err
	})
	return last, err
}
