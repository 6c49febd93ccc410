package outbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/listing"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
)

// A Request asks for a webhook.
type Request struct {
	URL string `json:"url"`
	Selection
	AfterSeq *int64 `json:"after_seq"` // nil for the log's head
}

const (
	managing = "managing webhooks"
	ofTenant = `webhooks WHERE log IN ($1, $2)`
)

var errNoWebhook = problem.New(problem.NotFound, "no webhook has that id; GET /v1/webhooks lists them")

// Create makes a webhook, and returns it with its secret. p must be able to read what it will be sent.
func (s *Service) Create(ctx context.Context, p *auth.Principal, r Request) (*Webhook, error) {
	if err := cmp.Or(p.Administer(managing), p.RequireKey("making a webhook")); err != nil {
		return nil, err
	}
	r.Log = cmp.Or(r.Log, scope.EventsLog)
	if _, _, err := r.parse(); err != nil {
		return nil, problem.New(problem.InvalidBody, "%v", err)
	}
	grant, err := p.Gate(auth.Access{Log: r.Log})
	if err != nil {
		return nil, err
	}
	if err := checkURL(s.Allow, r.URL); err != nil {
		return nil, problem.New(problem.InvalidBody, "url: %v", err)
	}
	w := &Webhook{ID: uuid.New(), Selection: r.Selection, log: grant.Log}
	if err := s.Store.Pool().QueryRow(ctx, `SELECT head FROM logs WHERE id = $1`, w.log).Scan(&w.AfterSeq); err != nil {
		return nil, err
	}
	if r.AfterSeq != nil {
		if *r.AfterSeq < 0 || *r.AfterSeq > w.AfterSeq {
			return nil, problem.New(problem.InvalidBody, "after_seq must be from 0 to the log's head, which is %d", w.AfterSeq)
		}
		w.AfterSeq = *r.AfterSeq
	}
	var random [32]byte
	rand.Read(random[:])
	w.target = target{URL: r.URL, Secret: "whsec_" + base64.StdEncoding.EncodeToString(random[:])}
	err = s.Store.Transact(ctx, func(tx pgx.Tx) (err error) {
		w, err = s.insert(ctx, tx, p, w)
		return err
	})
	if err != nil {
		return nil, err
	}
	w.Secret = w.target.Secret
	return w, nil
}

func (s *Service) insert(ctx context.Context, tx pgx.Tx, p *auth.Principal, w *Webhook) (*Webhook, error) {
	plain, err := json.Marshal(w.target)
	selection, err2 := json.Marshal(w.Selection)
	if err := errors.Join(err, err2); err != nil {
		return nil, err
	}
	number, err := s.Auth.Record(ctx, tx, p, "webhook_created", w.thing(), struct {
		Selection
		AfterSeq int64 `json:"after_seq"`
	}{w.Selection, w.AfterSeq})
	if err == nil {
		err = s.Auth.Confirm(ctx, tx, p)
	}
	if err != nil {
		return nil, err
	}
	var others int // cannot grow meanwhile, since the record has locked the system log
	if err := tx.QueryRow(ctx, `SELECT count(*) FROM `+ofTenant, p.EventsLog(), p.SystemLog()).Scan(&others); err != nil {
		return nil, err
	} else if others >= maxWebhooks {
		return nil, problem.New(problem.Conflict, "a tenant may have %d webhooks; delete one first", maxWebhooks)
	}
	sealed := p.TenantKey.Cipher(cipherPurpose).Seal(nil, nil, plain, append(w.ID[:], selection...))
	_, err = tx.Exec(ctx, `INSERT INTO webhooks (log, id, number, target, selection, after_seq, created_by) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		w.log, w.ID, number, sealed, selection, w.AfterSeq, p.Party.Name())
	if err != nil {
		return nil, err
	}
	return reload(ctx, tx, p, w)
}

// reload returns w as a transaction sees it.
func reload(ctx context.Context, tx pgx.Tx, p *auth.Principal, w *Webhook) (*Webhook, error) {
	return scanWebhook(p, tx.QueryRow(ctx, `SELECT `+webhookColumns+` FROM webhooks WHERE log = $1 AND id = $2`, w.log, w.ID))
}

// Get returns a webhook of p's tenant.
func (s *Service) Get(ctx context.Context, p *auth.Principal, id uuid.UUID) (*Webhook, error) {
	if err := p.Administer(managing); err != nil {
		return nil, err
	}
	return scanWebhook(p, s.Store.Pool().QueryRow(ctx, `SELECT `+webhookColumns+` FROM `+ofTenant+` AND id = $3`, p.EventsLog(), p.SystemLog(), id))
}

// List returns a page of the webhooks of p's tenant.
//
//completeness:page
func (s *Service) List(ctx context.Context, p *auth.Principal, rawQuery string) (listing.Page, error) {
	if err := p.Administer(managing); err != nil {
		return listing.Page{}, err
	}
	return listing.List[*Webhook]{
		Select: webhookColumns, From: ofTenant, Number: `number`,
		Scan: func(row pgx.Row) (*Webhook, error) { return scanWebhook(p, row) },
	}.Page(ctx, s.Store, p, rawQuery, p.EventsLog(), p.SystemLog())
}

// Delete removes a webhook and its deliveries, and returns how it stood, which is also what it records.
func (s *Service) Delete(ctx context.Context, p *auth.Principal, id uuid.UUID) (last *Webhook, err error) {
	err = s.change(ctx, p, id, func(tx pgx.Tx, w *Webhook) error {
		last = w
		for _, table := range [...]string{`deliveries WHERE log = $1 AND webhook = $2`, `webhooks WHERE log = $1 AND id = $2`} {
			if _, err := tx.Exec(ctx, `DELETE FROM `+table, w.log, w.ID); err != nil {
				return err
			}
		}
		_, err := s.Auth.Record(ctx, tx, p, "webhook_deleted", w.thing(), struct {
			AfterSeq   int64  `json:"after_seq"`
			Deliveries Counts `json:"deliveries"`
		}{w.AfterSeq, w.Deliveries})
		return err
	})
	return last, err
}

// change runs do in a transaction that has a webhook of p's tenant locked.
func (s *Service) change(ctx context.Context, p *auth.Principal, id uuid.UUID, do func(pgx.Tx, *Webhook) error) error {
	w, err := s.Get(ctx, p, id)
	if err != nil {
		return err
	}
	return s.Store.Transact(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT FROM webhooks WHERE log = $1 AND id = $2 FOR UPDATE`, w.log, w.ID); err != nil {
			return err
		}
		w, err := reload(ctx, tx, p, w)
		if err != nil {
			return err
		}
		return do(tx, w)
	})
}
