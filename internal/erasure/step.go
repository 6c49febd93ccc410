package erasure

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"
	"unsafe"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/retention"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
)

// A batch ends with whichever of these it reaches first.
const (
	batchEvents = 8192
	batchBytes  = 8 << 20
)

const job = "erasures"

// Jobs returns the background work.
func (s *Service) Jobs() []work.Job {
	paused := setbacks{}
	step := func(ctx context.Context) (bool, error) { // The logs come first, as their steps are short.
		more, err := s.stepEach(ctx)
		if more && err == nil {
			return true, nil
		}
		more, failure := s.passEach(ctx, paused)
		return more, errors.Join(err, failure)
	}
	return []work.Job{{Name: job, Every: time.Second, Step: step}}
}

// stepEach advances, in each log, the oldest erasure that has not reached the archive yet.
func (s *Service) stepEach(ctx context.Context) (more bool, err error) {
	running, err := s.running(ctx, oldestOfEachLog, `NOT `+inFilesSQL)
	for _, x := range running {
		if failure := s.advance(ctx, x); failure != nil && !isPassing(failure) {
			err = errors.Join(err, fmt.Errorf("erasure %v: %w", x.ID, failure))
		}
	}
	return len(running) > 0, err
}

// advance takes a step in the log. If that was the last and there is no archive, it concludes x too.
func (s *Service) advance(ctx context.Context, x *Erasure) error {
	p, err := s.Auth.OperatorOf(ctx, x.log)
	if err != nil {
		return err
	}
	if err := s.step(ctx, p, x); err != nil || !x.place.InFiles {
		return err
	}
	if used, err := s.Archive.Used(ctx, p); used || err != nil {
		return err
	}
	return s.conclude(ctx, p, x)
}

// A batch is the next events of an erasure.
type batch struct {
	whole         []event.Event // the events not yet erased, as copies without their restricted values
	alreadyErased int64
	last          int64
	more, rekeyed bool
}

// step deals with the next batch, unless another server is quicker.
func (s *Service) step(ctx context.Context, p *auth.Principal, x *Erasure) error {
	var left bool
	if x.last == 0 && x.place.Alias == 0 && x.EntityID != nil && *x.EntityType != "" {
		// A change of key is stored under the new id, so a walk of the old id would miss it.
		if err := s.scanLog(ctx, p, x, previousFilter, *x.EntityID, func(e *event.Event) { left = left || x.rekeys(e) }); err != nil {
			return err
		}
	}
	return admit.Step(ctx, job, store.RewriteMemory, func(ctx context.Context) error {
		b, err := s.read(ctx, p, x)
		if err != nil {
			return err
		}
		b.rekeyed = b.rekeyed || left
		return s.commit(ctx, p, x, b)
	})
}

func (s *Service) commit(ctx context.Context, p *auth.Principal, x *Erasure, b batch) error {
	next := *x
	err := s.Store.Destroy(ctx, func(tx pgx.Tx) error {
		if err := pg.LockRewriting(ctx, tx, int32(x.log)); err != nil {
			return err
		}
		holds, err := s.Retention.LockHolds(ctx, tx, x.log)
		if err != nil {
			return err
		}
		return update(ctx, tx, &next, func(x *Erasure) error { return s.apply(ctx, tx, p, x, b, holds) })
	})
	if errors.Is(err, pg.ErrBusy) {
		return nil
	} else if err == nil {
		*x = next
	}
	return err
}

// page yields the next events that meet some filters, in order of seq, and returns the seq of the last.
func (s *Service) page(ctx context.Context, p *auth.Principal, params url.Values, q store.PageQuery, yield func(*event.Event)) (last int64, more bool, err error) {
	q.From, q.To, q.RetainedOnly = event.MinTime, event.MaxTime, true
	q.AsOf = store.AtHead // an erasure's own may since have been purged
	q.Sort, q.Limit, q.Total = keyset.BySeq, batchEvents, keyset.Uncounted
	maps.DeleteFunc(params, func(_ string, values []string) bool { return values[0] == "" }) // which no filter takes
	if q.Filter, err = filter.Parse(params); err != nil {
		return q.AfterSeq, false, err
	}
	last, size := q.AfterSeq, 0
	page, err := s.Store.Log(p.EventsLog(), p.TenantKey).Page(ctx, &q, func(e *event.Event) bool {
		if size >= batchBytes {
			return false
		}
		last, size = e.Seq, size+int(unsafe.Sizeof(*e))+e.Weight()
		yield(e)
		return true
	})
	return last, page.More, err
}

// read fetches a batch, which needs no lock.
func (s *Service) read(ctx context.Context, p *auth.Principal, x *Erasure) (b batch, err error) {
	t, targets := x.target(), targets{}
	targets.add(t, 0)
	q := store.PageQuery{Scope: scope.Scope{AfterSeq: x.last}, Fields: event.All, ToRewrite: true}
	b.last, b.more, err = s.page(ctx, p, t.params(), q, func(stored *event.Event) {
		switch b.rekeyed = b.rekeyed || x.rekeys(stored); {
		case len(targets.covering(stored)) == 0:
		case stored.Commitment != nil:
			b.alreadyErased++
		case stored.Present(event.Restricted) != 0:
			e := *stored
			e.Erase()
			e.Salt, e.Seed = nil, nil
			b.whole = append(b.whole, e.Clone())
		}
	})
	return b, err
}

// apply erases the events of a batch that no hold protects, and updates x's place and counts.
func (s *Service) apply(ctx context.Context, tx pgx.Tx, p *auth.Principal, x *Erasure, b batch, holds retention.Holds) error {
	doomed := slices.DeleteFunc(b.whole, func(e event.Event) bool { return x.hold(&e, holds) })
	if _, err := s.Reports.Forget(ctx, tx, p, doomed); err != nil {
		return err
	}
	if !b.more { // last of all, since a purge may have taken events from ahead of the walk
		if _, err := s.Reports.ForgetPurged(ctx, tx, p, x.target().mayMeet); err != nil {
			return err
		}
	}
	rewrite, err := s.Store.Log(x.log, p.TenantKey).Rewrite(ctx, tx)
	if err != nil {
		return err
	}
	seqs := make([]int64, len(doomed))
	for i := range doomed {
		seqs[i] = doomed[i].Seq
	}
	erased, err := rewrite.Erase(ctx, seqs)
	x.Erased, x.AlreadyErased = x.Erased+erased, x.AlreadyErased+b.alreadyErased+int64(len(doomed))-erased
	x.last, x.place.InFiles, x.place.Rekeyed = b.last, !b.more, x.place.Rekeyed || b.rekeyed
	return err
}
