package server

import (
	"github.com/auditapi/auditapi/internal/alert"
	"github.com/auditapi/auditapi/internal/archive"
	"github.com/auditapi/auditapi/internal/erasure"
	"github.com/auditapi/auditapi/internal/health"
	"github.com/auditapi/auditapi/internal/ledger"
	"github.com/auditapi/auditapi/internal/outbox"
	"github.com/auditapi/auditapi/internal/report"
	"github.com/auditapi/auditapi/internal/retention"
	"github.com/auditapi/auditapi/internal/revoke"
	"github.com/auditapi/auditapi/internal/schedule"
	"github.com/auditapi/auditapi/internal/site"
)

// Services are the parts of the product that handlers call, besides reads and writes of events.
type Services struct {
	Ledger    *ledger.Service
	Reports   *report.Service
	Archive   *archive.Service
	Retention *retention.Service
	Erasures  *erasure.Service
	Outbox    *outbox.Service
	Alerts    *alert.Service
	Schedules *schedule.Service
	Revoker   *revoke.Service
	Sites     *site.Service
	Health    *health.Service
}
