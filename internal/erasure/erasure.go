// Package erasure destroys the restricted values of an actor or an entity.
package erasure

import (
	"log/slog"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/report"
	"github.com/auditapi/auditapi/internal/retention"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
)

// A Service is safe for concurrent use.
type Service struct {
	Store     *store.Store
	Auth      *auth.Service
	Retention *retention.Service
	Reports   *report.Service
	Log       *slog.Logger
	Config
}

// Config is what an operator can set.
type Config struct{}

// Jobs returns the background work.
func (s *Service) Jobs() []work.Job { return nil }
