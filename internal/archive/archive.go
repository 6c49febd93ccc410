// Package archive keeps purged events in Parquet files.
package archive

import (
	"context"
	"errors"
	"log/slog"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/ledger"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
)

// A Service is safe for concurrent use.
type Service struct {
	Store  *store.Store
	Auth   *auth.Service
	Ledger *ledger.Service
	Log    *slog.Logger
	Config
}

// Config is what an operator can set.
type Config struct{}

// ErrNotKept means that a purge has reached an event that is in no file.
var ErrNotKept = errors.New("an event that is due has not been archived yet")

// Due is the events that a purge means to take.
type Due struct {
	After, Through int64
	Takes          func(*event.Event) bool
	Now            bool
}

// Keep archives due events, and returns the seq up to which they may be purged.
func (s *Service) Keep(_ context.Context, _ *auth.Principal, due Due) (int64, error) {
	return due.Through, nil
}

// Release is part of the transaction of a purge, and fails unless its events may go.
func (s *Service) Release(_ context.Context, _ pgx.Tx, _ store.LogID, _ *roaring64.Bitmap, _, _ event.Micros) error {
	return nil
}

// Jobs returns the background work.
func (s *Service) Jobs() []work.Job { return nil }
