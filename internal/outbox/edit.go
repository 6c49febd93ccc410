package outbox

import (
	"cmp"
	"context"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/problem"
)

// An Edit replaces those parts of a webhook that it has.
type Edit struct {
	URL     Member[string]            `json:"url"`
	Headers Member[map[string]string] `json:"headers"`
	Scope   Member[url.Values]        `json:"scope"`
	Fields  Member[[]string]          `json:"fields"`
	Format  Member[string]            `json:"format"`
	Batch   Member[int]               `json:"batch"`
}

// A Member of an edit may be left out. A null puts its default back, as in a JSON merge patch.
type Member[T any] struct {
	Value T
	Given bool
}

// UnmarshalJSONFrom notes that m was given.
func (m *Member[T]) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	m.Given = true
	return json.UnmarshalDecode(d, &m.Value)
}

// replace does nothing unless m was given. Then it stores m's value in *value, and appends name to names.
func (m Member[T]) replace(value *T, name string, names []string) []string {
	if !m.Given {
		return names
	}
	*value = m.Value
	return append(names, name)
}

// apply returns the names of the members that it has set.
func (edit Edit) apply(e *endpoint) (set []string) {
	if edit.URL.Given && edit.URL.Value != e.target.URL {
		e.target.Headers = nil // or whoever can edit could have them sent to a server of their own
	}
	set = edit.URL.replace(&e.target.URL, "url", set)
	set = edit.Headers.replace(&e.target.Headers, "headers", set)
	set = edit.Scope.replace(&e.settings.Scope, "scope", set)
	set = edit.Fields.replace(&e.settings.Fields, "fields", set)
	set = edit.Format.replace(&e.settings.Format, "format", set)
	return edit.Batch.replace(&e.settings.Batch, "batch", set)
}

// Edit changes a webhook, which keeps its place in the log and its deliveries.
func (s *Service) Edit(ctx context.Context, p *auth.Principal, id uuid.UUID, edit Edit) (*Webhook, error) {
	return s.takeOver(ctx, p, id, "edited", func(_ pgx.Tx, e *endpoint) (any, error) {
		set := edit.apply(e)
		return struct {
			Settings
			Set []string `json:"set"`
		}{e.settings, set}, cmp.Or(e.permit(p), s.checkTarget(e.target))
	})
}

// Resume has a webhook that is paused or disabled go on from where it was.
func (s *Service) Resume(ctx context.Context, p *auth.Principal, id uuid.UUID) (*Webhook, error) {
	return s.takeOver(ctx, p, id, "resumed", func(tx pgx.Tx, e *endpoint) (any, error) {
		_, err := tx.Exec(ctx, `UPDATE webhooks SET paused = false WHERE log = $1 AND id = $2`, e.log, e.ID)
		return struct{}{}, err
	})
}

// takeOver changes a webhook and makes p's key its owner, so that the webhook ends when that key does. Otherwise a
// leaked key could redirect another key's webhook, which would survive the revocation. Pending deliveries are retried
// at once, since the change may have fixed them.
func (s *Service) takeOver(ctx context.Context, p *auth.Principal, id uuid.UUID, what string,
	do func(pgx.Tx, *endpoint) (details any, err error),
) (w *Webhook, err error) {
	key, err := s.answerer(ctx, p)
	if err != nil {
		return nil, err
	}
	err = s.change(ctx, p, Webhooks, id, func(tx pgx.Tx, e *endpoint) error {
		if err := e.permit(p); err != nil {
			return err
		}
		oldURL := e.target.URL
		details, err := do(tx, e)
		if err != nil {
			return err
		}
		// A turn that is under way may go on, unless it could disable the webhook for its old URL or key.
		outdated := e.target.URL != oldURL || e.CreatedBy != key.ID
		batch := &pgx.Batch{}
		batch.Queue(`UPDATE deliveries SET due_at = now() WHERE log = $1 AND webhook = $2 AND finished_at IS NULL AND due_at > now()`, e.log, e.ID)
		batch.Queue(`UPDATE webhooks SET lease = NULL, due_at = now(), failures = 0, last_error = ''
			WHERE log = $1 AND id = $2 AND (lease IS NULL OR $3)`, e.log, e.ID, outdated)
		if err := cmp.Or(tx.SendBatch(ctx, batch).Close(), moves{}.count(ctx, tx, e)); err != nil {
			return err
		}
		if _, err := s.recordBy(ctx, tx, p, e, what, details); err != nil {
			return err
		}
		e.CreatedBy, e.ExpiresAt = key.ID, key.ExpiresAt
		w, err = e.save(ctx, tx, p)
		return err
	})
	return w, err
}

// Pause gives a webhook no further turn until it is resumed. Its events wait in the log.
func (s *Service) Pause(ctx context.Context, p *auth.Principal, id uuid.UUID) (w *Webhook, err error) {
	err = s.change(ctx, p, Webhooks, id, func(tx pgx.Tx, e *endpoint) error {
		tag, err := tx.Exec(ctx, `UPDATE webhooks SET paused = true WHERE log = $1 AND id = $2 AND NOT paused`, e.log, e.ID)
		if err == nil && tag.RowsAffected() > 0 {
			_, err = s.Auth.Record(ctx, tx, p, e.activity("paused"), e.resource(), struct{}{})
		}
		if err == nil {
			w, err = e.save(ctx, tx, p)
		}
		return err
	})
	return w, err
}

// DefaultOverlap is how long a webhook's old secret signs beside its new one, unless it is told otherwise.
const DefaultOverlap = 24 * time.Hour

const maxOverlap = 30 * 24 * time.Hour

// RotateSecret gives a webhook a new secret, and returns it with that. The old one signs too for a while.
func (s *Service) RotateSecret(ctx context.Context, p *auth.Principal, id uuid.UUID, overlap time.Duration) (w *Webhook, err error) {
	err = s.change(ctx, p, Webhooks, id, func(tx pgx.Tx, e *endpoint) error {
		if err := cmp.Or(p.RequireKey("changing a webhook's secret"), e.permit(p)); err != nil {
			return err
		} else if overlap < 0 || overlap > maxOverlap {
			return problem.New(problem.InvalidBody, "overlap must be from 0s to %v", maxOverlap)
		}
		to := &e.target
		to.Secret, to.OldSecret, to.OldSecretEnds = newSecret(), to.Secret, time.Now().Add(overlap).UTC().Truncate(time.Second)
		if _, err := s.recordBy(ctx, tx, p, e, "secret_rotated", map[string]any{"old_secret_expires_at": to.OldSecretEnds}); err != nil {
			return err
		}
		if w, err = e.save(ctx, tx, p); err == nil {
			w.Secret = to.Secret
		}
		return err
	})
	return w, err
}

// Recheck gives a webhook of p's tenant a turn soon, in which it stops if its key no longer lets it go on.
func (s *Service) Recheck(ctx context.Context, p *auth.Principal, id uuid.UUID) error {
	return s.change(ctx, p, Webhooks, id, func(tx pgx.Tx, e *endpoint) error {
		_, err := tx.Exec(ctx, `UPDATE webhooks SET clear_at = now() WHERE log = $1 AND id = $2`, e.log, e.ID)
		return err
	})
}
