// Package retention deletes events when a policy says so, and at no other time.
//
// One lock for each log guards its policies and its holds. Whatever changes them takes it, and so does each
// batch of a purge, which then reads both afresh. So once the placing of a hold or the change of a policy has
// been acknowledged, no event goes that it keeps.
//
// received_at never falls as seq rises, so the events that are old enough are a range of seq. Each policy has
// a cursor in it, which a batch moves in the transaction that deletes. Whatever might free an event behind a
// cursor puts the cursor back to the start.
package retention

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/archive"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/report"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
)

// A Service is safe for concurrent use.
type Service struct {
	Store   *store.Store
	Auth    *auth.Service
	Archive *archive.Service
	Reports *report.Service
	Log     *slog.Logger
	Config
}

// Config is what an operator can set.
type Config struct {
	OnlyWhenAsked bool // the server applies no policy by itself
}

const (
	dueInterval     = time.Second
	turnTime        = 5 * time.Second // how long one log is purged before the next gets a turn
	retryTime       = 30 * time.Second
	reclaimInterval = 3 * time.Second
	restFactor      = 4
)

// Jobs returns the background work.
func (s *Service) Jobs() []work.Job {
	if s.OnlyWhenAsked {
		return nil
	}
	var afterReclaiming rest
	reclaim := func(ctx context.Context) (bool, error) { return false, afterReclaiming.do(ctx, s.reclaimIfRecent) }
	failed := map[store.LogID]time.Time{}
	apply := func(ctx context.Context) (bool, error) { return s.applyDue(ctx, failed) }
	return []work.Job{{Name: "retention", Every: dueInterval, Step: apply}, {Name: "reclaiming", Every: reclaimInterval, Step: reclaim}}
}

// A rest limits work that may achieve nothing to a small share of the time.
type rest struct{ until time.Time }

// do runs work, unless the pause after the last run has not ended. That pause is restFactor times as long as the run
// took.
func (r *rest) do(ctx context.Context, work func(context.Context) error) error {
	began := time.Now()
	if began.Before(r.until) {
		return nil
	}
	err := work(ctx)
	r.until = time.Now().Add(restFactor * time.Since(began))
	return err
}

// applyDue gives a turn to each log that has a policy due. A failed purge is recorded under its tenant's name, and
// blocks no other tenant or server. failed has the time of this server's last failure in each log, which is not
// retried for retryTime.
//
//completeness:required
func (s *Service) applyDue(ctx context.Context, failed map[store.LogID]time.Time) (more bool, err error) {
	rows, _ := s.Store.Pool().Query(ctx, `SELECT DISTINCT log FROM policies WHERE due_at <= $1 AND keep_seconds > 0`, time.Now().UnixMicro())
	logs, err := pgx.CollectRows(rows, pgx.RowTo[store.LogID])
	for _, log := range logs {
		if time.Since(failed[log]) < retryTime {
			continue
		}
		p, failure := s.Auth.OperatorOf(ctx, log)
		if failure != nil {
			err = errors.Join(err, failure)
			continue
		}
		r := &run{Service: s, as: p, log: log, background: true, deadline: time.Now().Add(turnTime)}
		//completeness:ignore a policy stays due until its cursor has passed every event that is
		if failure = r.apply(ctx); failure != nil && ctx.Err() == nil {
			s.Log.ErrorContext(ctx, "a purge failed and will be tried again", "tenant", p.Tenant, "error", failure)
			failed[log] = time.Now()
		} else {
			more = more || r.outOfTime
		}
	}
	return more, err
}

// jobOf returns the name under which `status` shows how the last purge of a tenant went.
func jobOf(tenant string) string { return "purge of " + tenant }

// Purged returns how many events have been purged from all logs, and when the last were.
func (s *Service) Purged(ctx context.Context) (events int64, last time.Time, err error) {
	return s.purged(ctx, `true`)
}

func (s *Service) purged(ctx context.Context, condition string, args ...any) (events int64, last time.Time, err error) {
	var at *time.Time
	err = s.Store.Pool().QueryRow(ctx, `SELECT coalesce(sum(events), 0)::bigint, max(purged_at) FROM purge_traces WHERE `+condition, args...).Scan(&events, &at)
	if at != nil {
		last = at.UTC()
	}
	return events, last, err
}
