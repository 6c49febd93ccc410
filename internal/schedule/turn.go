package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/report"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
)

const (
	turnMemory = 4 << 20
	maxWait    = 10 * time.Minute // after which the maker's rights are checked again
	patience   = 3                // failed turns in a row, at which a schedule says that it is failing
)

func (s *Service) takeTurn(ctx context.Context, lease *work.Lease) error {
	t := &turn{Service: s, lease: lease}
	return t.settle(ctx, lease.Keep(ctx, func(ctx context.Context) error { return admit.Step(ctx, job, turnMemory, t.run) }))
}

// A turn is one server's lease on one schedule.
type turn struct {
	*Service
	lease    *work.Lease
	operator *auth.Principal
	schedule *Schedule
	attempts int

	// One of these comes of it.
	outcome *Outcome
	wait    time.Duration
}

// run asks for the next period's run, if that is due. It can be stopped and run again.
func (t *turn) run(ctx context.Context) (err error) {
	if t.operator, err = t.Auth.OperatorOf(ctx, store.LogID(t.lease.Log)); err != nil {
		return err
	}
	var now time.Time
	err = t.Store.Pool().QueryRow(ctx, `SELECT attempts, now() FROM report_schedules WHERE log = $1 AND id = $2`, t.lease.Log, t.lease.ID).Scan(&t.attempts, &now)
	if errors.Is(err, pgx.ErrNoRows) {
		return work.ErrLeaseLost
	} else if err != nil {
		return err
	}
	if t.schedule, err = t.Get(ctx, t.operator, t.lease.ID); err != nil {
		return err
	}
	maker, err := t.Auth.Holder(ctx, t.schedule.CreatedBy)
	if err != nil {
		return err
	}
	if t.wait = min(t.schedule.Next.DueAt.Sub(now), maxWait); t.wait <= 0 {
		return t.order(ctx, maker, now)
	}
	caller, err := t.Auth.Describe(ctx, maker)
	if caller.ExpiresAt != nil {
		t.wait = max(min(t.wait, caller.ExpiresAt.Sub(now)), time.Second)
	}
	return err
}

// hopeless has the problems that would keep a period from ever having a run.
var hopeless = []problem.Code{problem.Purged, problem.TooLarge, problem.InvalidParameter, problem.InvalidBody, problem.Conflict}

// order makes the period's run, or finds the one that an earlier turn made.
func (t *turn) order(ctx context.Context, maker *auth.Principal, now time.Time) error {
	s := t.schedule
	run, err := t.Reports.Create(ctx, maker, report.Order{
		Request: s.plan.requestFor(s.Next.Period), Keep: time.Duration(s.ExpiresIn) * time.Second,
		IdempotencyKey: fmt.Sprintf("schedule %v from %d", s.ID, s.Next.From.Unix()),
	})
	// A small run is waited for, so that a schedule soon catches up.
	for pause := 10 * time.Millisecond; err == nil && unfinished(run) && now.Sub(run.CreatedAt) < time.Second && pause < 200*time.Millisecond; pause *= 2 {
		time.Sleep(pause)
		run, err = t.Reports.Get(ctx, maker, run.ID)
	}
	o := &Outcome{Period: s.Next.Period, Status: run.Status, Run: run.ID}
	switch {
	case slices.Contains(hopeless, problem.CodeOf(err)):
		o.Status, o.Error = report.Failed, err.Error()
	case err != nil:
		return err
	case unfinished(run):
		t.wait = min(now.Sub(run.CreatedAt)/4, 10*time.Second) + 100*time.Millisecond
		return nil
	case run.Status == report.Succeeded:
		o.Count, o.AsOf = &run.RowsTotal, &run.AsOf
		if o.Late, err = t.late(ctx, maker, run.AsOf); err != nil {
			return err
		}
	case run.Error != nil:
		o.Error = run.Error.Detail
	default:
		o.Error = "its run was " + run.Status
	}
	t.outcome = o
	return nil
}

func unfinished(run report.Run) bool {
	return run.Status == report.Queued || run.Status == report.Running
}

// late counts the events of the last period that came after its run, up to a snapshot. It returns nil if it cannot.
func (t *turn) late(ctx context.Context, maker *auth.Principal, asOf int64) (*int64, error) {
	last := t.schedule.Last
	if last == nil || last.AsOf == nil {
		return nil, nil
	}
	events, grant, err := t.schedule.plan.requestFor(last.Period).Check(maker)
	if err != nil {
		return nil, err
	}
	events.AfterSeq, events.Beyond, events.Reads, events.RetainedOnly = *last.AsOf, 0, 0, true
	var count int64
	page, err := t.Store.Log(grant.Log, maker.TenantKey).Ask(ctx, events, store.Snapshot{AsOf: asOf}, func(log *query.Log, sel query.Selection) (err error) {
		count, err = log.Count(ctx, sel)
		return err
	})
	if err != nil || page.Purged {
		return nil, err
	}
	return &count, nil
}

// settle saves what came of the turn, gives up the lease, and returns any fault of the server's.
func (t *turn) settle(ctx context.Context, failure error) error {
	switch s := t.schedule; {
	case s == nil || errors.Is(failure, work.ErrLeaseLost):
		return failure
	case problem.CodeOf(failure) == problem.Unauthorized:
		return t.Stop(ctx, t.operator, s.ID, "the rights of its maker have ended: "+failure.Error())
	case failure != nil:
		return errors.Join(failure, t.lease.Commit(ctx, func(tx pgx.Tx) error { return t.postpone(ctx, tx, failure) }))
	}
	return t.lease.Commit(ctx, func(tx pgx.Tx) error { return t.advance(ctx, tx) })
}

// advance moves past a period that has its outcome, or else waits.
func (t *turn) advance(ctx context.Context, tx pgx.Tx) (err error) {
	next, last := t.schedule.Next.From, []byte(nil)
	if t.outcome != nil {
		if last, err = json.Marshal(t.outcome); err != nil {
			return err
		}
		next, t.wait = t.outcome.To, 0
	}
	_, err = tx.Exec(ctx, `UPDATE report_schedules SET next_from = $3, last_run = coalesce($4, last_run), reason = '',
		due_at = now() + $5::interval, lease = NULL, attempts = 0 WHERE log = $1 AND id = $2`, t.lease.Log, t.lease.ID, next, last, t.wait)
	if err == nil && t.outcome != nil {
		_, err = t.Outbox.Notify(ctx, tx, t.operator, t.schedule.runNotice(t.operator.Tenant, t.outcome))
	}
	return err
}

// postpone waits ever longer after a failed turn. It tells the recipients once.
func (t *turn) postpone(ctx context.Context, tx pgx.Tx, failure error) error {
	reason := ""
	if known, ok := errors.AsType[*problem.Error](failure); ok && t.attempts >= patience {
		reason = known.Detail
	} else if t.attempts >= patience {
		reason = "the server's log says why"
	}
	_, err := tx.Exec(ctx, `UPDATE report_schedules SET reason = $3, due_at = now() + $4::interval, lease = NULL WHERE log = $1 AND id = $2`,
		t.lease.Log, t.lease.ID, cmp.Or(reason, t.schedule.Reason), time.Second<<min(t.attempts, 8))
	if err == nil && reason != "" && t.schedule.State == Active {
		_, err = t.Outbox.Notify(ctx, tx, t.operator, t.schedule.troubleNotice(Failing, reason))
	}
	return err
}
