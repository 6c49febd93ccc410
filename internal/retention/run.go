package retention

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/auditapi/auditapi/internal/archive"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
)

// A Result is what a run did, or would do.
type Result struct {
	DryRun   bool  `json:"dry_run"`
	Events   int64 `json:"events"`
	Held     int64 `json:"held"`                         // of the events that had become due since the last run
	Finished bool  `json:"finished"`                     // nothing that was due at its start is left
	Waiting  bool  `json:"waiting_for_reports,omitzero"` // unfinished report runs kept it from finishing
}

// Run applies the policies of p's tenant now. It starts no batch after the deadline, if there is one, and none
// while the tenant has unfinished report runs.
func (s *Service) Run(ctx context.Context, p *auth.Principal, deadline time.Time) (Result, error) {
	if err := p.Administer("purging"); err != nil {
		return Result{}, err
	}
	r := &run{Service: s, as: p, log: p.EventsLog(), deadline: deadline}
	err := r.apply(ctx)
	return r.Result, err
}

// A run applies the policies of one log.
type run struct {
	*Service
	Result
	as         *auth.Principal
	log        store.LogID
	background bool // it is for the policies that are due, and no one waits for it
	deadline   time.Time
	outOfTime  bool
	pace       pace
}

// apply carries the run out, and puts on record how it went.
func (r *run) apply(ctx context.Context) error {
	all, err := policiesOf(ctx, r.Store.Pool(), r.log)
	r.Finished = true
	for i := 0; err == nil && i < len(all) && !r.outOfTime && !r.Waiting; i++ {
		if p := &all[i]; p.Keep != Forever && (!r.background || !p.waits()) {
			err = r.applyPolicy(ctx, p.Group)
		}
	}
	if r.Finished = r.Finished && err == nil; ctx.Err() != nil || len(all) == 0 || err == nil && r.Waiting {
		return err
	}
	return errors.Join(err, work.Report(ctx, r.Store.Pool(), jobOf(r.as.Tenant), err))
}

// errChanged means that the policy changed between the planning of a sweep and one of its batches.
var errChanged = errors.New("the policy has changed")

// maxRefusals is how often in a row the archive may refuse a batch. It does so when a hold has just been released.
const maxRefusals = 5

// applyPolicy purges what is due under one policy, a sweep at a time.
func (r *run) applyPolicy(ctx context.Context, group string) error {
	now, err := r.now(ctx)
	for refusals := 0; err == nil; {
		var sw *sweep
		if sw, err = r.plan(ctx, r.as, group, now); err != nil || sw == nil {
			return err
		}
		if r.background && sw.waits() { // it has just been changed
			return nil
		}
		if sw.done >= sw.through {
			_, err = r.Store.Pool().Exec(ctx, `UPDATE policies SET due_at = $4 WHERE log = $1 AND activity_group = $2 AND keep_seconds = $3`,
				r.log, []byte(group), int64(sw.Keep), time.Now().Add(sw.Keep.interval()).UnixMicro())
			return err
		}
		began := sw.done
		switch err = r.purge(ctx, sw); {
		case errors.Is(err, archive.ErrNotKept) && refusals < maxRefusals:
			err, refusals = nil, refusals+1
		case errors.Is(err, pg.ErrBusy):
			r.Finished, r.outOfTime = false, true
			return nil
		case errors.Is(err, errChanged):
			err = nil
		case err == nil && (sw.done == began || r.outOfTime || r.Waiting):
			r.Finished = false
			return nil
		case err == nil:
			refusals = 0
		}
	}
	return err
}

// purge archives the start of a sweep, if events are archived, and deletes that much.
func (r *run) purge(ctx context.Context, sw *sweep) (err error) {
	due := archive.Due{After: sw.done, Through: sw.through, Now: !r.background, Takes: func(e *event.Event) bool {
		return sw.governs(e.Values[event.ActivityGroup]) && sw.holds.Covering(e) == nil
	}}
	if sw.through, err = r.Archive.Keep(ctx, r.as, due); err != nil {
		return err
	}
	for sw.done < sw.through && !r.Waiting && !r.outOfTime {
		if err := r.pace.step(func(limit int) error { return r.batch(ctx, sw, limit) }); err != nil {
			return fmt.Errorf("purging after seq %d: %w", sw.done, err)
		}
		r.outOfTime = sw.done < due.Through && !r.deadline.IsZero() && time.Now().After(r.deadline)
	}
	return nil
}

// DryRun counts what [Service.Run] would purge now, and changes nothing.
func (s *Service) DryRun(ctx context.Context, p *auth.Principal) (Result, error) {
	if err := p.Administer("purging"); err != nil {
		return Result{}, err
	}
	all, err := policiesOf(ctx, s.Store.Pool(), p.EventsLog())
	if err != nil {
		return Result{}, err
	}
	now, err := s.now(ctx)
	result := Result{DryRun: true, Finished: true}
	for i := 0; err == nil && i < len(all); i++ {
		var sw *sweep
		if sw, err = s.plan(ctx, p, all[i].Group, now); err != nil || sw == nil {
			continue
		}
		for more, after := sw.done < sw.through, sw.done; more && err == nil; {
			var page store.Page
			page, err = s.readAfter(ctx, p, after, sw.through, firstBatch, sw.fields(), func(e *event.Event) {
				if after = e.Seq; sw.takes(e, &result) {
					result.Events++
				}
			})
			more = page.More
		}
	}
	return result, err
}
