// Package schedule makes one report run for each whole day, week or month.
//
// A schedule is a cursor into the calendar. It asks for the run of its next period with an idempotency key that names
// the period, so however often it asks there is one run. Once that has ended, one transaction moves the cursor and
// makes the notice. So no period is missed or doubled, whichever servers die, and however long none runs.
package schedule

import (
	"time"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/outbox"
	"github.com/auditapi/auditapi/internal/report"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
)

// A Service is safe for concurrent use.
type Service struct {
	Store   *store.Store
	Auth    *auth.Service
	Reports *report.Service
	Outbox  *outbox.Service
}

// The limits.
const (
	maxSchedules = 100 // of a tenant
	maxName      = 200 // bytes
	maxBackfill  = 400 // periods that have ended when a schedule is made
	maxGrace     = 31 * 24 * time.Hour
)

const (
	job       = "report schedules"
	leaseTerm = 5 * time.Second
)

// Jobs returns the background work.
func (s *Service) Jobs() []work.Job {
	queue := work.Queue{DB: s.Store, Table: "report_schedules", Term: leaseTerm}
	return []work.Job{{Name: job, Every: 500 * time.Millisecond, Step: queue.Turns(s.takeTurn)}}
}
