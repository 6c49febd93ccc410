// Package report makes large extracts: as runs, whose results it keeps, and as exports, which it hands out
// piece by piece.
//
// Both are one walk over a fixed snapshot, cut into the pieces of a file. The walk's cursor and the state of
// the file's hash are all that lies between two pieces. A run saves them in the transaction that stores the
// piece, under its lease, and an export gives them to its caller, encrypted. So any server can go on, no row
// is lost or repeated, and a manifest is only ever signed for bytes that a server made of a whole read.
//
//completeness:required
package report

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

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

	once sync.Once
	wake chan struct{}
}

// Config is what an operator can set.
type Config struct {
	Workers int           // how many runs a server works on at once
	Lease   time.Duration // how long a run waits for a worker that has gone silent
}

// The defaults of a Config.
const (
	DefaultWorkers = 2
	DefaultLease   = 15 * time.Second
)

const job = "reports"

// Jobs returns the background work.
func (s *Service) Jobs() []work.Job {
	jobs := []work.Job{{Name: "report expiry", Every: 10 * time.Second, Step: s.expire}}
	for range cmp.Or(s.Workers, DefaultWorkers) {
		jobs = append(jobs, work.Job{Name: job, Every: time.Second, Wake: s.wakeUp(), Step: s.step})
	}
	return jobs
}

// wakeUp returns the channel by which a new run ends the pause of one of this server's workers.
func (s *Service) wakeUp() chan struct{} {
	s.once.Do(func() { s.wake = make(chan struct{}, 1) })
	return s.wake
}

func (s *Service) queue() work.Queue {
	return work.Queue{DB: s.Store, Table: "report_runs", Term: cmp.Or(s.Lease, DefaultLease)}
}

// Backlogs returns how many runs are unfinished, and when the oldest of them was made.
func Backlogs(ctx context.Context, db work.Querier) (work.Backlogs, error) {
	return work.QueryBacklogs(ctx, db, `SELECT log, count(*), min(created_at) FROM report_runs WHERE due_at IS NOT NULL GROUP BY log`)
}
