package outbox

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/channel"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/listing"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/store"
)

// A Kind of endpoint is also its name in the system log.
type Kind string

// The kinds.
const (
	Webhooks     Kind = "webhook"
	Destinations Kind = "destination"
)

// ofTenant selects the endpoints of a kind in two logs.
func (k Kind) ofTenant() string {
	if k == Webhooks {
		return `webhooks WHERE log IN ($1, $2) AND channel = ''`
	}
	return `webhooks WHERE log IN ($1, $2) AND channel <> ''`
}

func (k Kind) authorize(p *auth.Principal) error { return p.Administer("managing " + string(k) + "s") }

// A Status is what a tenant sees of any endpoint.
type Status struct {
	ID         uuid.UUID `json:"id"`
	Seq        int64     `json:"seq"` // of the record of its creation
	CreatedAt  time.Time `json:"created_at"`
	State      string    `json:"state"`
	LastError  string    `json:"last_error,omitempty"`
	Deliveries Counts    `json:"deliveries"`
}

// Counts are how many events or notices are in each state, cleared ones included.
type Counts struct {
	Pending   int64 `json:"pending"`
	Parked    int64 `json:"parked"`
	Delivered int64 `json:"delivered"`
	Discarded int64 `json:"discarded"`
	Purged    int64 `json:"purged"`
}

// An endpoint is a row of the table webhooks.
type endpoint struct {
	Status
	Progress // of a webhook
	settings Settings

	log      store.LogID
	channel  string // of a destination
	target   target
	disabled bool // it is never due
	open     int
	failures int
}

// A target is the part of an endpoint that is stored encrypted.
type target struct {
	channel.Target
	Address string `json:",omitempty"` // of a mailbox or a phone
}

func (t target) origin() string {
	if u, err := url.Parse(t.URL); err == nil && t.URL != "" {
		return u.Scheme + "://" + u.Host
	}
	return ""
}

func (e *endpoint) kind() Kind {
	if e.channel == "" {
		return Webhooks
	}
	return Destinations
}

func (e *endpoint) resource() *ingest.Resource {
	return &ingest.Resource{Type: string(e.kind()), ID: e.ID.String()}
}

// activity returns the name in the system log of something that has happened to e.
func (e *endpoint) activity(what string) string { return string(e.kind()) + "_" + what }

const cipherPurpose = "webhooks"

// seal returns the columns target and selection. The target is encrypted, with the selection as its authenticated
// data.
func (e *endpoint) seal(p *auth.Principal) (sealed, settings []byte, err error) {
	plain, err := json.Marshal(e.target)
	settings, err2 := json.Marshal(e.settings)
	return p.TenantKey.Cipher(cipherPurpose).Seal(nil, nil, plain, append(e.ID[:], settings...)), settings, errors.Join(err, err2)
}

const endpointColumns = `log, id, number, channel, target, selection, created_at, after_seq, (SELECT head FROM logs WHERE logs.id = log) - after_seq,
	missed, pending + (SELECT count(*) FROM notices WHERE notices.log = webhooks.log AND destination = id),
	parked, delivered, discarded, purged, open, failures, last_error, coalesce(created_by, ''), expires_at, paused, due_at IS NULL`

// scan reads the endpointColumns of a row of p's tenant.
func (k Kind) scan(p *auth.Principal, row pgx.Row) (*endpoint, error) {
	e := &endpoint{}
	var sealed, settings []byte
	var paused bool
	n := &e.Deliveries
	err := row.Scan(&e.log, &e.ID, &e.Seq, &e.channel, &sealed, &settings, &e.CreatedAt, &e.AfterSeq, &e.Behind, &e.Missed, &n.Pending, &n.Parked,
		&n.Delivered, &n.Discarded, &n.Purged, &e.open, &e.failures, &e.LastError, &e.CreatedBy, &e.ExpiresAt, &paused, &e.disabled)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, problem.New(problem.NotFound, "no %s has that id; GET /v1/%[1]ss lists them", k)
	} else if err != nil {
		return nil, err
	}
	plain, err := p.TenantKey.Cipher(cipherPurpose).Open(nil, nil, sealed, append(e.ID[:], settings...))
	if err != nil {
		return nil, fmt.Errorf("%s %v does not decrypt: it has been changed in the database", k, e.ID)
	}
	switch {
	case e.disabled:
		e.State = "disabled"
	case paused:
		e.State = "paused"
	case e.open >= maxOpen:
		e.State = "blocked"
	case e.failures > 0:
		e.State = "failing"
	default:
		e.State = "active"
	}
	return e, errors.Join(json.Unmarshal(plain, &e.target), json.Unmarshal(settings, &e.settings))
}

// reload returns e as a transaction sees it.
func (e *endpoint) reload(ctx context.Context, tx pgx.Tx, p *auth.Principal) (*endpoint, error) {
	return e.kind().scan(p, tx.QueryRow(ctx, `SELECT `+endpointColumns+` FROM webhooks WHERE log = $1 AND id = $2`, e.log, e.ID))
}

// find returns an endpoint of p's tenant.
func (s *Service) find(ctx context.Context, p *auth.Principal, k Kind, id uuid.UUID) (*endpoint, error) {
	if err := k.authorize(p); err != nil {
		return nil, err
	}
	return k.scan(p, s.Store.Pool().QueryRow(ctx, `SELECT `+endpointColumns+` FROM `+k.ofTenant()+` AND id = $3`, p.EventsLog(), p.SystemLog(), id))
}

// Get returns a [Webhook] or a [Destination] of p's tenant.
func (s *Service) Get(ctx context.Context, p *auth.Principal, k Kind, id uuid.UUID) (any, error) {
	return show(s.find(ctx, p, k, id))
}

func show(e *endpoint, err error) (any, error) {
	switch {
	case err != nil:
		return nil, err
	case e.kind() == Webhooks:
		return e.webhook(), nil
	}
	return Destination{e.Status, e.address()}, nil
}

// List returns a page of the endpoints of p's tenant.
//
//completeness:page
func (s *Service) List(ctx context.Context, p *auth.Principal, k Kind, rawQuery string) (listing.Page, error) {
	if err := k.authorize(p); err != nil {
		return listing.Page{}, err
	}
	return listing.List[any]{
		Select: endpointColumns, From: k.ofTenant(), Number: `number`,
		Scan: func(row pgx.Row) (any, error) { return show(k.scan(p, row)) },
	}.Page(ctx, s.Store, p, rawQuery, p.EventsLog(), p.SystemLog())
}

// change runs do in a transaction that has an endpoint of p's tenant locked.
func (s *Service) change(ctx context.Context, p *auth.Principal, k Kind, id uuid.UUID, do func(pgx.Tx, *endpoint) error) error {
	e, err := s.find(ctx, p, k, id)
	if err != nil {
		return err
	}
	return s.Store.Transact(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT FROM webhooks WHERE log = $1 AND id = $2 FOR UPDATE`, e.log, e.ID); err != nil {
			return err
		}
		e, err := e.reload(ctx, tx, p)
		if err != nil {
			return err
		}
		return do(tx, e)
	})
}
