package erasure

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/archive"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/retention"
)

// visit deals with one file. If that fails, the erasures that need it go on to the others, and come back.
func (ps *pass) visit(ctx context.Context, i int) error {
	name := ps.files[i].Name()
	hasSkipped := func(x *Erasure) bool { return slices.Contains(x.place.Skipped, name) }
	group := slices.DeleteFunc(slices.Clone(ps.waiting), func(x *Erasure) bool {
		return !hasSkipped(x) && (ps.next(x) != i || len(x.place.Skipped) >= maxSkipped)
	})
	if len(group) == 0 {
		return nil
	}
	obstacle := undoingOnFailure(group, func() error { return ps.erase(ctx, ps.files[i], group) })
	if ps.moved = ps.moved || obstacle == nil; obstacle == nil || isPassing(obstacle) || ctx.Err() != nil {
		return obstacle
	}
	obstacle = fmt.Errorf("the archive file %s: %w", name, obstacle)
	err := ps.Store.Transact(ctx, func(tx pgx.Tx) error {
		return updateAll(ctx, tx, slices.DeleteFunc(slices.Clone(group), hasSkipped), func(_ int, x *Erasure) {
			x.place.LastFile, x.place.Skipped = name, append(x.place.Skipped, name)
		})
	})
	if err == nil {
		err = ps.note(ctx, slices.DeleteFunc(group, func(x *Erasure) bool { return x.place.Skipped[0] != name }), obstacle)
	}
	return errors.Join(obstacle, err)
}

// undoingOnFailure calls do. If that fails, its transaction has rolled back, so it also restores the erasures in
// memory.
func undoingOnFailure(group []*Erasure, do func() error) error {
	before := make([]Erasure, len(group))
	for i, x := range group {
		before[i] = *x
	}
	err := do()
	for i := 0; err != nil && i < len(group); i++ {
		*group[i] = before[i]
	}
	return err
}

// erase takes the values of some erasures out of a file, and moves them past it.
func (ps *pass) erase(ctx context.Context, f archive.File, group []*Erasure) error {
	targets, fields := targets{}, subjectFields
	for i, x := range group {
		if targets.add(x.target(), i); x.EntityID != nil {
			fields |= arrivalFields
		}
	}
	counts, rekeyed, touched := make([]Counts, len(group)), make([]bool, len(group)), false
	err := f.Scan(ctx, fields, func(e *event.Event) {
		touched = touched || len(targets.covering(e)) > 0
		for i := 0; e.Label([]byte(previousLabel)) != nil && i < len(group); i++ {
			rekeyed[i] = rekeyed[i] || group[i].rekeys(e)
		}
	})
	if err != nil {
		return err
	}
	moveOn := func(tx pgx.Tx) error {
		return updateAll(ctx, tx, group, func(i int, x *Erasure) {
			x.add(counts[i])
			x.place.LastFile, x.place.Rekeyed = max(x.place.LastFile, f.Name()), x.place.Rekeyed || rekeyed[i]
			if x.place.Skipped = slices.DeleteFunc(x.place.Skipped, func(name string) bool { return name == f.Name() }); len(x.place.Skipped) == 0 {
				x.WaitingFor = ""
			}
		})
	}
	if !touched {
		return ps.Store.Transact(ctx, moveOn)
	}
	return ps.rewrite(ctx, f, moveOn, func(e *event.Event, purged bool, holds retention.Holds) (doomed bool) {
		for _, i := range targets.covering(e) {
			var one Counts
			switch {
			case e.Commitment != nil || doomed:
				one.AlreadyErased++
			case e.Salt != nil && !one.hold(e, holds):
				one.Erased, doomed = 1, true
			}
			if !purged { // The event was counted in the log. Keep the holds' ids, so that a release restarts the erasure.
				one = one.onlyHolds()
			}
			counts[i].add(one)
		}
		return doomed
	})
}

// rewrite erases the events of a file for which dooms returns true. It fails with errStale if the holds have changed
// by the time it commits.
func (ps *pass) rewrite(ctx context.Context, f archive.File, commit func(pgx.Tx) error, dooms func(*event.Event, bool, retention.Holds) bool) error {
	holds, err := ps.Retention.InForce(ctx, ps.p)
	if err != nil {
		return err
	}
	rewritten, err := f.Rewrite(ctx, archive.Rewrite{
		Erases: func(e *event.Event, purged bool) bool { return dooms(e, purged, holds) },
		Commit: func(tx pgx.Tx) error {
			now, err := ps.Retention.LockHolds(ctx, tx, ps.p.EventsLog())
			if err != nil {
				return err
			} else if !slices.EqualFunc(now, holds, func(a, b retention.Hold) bool { return a.ID == b.ID }) {
				return errStale
			}
			return commit(tx)
		},
	})
	if rewritten {
		ps.rewrote = append(ps.rewrote, f.Name())
	}
	return err
}
