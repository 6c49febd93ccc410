package agent

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/auditapi/auditapi/api"
	"github.com/auditapi/auditapi/internal/datadir/claim"
)

// A standing is a report, and the numbers behind its backlog.
type standing struct {
	api.SiteReport
	head, confirmed int64
}

// standing returns how the spool stands with the events up to a number confirmed, or by default as it is.
func (f *Folder) standing(ctx context.Context, confirmed sql.NullInt64) (s standing, err error) {
	var oldest sql.NullInt64
	err = f.reads.QueryRowContext(ctx, `SELECT token, tenant, name, head, coalesce(?1, confirmed), (SELECT count(*) FROM refusals),
		(SELECT received_at FROM events WHERE n > coalesce(?1, confirmed) ORDER BY n LIMIT 1) FROM spool`, confirmed).
		Scan(&s.Token, &s.Tenant, &s.Name, &s.head, &s.confirmed, &s.Refused, &oldest)
	s.Backlog, s.OldestWaitingAt = s.head-s.confirmed, timeOf(oldest)
	return s, err
}

func timeOf(micros sql.NullInt64) *time.Time {
	if !micros.Valid {
		return nil
	}
	return new(time.UnixMicro(micros.Int64).UTC())
}

// Status is how a spool and its agent are doing.
type Status struct {
	Name   string `json:"name"`
	Tenant string `json:"tenant,omitempty"`
	SiteID string `json:"site_id,omitempty"` // in the server's list
	URL    string `json:"url,omitempty"`     // where the agent listens, if it is running

	Received        int64      `json:"received"` // since the spool was made
	Backlog         int64      `json:"backlog"`
	OldestWaitingAt *time.Time `json:"oldest_waiting_at"`
	Kept            int64      `json:"kept"` // confirmed, and still there to be sent again
	Refused         int64      `json:"refused"`
	Lost            int64      `json:"lost"`
	Bytes           int64      `json:"bytes"`
	MaxBytes        int64      `json:"max_bytes"`

	Server        string     `json:"server,omitempty"` // the last to answer
	LastContactAt *time.Time `json:"last_contact_at"`
	Problems      []string   `json:"problems"` // what needs an operator
}

// Status needs no secret.
func (f *Folder) Status(ctx context.Context) (Status, error) {
	now, err := f.standing(ctx, sql.NullInt64{})
	if err != nil {
		return Status{}, err
	}
	s := Status{
		Name: now.Name, Tenant: now.Tenant, Received: now.head, Backlog: now.Backlog, OldestWaitingAt: now.OldestWaitingAt, Refused: now.Refused,
	}
	var contact sql.NullInt64
	var overflowing bool
	var failure string
	err = f.read(ctx, func(tx *sql.Tx) (err error) {
		if _, s.Bytes, err = sizes(tx); err != nil {
			return err
		}
		return tx.QueryRow(`SELECT site_id, max(confirmed - expired, 0), lost, max_bytes, server, contact_at, overflowing, failure FROM spool`).
			Scan(&s.SiteID, &s.Kept, &s.Lost, &s.MaxBytes, &s.Server, &contact, &overflowing, &failure)
	})
	if err != nil {
		return s, err
	}
	s.LastContactAt = timeOf(contact)
	if s.URL, err = claim.Address(f.dir); errors.Is(err, claim.ErrNotRunning) {
		s.Problems, err = append(s.Problems, "the agent is not running"), nil
	} else if failure != "" {
		s.Problems = append(s.Problems, "forwarding fails: "+failure)
	}
	if overflowing {
		s.Problems = append(s.Problems, "the spool or its disk is full, and new events are being turned away")
	}
	if s.Refused > 0 {
		s.Problems = append(s.Problems, "some events cannot be stored; see `auditapi agent refused`")
	}
	return s, err
}
