// Package site keeps what remote sites report of themselves.
package site

import (
	"log/slog"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
)

// A Service is safe for concurrent use.
type Service struct {
	Store *store.Store
	Auth  *auth.Service

	Log *slog.Logger
	Config
}

// Config is what an operator can set.
type Config struct{}

// Jobs returns the background work.
func (s *Service) Jobs() []work.Job { return nil }
