package retention

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/purged"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
)

// A Hold keeps the events of a scope, present and to come, from any purge or erasure until it is released.
type Hold struct {
	ID         uuid.UUID  `json:"id"`
	Scope      url.Values `json:"scope"`
	Reason     string     `json:"reason"`
	CreatedBy  string     `json:"created_by,omitzero"`
	PlacedAt   time.Time  `json:"placed_at"`
	ReleasedAt *time.Time `json:"released_at,omitzero"`
	Number     int64      `json:"seq"` // of its record in the system log

	scope scope.Scope
}

// Matches reports whether e is in h's scope. e needs only its standard fields.
func (h *Hold) Matches(e *event.Event) bool {
	return h.scope.Has(e)
}

// Holds are those in force in a log, oldest first.
type Holds []Hold

// Covering returns the first hold that matches an event, or nil.
func (holds Holds) Covering(e *event.Event) *Hold {
	for i := range holds {
		if holds[i].Matches(e) {
			return &holds[i]
		}
	}
	return nil
}

func (holds Holds) spared() (spared []purged.SparedScope) {
	for _, h := range holds {
		spared = append(spared, purged.SparedScope{Hold: h.ID.String(), Scope: h.Scope})
	}
	return spared
}

const holdColumns = `id, scope, reason, placed_at, released_at, number, coalesce(created_by, '')`

func scanHold(row pgx.Row) (h Hold, err error) {
	var query string
	var reason []byte
	if err := row.Scan(&h.ID, &query, &reason, &h.PlacedAt, &h.ReleasedAt, &h.Number, &h.CreatedBy); err != nil {
		return h, err
	}
	if h.Reason, h.PlacedAt = string(reason), h.PlacedAt.UTC(); h.ReleasedAt != nil {
		h.ReleasedAt = new(h.ReleasedAt.UTC())
	}
	if h.Scope, err = url.ParseQuery(query); err == nil {
		h.scope, _, err = scope.ParseFixed(h.Scope, h.PlacedAt)
	}
	if err != nil {
		return h, fmt.Errorf("the scope of hold %v is damaged: %s", h.ID, err.Error())
	}
	return h, nil
}

// LockHolds returns the holds in force in a log, and blocks placing and releasing until tx ends. A transaction that
// destroys anything must call it before it locks the log or its report runs.
func (s *Service) LockHolds(ctx context.Context, tx pgx.Tx, log store.LogID) (Holds, error) {
	if err := s.Store.LockRules(ctx, tx, int32(log)); err != nil {
		return nil, err
	}
	return holdsOf(ctx, tx, log)
}

type querier interface {
	Query(context.Context, string, ...any) (pgx.Rows, error)
}

func holdsOf(ctx context.Context, db querier, log store.LogID) (Holds, error) {
	rows, _ := db.Query(ctx, `SELECT `+holdColumns+` FROM holds WHERE log = $1 AND released_at IS NULL ORDER BY number`, int32(log))
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (Hold, error) { return scanHold(row) })
}
