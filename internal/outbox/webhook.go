package outbox

import (
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
)

// A Selection says which events a webhook is sent, and what of each.
type Selection struct {
	Log    string     `json:"log"`
	Scope  url.Values `json:"scope"`
	Fields []string   `json:"fields,omitempty"`
}

// parse refuses whatever touches a restricted field: even a filter on one would tell of its values.
func (s Selection) parse() (scope.Filters, event.Projection, error) {
	filters, err := scope.ParseClear(s.Scope)
	if err != nil {
		return nil, event.Projection{}, fmt.Errorf("scope: %w", err)
	}
	projection, err := event.ParseProjection(s.Fields)
	switch {
	case err != nil:
		err = fmt.Errorf("fields: %w", err)
	case projection.Fields&event.Restricted != 0:
		err = errors.New("fields: restricted fields are never sent; the receiver can read them with a key")
	case len(s.Fields) > scope.MaxValues:
		err = fmt.Errorf("fields has more than %d names", scope.MaxValues)
	case s.Log != scope.EventsLog && s.Log != scope.SystemLog:
		err = errors.New("log must be events or system")
	}
	return filters, projection, err
}

// A Webhook is a subscription, as its tenant sees it.
type Webhook struct {
	ID     uuid.UUID `json:"id"`
	Origin string    `json:"origin"`
	Secret string    `json:"secret,omitempty"` // only when it has just been made
	Selection
	CreatedBy  string    `json:"created_by,omitempty"`
	CreatedAt  time.Time `json:"created_at"`
	State      string    `json:"state"`
	LastError  string    `json:"last_error,omitempty"`
	AfterSeq   int64     `json:"after_seq"`
	Behind     int64     `json:"behind"`
	Missed     int64     `json:"missed"`
	Deliveries Counts    `json:"deliveries"`

	log      store.LogID
	target   target
	failures int
}

// Counts are how many deliveries are in each state, cleared ones included.
type Counts struct {
	Pending   int64 `json:"pending"`
	Parked    int64 `json:"parked"`
	Delivered int64 `json:"delivered"`
	Discarded int64 `json:"discarded"`
	Purged    int64 `json:"purged"`
}

// A target is the part of a webhook that is stored encrypted.
type target struct{ URL, Secret string }

// disabled is the state of a webhook that is never due, since its receiver has asked for no more.
const disabled = "disabled"

const cipherPurpose = "webhooks"

func (w *Webhook) thing() *ingest.Thing { return &ingest.Thing{Type: "webhook", ID: w.ID.String()} }

const webhookColumns = `log, id, target, selection, created_at, after_seq, (SELECT head FROM logs WHERE logs.id = log) - after_seq,
	missed, pending, parked, delivered, discarded, purged, failures, last_error, coalesce(created_by, ''), due_at IS NULL`

// scanWebhook reads the webhookColumns of a row of p's tenant.
func scanWebhook(p *auth.Principal, row pgx.Row) (*Webhook, error) {
	w := &Webhook{State: "active"}
	var sealed, selection []byte
	var stopped bool
	n := &w.Deliveries
	err := row.Scan(&w.log, &w.ID, &sealed, &selection, &w.CreatedAt, &w.AfterSeq, &w.Behind,
		&w.Missed, &n.Pending, &n.Parked, &n.Delivered, &n.Discarded, &n.Purged, &w.failures, &w.LastError, &w.CreatedBy, &stopped)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, errNoWebhook
	} else if err != nil {
		return nil, err
	}
	plain, err := p.TenantKey.Cipher(cipherPurpose).Open(nil, nil, sealed, append(w.ID[:], selection...))
	if err != nil {
		return nil, fmt.Errorf("webhook %v does not decrypt: it has been changed in the database", w.ID)
	}
	if err := errors.Join(json.Unmarshal(plain, &w.target), json.Unmarshal(selection, &w.Selection)); err != nil {
		return nil, err
	}
	if u, err := url.Parse(w.target.URL); err == nil {
		w.Origin = u.Scheme + "://" + u.Host
	}
	switch {
	case stopped:
		w.State = disabled
	case n.Pending+n.Parked >= maxOpen:
		w.State = "blocked"
	case w.failures > 0:
		w.State = "failing"
	}
	return w, nil
}
