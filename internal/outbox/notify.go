package outbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/channel"
	"github.com/auditapi/auditapi/internal/ingest"
)

// A Notice is something that a sender, such as an alert, has to tell. It must hold no restricted value.
type Notice struct {
	Activity string // in the system log, such as "alert_fired"
	Kind     string // of the sender, such as "alert"
	Sender   uuid.UUID

	Subject, Text string // plain text, which may be a user's
	Link          string // a URL, or a path on this server
	Data          any    // for programs, and the record's context
}

const noticePurpose = "notices"

// Notify puts a notice on record, queues it for the sender's recipients, and returns the record's seq. It locks only
// the system log, so it may be called wherever [auth.Service.Record] may.
func (s *Service) Notify(ctx context.Context, tx pgx.Tx, p *auth.Principal, n Notice) (int64, error) {
	if strings.HasPrefix(n.Link, "/") {
		n.Link = s.PublicURL + n.Link
	}
	data, err := json.Marshal(n.Data, json.Deterministic(true))
	plain, err2 := json.Marshal(channel.Notice{
		Type: "audit." + n.Activity, Timestamp: time.Now().UTC().Truncate(time.Microsecond), Subject: n.Subject, Message: n.Text, Link: n.Link, Data: data,
	}.Tidy())
	if err := errors.Join(err, err2); err != nil {
		return 0, err
	}
	seq, err := s.Auth.Record(ctx, tx, p, n.Activity, &ingest.Resource{Type: n.Kind, ID: n.Sender.String()}, n.Data)
	if err != nil {
		return 0, err
	}
	_, err = tx.Exec(ctx, `INSERT INTO notices (log, destination, seq, sender, notice)
		SELECT log, destination, $3, sender, $4 FROM recipients WHERE log = $1 AND sender = $2`,
		p.EventsLog(), n.Sender, seq, p.TenantKey.Cipher(noticePurpose).Seal(nil, nil, plain, n.Sender[:]))
	return seq, err
}

// openNotice returns the notice of a delivery of p's tenant.
func (d *Delivery) openNotice(p *auth.Principal) (n channel.Notice, err error) {
	plain, err := p.TenantKey.Cipher(noticePurpose).Open(nil, nil, d.sealed, d.Sender[:])
	if err != nil {
		return n, fmt.Errorf("the notice of seq %d does not decrypt: it has been changed in the database", d.Seq)
	}
	err = json.Unmarshal(plain, &n)
	return n, err
}
