package outbox

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/channel"
	"github.com/auditapi/auditapi/internal/listing"
)

// The states of a delivery. The first two are open, and the others finished.
const (
	pending   = "pending"
	parked    = "parked"
	delivered = "delivered"
	discarded = "discarded"
	purged    = "purged"
)

// A Delivery is an event, a batch of events or a notice, on its way to one endpoint.
type Delivery struct {
	Seq        int64      `json:"seq"` // of its first event, or of a notice's record
	MessageID  string     `json:"message_id"`
	State      string     `json:"state"`
	Attempts   int        `json:"attempts"`
	LastError  string     `json:"last_error,omitempty"`
	QueuedAt   time.Time  `json:"queued_at"`
	DueAt      *time.Time `json:"due_at,omitempty"`
	FinishedAt *time.Time `json:"finished_at,omitempty"`

	EventID    uuid.UUID `json:"event_id,omitzero"` // of one event
	Events     int       `json:"events,omitzero"`   // of several
	ThroughSeq int64     `json:"through_seq,omitzero"`
	Sender     uuid.UUID `json:"sender,omitzero"` // of a notice
	Subject    string    `json:"subject,omitempty"`

	endpoint uuid.UUID
	event    uuid.UUID // the first, if it is known
	seqs     []int64
	batch    bool // it is a batch, or was split from one
	sealed   []byte
	notice   channel.Notice
}

const (
	ofEndpoint      = `deliveries WHERE log = $1 AND webhook = $2`
	deliveryColumns = `webhook, seq, event, seqs, sender, notice, state, attempts, last_error, queued_at, due_at, finished_at`
)

// scanDelivery reads the deliveryColumns of a row of p's tenant.
func scanDelivery(p *auth.Principal, row pgx.Row) (d Delivery, err error) {
	var steps []byte
	var sender *uuid.UUID
	err = row.Scan(&d.endpoint, &d.Seq, &d.event, &steps, &sender, &d.sealed, &d.State, &d.Attempts, &d.LastError, &d.QueuedAt, &d.DueAt, &d.FinishedAt)
	if err == nil && sender != nil {
		d.Sender = *sender
		d.notice, err = d.openNotice(p)
	}
	d.seqs, d.batch = decodeSeqs(d.Seq, steps), steps != nil
	d.describe()
	return d, err
}

// describe sets the members that follow from the others.
func (d *Delivery) describe() {
	d.EventID, d.Events, d.ThroughSeq, d.Subject = d.event, 0, 0, d.notice.Subject
	if n := len(d.seqs); n > 1 {
		d.EventID, d.Events, d.ThroughSeq = uuid.Nil, n, d.seqs[n-1]
	}
	// A restore can give a seq to another event, and a purge frees an id, so it takes more than either to name a message.
	name := binary.AppendVarint(d.event[:], d.Seq)
	if d.batch || d.sealed != nil {
		name = append(binary.AppendVarint(name, d.QueuedAt.UnixMicro()), d.encodeSeqs()...)
	}
	d.MessageID = "msg_" + uuid.NewSHA1(d.endpoint, name).String()
}

// Deliveries returns a page of an endpoint's deliveries, by seq.
//
//completeness:page
func (s *Service) Deliveries(ctx context.Context, p *auth.Principal, k Kind, id uuid.UUID, rawQuery string) (listing.Page, error) {
	e, err := s.find(ctx, p, k, id)
	if err != nil {
		return listing.Page{}, err
	}
	filters := map[string]listing.Filter{"state": {Text: `state`, Choices: []string{pending, parked, delivered, discarded, purged}, Changes: true}}
	if k == Destinations {
		filters["sender"] = listing.Filter{Text: `sender::text`}
	}
	return listing.List[Delivery]{
		Select: deliveryColumns, From: ofEndpoint, Number: `seq`, Filters: filters,
		Scan: func(row pgx.Row) (Delivery, error) { return scanDelivery(p, row) },
	}.Page(ctx, s.Store, p, rawQuery, e.log, e.ID)
}

// moves has, for each state, the change in the number of events or notices in it.
type moves map[string]int

// count brings an endpoint's row up to date with its deliveries.
func (m moves) count(ctx context.Context, tx pgx.Tx, e *endpoint) error {
	_, err := tx.Exec(ctx, `
		UPDATE webhooks SET pending = pending + $3, parked = parked + $4, delivered = delivered + $5, discarded = discarded + $6, purged = purged + $7,
			send_at = (SELECT min(d.due_at) FROM deliveries d WHERE d.log = $1 AND d.webhook = $2 AND d.finished_at IS NULL),
			open = (SELECT count(*) FROM deliveries d WHERE d.log = $1 AND d.webhook = $2 AND d.finished_at IS NULL)
		WHERE log = $1 AND id = $2`, e.log, e.ID, m[pending], m[parked], m[delivered], m[discarded], m[purged])
	return err
}
