package agent

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/site"
)

// A position is an event's number, and the words in which a server keeps it.
type position struct {
	n    int64
	text string
}

// nonceSize is how many random bytes begin a sealed event.
const nonceSize = 12

// positionAt spells out an event's number with the random start of its ciphertext. So a spool that has been
// restored or copied, and has given the number to another event, does not take the position for its own.
func positionAt(n int64, sealed []byte) position {
	if n == 0 {
		return position{}
	}
	return position{n, fmt.Sprintf("%d.%.*x", n, nonceSize, sealed)}
}

// locate returns the spool's own position for a number, and whether it still has the event.
func (s *Spool) locate(ctx context.Context, n int64) (p position, found bool, err error) {
	var sealed []byte
	if err = s.reads.QueryRowContext(ctx, `SELECT sealed FROM events WHERE n = ?`, n).Scan(&sealed); errors.Is(err, sql.ErrNoRows) {
		return positionAt(n, nil), false, nil
	}
	return positionAt(n, sealed), true, err
}

// recognise reads a server's position, and reports whether this spool can have given it.
func (s *Spool) recognise(ctx context.Context, text string, head int64) (p position, ours bool, err error) {
	p.text = text
	if read, _ := fmt.Sscanf(text, "%d.", &p.n); read == 0 || p.n < 1 || p.n > head {
		return p, text == "", nil
	}
	own, found, err := s.locate(ctx, p.n)
	return p, own == p || !found, err
}

// A batch is what follows a position.
type batch struct {
	events []waiting
	to     position
	lost   int64 // events up to there that the spool no longer has
}

// A waiting event is one to deliver.
type waiting struct {
	n          int64
	id         uuid.UUID
	text       []byte // nil if it does not decrypt
	wasRefused bool
	refusal    *refusal // on this try
}

// A refusal says why an event cannot be stored.
type refusal struct{ code, detail string }

var damaged = &refusal{"damaged", "it does not decrypt: the spool has been damaged"}

// open returns an event's id and, unless its row is damaged, its text.
func (f *Folder) open(storedID, sealed []byte) (id uuid.UUID, text []byte) {
	copy(id[:], storedID)
	text, _ = f.key.Open(id, sealed)
	return id, text
}

// after returns the events that follow a position: about so many bytes of them, and at least one if there is any.
func (s *Spool) after(ctx context.Context, from position, maxBytes int) (b batch, err error) {
	var found int64
	err = s.read(ctx, func(tx *sql.Tx) error {
		var e waiting
		var id, sealed sql.RawBytes
		err := eachRow(tx, []any{&e.n, &id, &sealed, &e.wasRefused}, func() bool {
			if found, b.to = found+1, positionAt(e.n, sealed); id == nil { // it was released
				return true
			}
			if e.id, e.text = s.open(id, sealed); e.text == nil {
				e.refusal = damaged
			}
			b.events, maxBytes, e.refusal = append(b.events, e), maxBytes-len(sealed), nil
			return maxBytes > 0
		}, `SELECT n, id, sealed, n IN (SELECT n FROM refusals) FROM events WHERE n > ? ORDER BY n LIMIT ?`, from.n, site.MaxAdvance)
		if err == nil && found == 0 {
			err = tx.QueryRow(`SELECT head FROM spool`).Scan(&b.to.n)
			b.to = positionAt(b.to.n, nil)
		}
		return err
	})
	b.lost = b.to.n - from.n - found
	return b, err
}

// setAside keeps the refused events of a batch from expiring. No position may pass them before it returns.
func (s *Spool) setAside(ctx context.Context, b batch) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		for _, e := range b.events {
			if e.refusal == nil {
				continue
			}
			_, err := tx.Exec(`INSERT INTO refusals (n, code, detail) SELECT n, ?2, ?3 FROM events WHERE n = ?1 AND id IS NOT NULL
				ON CONFLICT DO UPDATE SET code = ?2, detail = ?3`, e.n, e.refusal.code, e.refusal.detail)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// confirm records that a server's log is at the end of a batch, which may be empty, and may lie behind.
func (s *Spool) confirm(ctx context.Context, server, siteID string, b batch) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		for _, e := range b.events {
			if e.wasRefused && e.refusal == nil {
				if _, err := tx.Exec(`DELETE FROM refusals WHERE n = ?`, e.n); err != nil {
					return err
				}
			}
		}
		now := time.Now()
		var before int64
		err := tx.QueryRow(`SELECT confirmed FROM spool`).Scan(&before)
		if err == nil && b.to.n > before {
			_, err = tx.Exec(`INSERT OR REPLACE INTO confirmations (second, n) VALUES (?, ?)`, now.Unix(), b.to.n)
		} else if err == nil && b.to.n < before {
			_, err = tx.Exec(`UPDATE confirmations SET n = ?1 WHERE n > ?1`, b.to.n)
		}
		if err != nil {
			return err
		}
		_, err = tx.Exec(`UPDATE spool SET overflowing = overflowing AND ?1 <= confirmed, confirmed = ?1, lost = lost + ?2,
			server = ?3, site_id = ?4, contact_at = ?5`, b.to.n, b.lost, server, siteID, now.UnixMicro())
		return err
	})
}
