// Package alert tells people when a scope has too many events in a window, or too few.
//
// All the alerts of a log go through a round together, under one lease. The transaction that ends the round moves
// their position, a snapshot and a time, and also records and queues each notice. So a notice is made once, whichever
// servers die, and the next round starts where this one ended, however much later it comes. Package window has the
// logic of a round.
//
// Alerts that differ only in the value of one filter are a family, and share one pass over the new events. A server
// remembers each family's coarse counts, so the usual round reads no old event. It can lose them at any time.
package alert

import (
	"time"

	"github.com/google/uuid"
	"github.com/maypok86/otter/v2"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/outbox"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
)

// A Service is safe for concurrent use.
type Service struct {
	Store  *store.Store
	Auth   *auth.Service
	Outbox *outbox.Service

	// Jobs makes these.
	conditions *otter.Cache[string, *condition] // by definition
	memos      *otter.Cache[string, *memo]      // by log and family
}

// The limits.
const (
	maxAlerts  = 2000 // of a tenant
	maxFirings = 1000 // of an alert: that have not resolved, and that one round both starts and resolves
	maxName    = 200  // bytes
	maxWindow  = 31 * 24 * time.Hour
	cacheBytes = 16 << 20 // of each cache
)

const (
	job       = "alerts"
	workers   = 2
	pollEvery = 250 * time.Millisecond
	leaseTerm = 5 * time.Second

	// A log rests so many times as long as its round took, within bounds. So alerts take a small share of a busy server.
	restFactor = 20
	minRest    = time.Second
	maxRest    = 10 * time.Second
)

// watches has the id by which each log of a tenant is queued.
var watches = map[string]uuid.UUID{scope.EventsLog: {15: 1}, scope.SystemLog: {15: 2}}

// Jobs returns the background work. It is called once.
func (s *Service) Jobs() (jobs []work.Job) {
	s.conditions = otter.Must(&otter.Options[string, *condition]{
		MaximumWeight: cacheBytes, Weigher: func(_ string, c *condition) uint32 { return uint32(c.memory()) },
	})
	s.memos = otter.Must(&otter.Options[string, *memo]{
		MaximumWeight: cacheBytes, Weigher: func(key string, m *memo) uint32 { return uint32(256 + len(key) + m.timelines.Memory()) },
	})
	queue := work.Queue{DB: s.Store, Table: "alert_watches", Term: leaseTerm}
	for range workers {
		jobs = append(jobs, work.Job{Name: job, Every: pollEvery, Step: queue.Turns(s.takeRound)})
	}
	return jobs
}
