package outbox

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/channel"
	"github.com/auditapi/auditapi/internal/problem"
)

// The channels of destinations.
const (
	byWebhook = "webhook"
	byEmail   = "email"
	bySMS     = "sms"
)

const maxRecipients = 10 // of a sender

// maxDestinations bounds a tenant's destinations, and with them what its messages can cost the operator.
var maxDestinations = map[string]int{byWebhook: 2000, byEmail: 1000, bySMS: 100}

// An Address is where notices go. It has one member. An answer shows only the origin of a webhook, whose URL may be a secret.
type Address struct {
	Webhook string `json:"webhook,omitempty"`
	Email   string `json:"email,omitempty"`
	SMS     string `json:"sms,omitempty"`
}

// A Destination is an address of a tenant's, which all its senders to that address share.
type Destination struct {
	Status
	Address
}

// A Recipient is one of the destinations of a sender.
type Recipient struct {
	Address
	Destination uuid.UUID `json:"destination"`
	Secret      string    `json:"secret,omitempty"` // of a webhook; it is to be shown once, and not stored
}

// WithoutSecrets returns the JSON of some recipients, for their sender to keep and show.
func WithoutSecrets(recipients []Recipient) ([]byte, error) {
	recipients = slices.Clone(recipients)
	for i := range recipients {
		recipients[i].Secret = ""
	}
	return json.Marshal(recipients)
}

func (e *endpoint) address() Address {
	switch e.channel {
	case byEmail:
		return Address{Email: e.target.Address}
	case bySMS:
		return Address{SMS: e.target.Address}
	}
	return Address{Webhook: e.target.origin()}
}

// destinationOf returns the endpoint of an address. Its id and its secret depend only on the tenant and the address.
func (s *Service) destinationOf(p *auth.Principal, a Address) (e *endpoint, err error) {
	e = &endpoint{log: p.EventsLog(), target: target{Address: a.Email + a.SMS}}
	switch {
	case a.Webhook != "" && a == Address{Webhook: a.Webhook}:
		e.channel, err = byWebhook, channel.CheckURL(s.Allow, a.Webhook)
		e.target.URL, e.target.Secret = a.Webhook, secretOf(p.TenantKey.Derive("signing notices to "+a.Webhook))
	case a.Email != "" && a == Address{Email: a.Email}:
		if e.channel, err = byEmail, channel.CheckEmail(a.Email); s.Mailer == nil {
			err = errNoMailer
		}
	case a.SMS != "" && a == Address{SMS: a.SMS}:
		if e.channel, err = bySMS, channel.CheckPhone(a.SMS); s.Twilio == nil {
			err = errNoTwilio
		}
	default:
		err = errors.New(`it must be one of {"webhook": URL}, {"email": ADDRESS} and {"sms": NUMBER}`)
	}
	e.ID = uuid.NewSHA1(uuid.Nil, p.TenantKey.Derive("the destination "+e.target.URL+e.target.Address))
	return e, err
}

var (
	errNoMailer = errors.New("this server sends no email; its operator can set --smtp")
	errNoTwilio = errors.New("this server sends no SMS; its operator can set --twilio-account")
)

// SetRecipients says where the notices of a sender, such as an alert, go from now on. With none, the sender is forgotten.
// It locks destinations, so it must come before anything is put on record in tx. Whether p may is not checked here.
func (s *Service) SetRecipients(ctx context.Context, tx pgx.Tx, p *auth.Principal, sender uuid.UUID, to []Address) ([]Recipient, error) {
	if len(to) > maxRecipients {
		return nil, problem.New(problem.InvalidBody, "to may have %d addresses", maxRecipients)
	}
	recipients, destinations, ids := []Recipient{}, []*endpoint{}, [][16]byte{}
	for i, address := range to {
		e, err := s.destinationOf(p, address)
		if err == nil && slices.Contains(ids, [16]byte(e.ID)) {
			err = errors.New("it is given twice")
		}
		if err != nil {
			return nil, problem.New(problem.InvalidBody, "to[%d]: %v", i, err)
		}
		recipients, destinations, ids = append(recipients, Recipient{e.address(), e.ID, e.target.Secret}), append(destinations, e), append(ids, e.ID)
	}
	if err := s.keepDestinations(ctx, tx, p, destinations); err != nil {
		return nil, err
	}
	batch := &pgx.Batch{}
	batch.Queue(`DELETE FROM recipients WHERE log = $1 AND sender = $2`, p.EventsLog(), sender)
	batch.Queue(`INSERT INTO recipients (log, sender, destination) SELECT $1, $2, * FROM unnest($3::uuid[])`, p.EventsLog(), sender, ids)
	return recipients, tx.SendBatch(ctx, batch).Close()
}

// keepDestinations locks the rows of destinations, in the order of their ids, and creates those that are new.
func (s *Service) keepDestinations(ctx context.Context, tx pgx.Tx, p *auth.Principal, destinations []*endpoint) error {
	slices.SortFunc(destinations, func(a, b *endpoint) int { return bytes.Compare(a.ID[:], b.ID[:]) })
	var made []*endpoint
	for _, e := range destinations {
		var number int64
		sealed, settings, err := e.seal(p)
		if err == nil {
			err = tx.QueryRow(ctx, `INSERT INTO webhooks (log, id, channel, number, target, selection, after_seq, created_by) VALUES ($1, $2, $3, 0, $4, $5, 0, '')
				ON CONFLICT (log, id) DO UPDATE SET channel = excluded.channel RETURNING number`, e.log, e.ID, e.channel, sealed, settings).Scan(&number)
		}
		if err != nil {
			return err
		} else if number == 0 {
			made = append(made, e)
		}
	}
	for _, e := range made {
		number, err := s.Auth.Record(ctx, tx, p, e.activity("created"), e.resource(), map[string]string{"channel": e.channel})
		if err != nil {
			return err
		}
		var all int
		if err := tx.QueryRow(ctx, `SELECT count(*) FROM webhooks WHERE log = $1 AND channel = $2`, e.log, e.channel).Scan(&all); err != nil {
			return err
		} else if most := maxDestinations[e.channel]; all > most {
			return problem.New(problem.Conflict, "a tenant may have %d destinations by %s; GET /v1/destinations lists them", most, e.channel)
		}
		if _, err := tx.Exec(ctx, `UPDATE webhooks SET number = $3 WHERE log = $1 AND id = $2`, e.log, e.ID, number); err != nil {
			return err
		}
	}
	return nil
}

// dropIfUnused deletes a destination that has no senders, notices or deliveries left. The caller must have locked it.
func (e *endpoint) dropIfUnused(ctx context.Context, tx pgx.Tx) error {
	var used bool
	err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM recipients WHERE log = $1 AND destination = $2)
		OR EXISTS (SELECT FROM notices WHERE log = $1 AND destination = $2) OR EXISTS (SELECT FROM `+ofEndpoint+`)`, e.log, e.ID).Scan(&used)
	if err == nil && !used {
		_, err = tx.Exec(ctx, `DELETE FROM webhooks WHERE log = $1 AND id = $2`, e.log, e.ID)
	}
	return err
}
