package changes

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pglogrepl"

	"github.com/auditapi/auditapi/internal/source/feed"
)

// A slot does not say who made it or moved it. So before it is put anywhere, a voucher that names the place is
// written to the WAL, further on. A stream that reaches the end of the WAL without meeting the voucher for its
// start began at a place that someone else chose, and changes may lie before it.
const voucherPrefix = "auditapi.position"

const (
	// statusInterval is the longest that the database goes without word.
	statusInterval = 10 * time.Second
	// moveInterval is the shortest time between two vouchers.
	moveInterval = 200 * time.Millisecond
	// voucherBytes is more WAL than a voucher takes. So short a move can wait, or each would call for the next.
	voucherBytes = 300
)

// vouchFor returns the statement that writes a voucher for the slot $1 at the lsn that a FROM item gives.
func vouchFor(from string) string {
	return `SELECT pg_logical_emit_message(true, '` + voucherPrefix + `', $1::text || ' ' || lsn::text) FROM ` + from
}

// A position is how far a stream has come.
type position struct {
	safe, told pglogrepl.LSN
	vouched    bool          // for the start; until then the slot stays there
	horizon    pglogrepl.LSN // the end of the WAL at the start
	movedAt    time.Time
	toldAt     time.Time // zero if the database has asked
}

// locate reads the slot's position. The stream must have the slot, so that nobody else can move it.
func (s *stream) locate(ctx context.Context) error {
	err := s.catalog.QueryRow(ctx, `SELECT confirmed_flush_lsn::text, pg_current_wal_flush_lsn()::text
		FROM pg_replication_slots WHERE slot_name = $1`, s.slot).Scan(&s.told, &s.horizon)
	s.safe = s.told
	return classify(err)
}

func (s *stream) advance(to pglogrepl.LSN) { s.feed.Then(func() { s.safe = max(s.safe, to) }) }

func (s *stream) takeVoucher(content []byte) {
	s.vouched = s.vouched || string(content) == s.slot+" "+s.told.String()
}

// report moves the slot if that is due or the stream is ending, and gives the database its sign of life.
func (s *stream) report(ctx context.Context, ending bool) error {
	if !s.vouched && s.safe >= s.horizon {
		return gapError("something other than auditapi has made or moved the slot " + s.slot)
	}
	pause := moveInterval
	if s.safe-s.told < voucherBytes {
		pause = statusInterval
	}
	asked := s.toldAt.IsZero() // as by a database that cannot shut down until the slot has moved
	if s.vouched && s.safe > s.told && (ending || asked || time.Since(s.movedAt) > pause) {
		ctx, cancel := context.WithTimeout(ctx, feed.RetryBudget)
		defer cancel()
		if _, err := s.catalog.Exec(ctx, vouchFor(`(SELECT $2::text::pg_lsn AS lsn) AS safe`), s.slot, s.safe.String()); err != nil {
			return classify(fmt.Errorf("note the slot's position: %w", err))
		}
		s.told, s.movedAt = s.safe, time.Now()
	} else if time.Since(s.toldAt) < statusInterval {
		return nil
	}
	s.toldAt = time.Now()
	return feed.Passing(pglogrepl.SendStandbyStatusUpdate(ctx, s.conn, pglogrepl.StandbyStatusUpdate{WALWritePosition: s.told}))
}

func gapError(cause string) error {
	return fmt.Errorf("%s, so changes may have been lost; to put that on record and go on, "+
		"run auditapi consume postgres setup --accept-gap", cause)
}
