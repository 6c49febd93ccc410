package erasure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/archive"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/retention"
)

const (
	// passTime is how long the files of one tenant keep those of the others waiting.
	passTime = 5 * time.Second
	// maxSkipped is how many files an erasure passes over before it waits for them.
	maxSkipped = 100
)

// passEach takes the erasures of each log through some of its files.
func (s *Service) passEach(ctx context.Context) (more bool, err error) {
	oldest, err := s.running(ctx, oldestOfEachLog, inFilesSQL)
	for _, x := range oldest {
		p, failure := s.Auth.OperatorOf(ctx, x.log)
		if failure == nil {
			pass := &pass{Service: s, p: p}
			failure = pass.run(ctx)
			more = more || pass.moved
		}
		if !isPassing(failure) {
			err = errors.Join(err, failure)
		}
	}
	if more { // An error would hold the others up. Each erasure has its own on record.
		return true, nil
	}
	return false, err
}

// isPassing reports whether an error only calls for another try.
func isPassing(err error) bool {
	return errors.Is(err, errStale) || errors.Is(err, archive.ErrOvertaken)
}

// A pass goes through a tenant's files. It reads each once, for all the erasures that have come to it.
type pass struct {
	*Service
	p       *auth.Principal
	waiting []*Erasure
	files   []archive.File
	moved   bool
	rewrote []string
}

func (ps *pass) run(ctx context.Context) (err error) {
	if ps.waiting, err = ps.running(ctx, "", inFilesSQL+` AND log = $1`, ps.p.EventsLog()); err != nil {
		return err
	}
	if ps.files, err = ps.Archive.Files(ctx, ps.p); err != nil {
		return errors.Join(err, ps.note(ctx, ps.waiting, err))
	}
	// It goes on where the oldest erasure is, so that newer ones, which start at the first file, cannot starve that.
	start := 0
	if i := slices.IndexFunc(ps.waiting, func(x *Erasure) bool { return ps.next(x) < len(ps.files) }); i >= 0 {
		start = ps.next(ps.waiting[i])
	}
	for i, began := 0, time.Now(); i < len(ps.files) && (!ps.moved || time.Since(began) < passTime); i++ {
		failure := ps.visit(ctx, (start+i)%len(ps.files))
		if isPassing(failure) || ctx.Err() != nil {
			return failure
		}
		err = errors.Join(err, failure)
	}
	for _, x := range ps.waiting {
		if ps.next(x) == len(ps.files) && len(x.place.Skipped) == 0 {
			failure := ps.conclude(ctx, ps.p, x)
			ps.moved, err = ps.moved || failure == nil, errors.Join(err, failure, ps.note(ctx, []*Erasure{x}, failure))
		}
	}
	return err
}

// next returns the index of the first file that x has yet to come to.
func (ps *pass) next(x *Erasure) int {
	i, found := slices.BinarySearchFunc(ps.files, x.place.LastFile, func(f archive.File, name string) int { return strings.Compare(f.Name(), name) })
	for i < len(ps.files) && (found || ps.files[i].FirstSeq() > x.AsOf) {
		i, found = i+1, false
	}
	return i
}

// note puts on record what some erasures are waiting for.
func (ps *pass) note(ctx context.Context, group []*Erasure, obstacle error) error {
	if obstacle == nil || isPassing(obstacle) {
		return nil
	}
	group = slices.DeleteFunc(slices.Clone(group), func(x *Erasure) bool { return x.WaitingFor == messageOf(obstacle) })
	return ps.Store.Transact(ctx, func(tx pgx.Tx) error {
		return updateAll(ctx, tx, group, func(_ int, x *Erasure) { x.WaitingFor = messageOf(obstacle) })
	})
}

func messageOf(err error) string { return strings.ToValidUTF8(err.Error(), "\uFFFD") }

func updateAll(ctx context.Context, tx pgx.Tx, group []*Erasure, change func(int, *Erasure)) (err error) {
	for i := 0; err == nil && i < len(group); i++ {
		err = update(ctx, tx, group[i], func(x *Erasure) error {
			change(i, x)
			return nil
		})
	}
	return err
}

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
	obstacle := ps.erase(ctx, ps.files[i], group)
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
			if !purged { // The walk of the log has counted it, but a hold's release must still find the erasure.
				one = one.onlyHolds()
			}
			counts[i].add(one)
		}
		return doomed
	})
}

// rewrite erases the events of a file that dooms picks, unless the holds that it was given have changed by then.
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
