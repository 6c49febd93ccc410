package erasure

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/retention"
)

// RewriteArchive brings the archive of p's tenant up to date. It reinstates files that were written off and have
// reappeared, finishes the tenant's erasures, and rewrites each file that has an old layout or values that have been
// erased. A failure in one file does not stop the others. It returns how many files it rewrote, and how many there
// are.
func (s *Service) RewriteArchive(ctx context.Context, p *auth.Principal) (rewritten, files int, err error) {
	ps := &pass{Service: s, p: p}
	unrecovered := s.Archive.Recover(ctx, p)
	unfinished := ps.finish(ctx)
	var all targets
	err = retry(ctx, func() (err error) {
		if all, err = s.allTargets(ctx, p); err == nil {
			ps.files, err = s.Archive.Files(ctx, p)
		}
		return err
	})
	if err != nil {
		return 0, 0, err
	}
	dooms := func(e *event.Event, _ bool, holds retention.Holds) bool { return all.doom(e, holds) }
	for i := 0; i < len(ps.files) && ctx.Err() == nil; i++ {
		err = errors.Join(err, retry(ctx, func() error { return ps.rewrite(ctx, ps.files[i], func(pgx.Tx) error { return nil }, dooms) }))
	}
	if err == nil { // otherwise both errors name the same files
		err = unfinished
	}
	slices.Sort(ps.rewrote)
	return len(slices.Compact(ps.rewrote)), len(ps.files), errors.Join(unrecovered, err, ctx.Err())
}

// finish carries a tenant's erasures as far as they can go.
func (ps *pass) finish(ctx context.Context) (err error) {
	for ps.moved = true; ps.moved; {
		ps.moved = false
		err = retry(ctx, func() error {
			inLog, err := ps.running(ctx, oldestOfEachLog, `NOT `+inFilesSQL+` AND log = $1`, ps.p.EventsLog())
			if err != nil {
				return err
			} else if len(inLog) == 0 {
				if err := ps.gather(ctx); err != nil {
					return err
				}
				return ps.run(ctx)
			}
			err = ps.advance(ctx, inLog[0])
			ps.moved = err == nil
			return err
		})
	}
	return err
}

// retry calls do until no other process is in its way.
func retry(ctx context.Context, do func() error) error {
	for {
		if err := do(); !isPassing(err) {
			return err
		}
		select {
		case <-time.After(time.Second / 4):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
