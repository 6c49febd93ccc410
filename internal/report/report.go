// Package report makes large extracts as jobs.
package report

import (
	"log/slog"

	"github.com/auditapi/auditapi/internal/auth"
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

// Jobs returns the background work.
func (s *Service) Jobs() []work.Job { return nil }
