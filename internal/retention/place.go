package retention

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/listing"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
)

// The limits on holds, all of which each batch reads.
const (
	maxHolds       = 1000 // in force
	maxScopeBytes  = 32 << 10
	maxReasonBytes = 1 << 10
)

// Place puts a hold on a scope, which is given as the parameters of a list. With none it is the whole log.
func (s *Service) Place(ctx context.Context, p *auth.Principal, params url.Values, reason string) (Hold, error) {
	if err := p.Administer("placing a hold"); err != nil {
		return Hold{}, err
	}
	now := time.Now().UTC().Truncate(time.Microsecond)
	h := Hold{ID: event.NewID(now), Reason: reason, CreatedBy: p.Party.Name(), PlacedAt: now}
	var err error
	switch h.scope, h.Scope, err = scope.ParseFixed(params, now); {
	case err != nil:
		return Hold{}, scope.Problem(problem.InvalidBody, fmt.Errorf("scope: %w", err))
	case h.scope.From == h.scope.To:
		return Hold{}, problem.New(problem.InvalidBody, "scope: from and to are the same time, so it would hold nothing; to is exclusive")
	case sizeOf(h.Scope) > maxScopeBytes:
		return Hold{}, problem.New(problem.InvalidBody, "scope is longer than %d bytes; place several holds", maxScopeBytes)
	case strings.TrimSpace(reason) == "" || len(reason) > maxReasonBytes || !utf8.ValidString(reason):
		return Hold{}, problem.New(problem.InvalidBody, "reason must say why, in at most %d bytes", maxReasonBytes)
	}
	return h, s.Store.Transact(ctx, func(tx pgx.Tx) error {
		holds, err := s.LockHolds(ctx, tx, p.EventsLog())
		if err != nil {
			return err
		}
		if len(holds) >= maxHolds {
			return problem.New(problem.Conflict, "a tenant has at most %d holds in force; release one, or give one several values", maxHolds)
		}
		if h.Number, err = s.record(ctx, tx, p, "hold_placed", &h); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `INSERT INTO holds (log, id, number, scope, reason, placed_at, created_by) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			p.EventsLog(), h.ID, h.Number, h.Scope.Encode(), []byte(reason), now, h.CreatedBy)
		return err
	})
}

// Release ends a hold, and restarts the purges and erasures from which it kept events. Releasing it again does
// nothing.
func (s *Service) Release(ctx context.Context, p *auth.Principal, id uuid.UUID) (h Hold, err error) {
	if err := p.Administer("releasing a hold"); err != nil {
		return Hold{}, err
	}
	err = s.Store.Transact(ctx, func(tx pgx.Tx) error {
		if err := s.Store.LockRules(ctx, tx, int32(p.EventsLog())); err != nil {
			return err
		}
		h, err = scanHold(tx.QueryRow(ctx, `SELECT `+holdColumns+` FROM holds WHERE log = $1 AND id = $2`, p.EventsLog(), id))
		if errors.Is(err, pgx.ErrNoRows) {
			return problem.New(problem.NotFound, "the tenant has no hold %v", id)
		} else if err != nil || h.ReleasedAt != nil {
			return err
		}
		h.ReleasedAt = new(time.Now().UTC().Truncate(time.Microsecond))
		var batch pgx.Batch
		batch.Queue(`UPDATE holds SET released_at = $3 WHERE log = $1 AND id = $2`, p.EventsLog(), id, h.ReleasedAt)
		batch.Queue(`UPDATE policies SET done = 0 WHERE log = $1`, p.EventsLog())
		batch.Queue(`UPDATE erasures SET last_seq = 0, erased = 0, already_erased = 0, held = 0, held_by = '{}',
			place = '{}', finished_at = NULL WHERE log = $1 AND held_by ? $2`, p.EventsLog(), id.String())
		if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
			return err
		}
		_, err = s.record(ctx, tx, p, "hold_released", &h)
		return err
	})
	return h, err
}

func (s *Service) record(ctx context.Context, tx pgx.Tx, p *auth.Principal, activity string, h *Hold) (int64, error) {
	return s.Auth.Record(ctx, tx, p, activity, &ingest.Resource{Type: "hold", ID: h.ID.String()}, struct {
		Scope  url.Values `json:"scope"`
		Reason string     `json:"reason"`
	}{h.Scope, h.Reason})
}

var holdList = listing.List[Hold]{
	Select: holdColumns, From: "holds WHERE log = $1", Number: "number", Scan: scanHold,
	Filters: map[string]listing.Filter{
		"state": {Text: `CASE WHEN released_at IS NULL THEN 'active' ELSE 'released' END`, Choices: []string{"active", "released"}, Changes: true},
	},
}

// ListHolds returns a page of holds, released ones too.
//
//completeness:page
func (s *Service) ListHolds(ctx context.Context, p *auth.Principal, rawQuery string) (listing.Page, error) {
	if err := p.Administer("listing holds"); err != nil {
		return listing.Page{}, err
	}
	return holdList.Page(ctx, s.Store, p, rawQuery, p.EventsLog())
}

// InForce returns the holds that have not been released.
func (s *Service) InForce(ctx context.Context, p *auth.Principal) (Holds, error) {
	if err := p.Administer("listing holds"); err != nil {
		return nil, err
	}
	return holdsOf(ctx, s.Store.Pool(), p.EventsLog())
}

// sizeOf returns the length of a scope as a query before it is percent-encoded, which can treble that of a filter.
func sizeOf(params url.Values) int {
	text, _ := url.QueryUnescape(params.Encode())
	return len(text)
}
