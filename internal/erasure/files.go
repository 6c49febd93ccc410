package erasure

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/archive"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/store"
)

const (
	// passTime is how long one tenant's files are worked on before the next tenant gets a turn.
	passTime = 5 * time.Second
	// maxSkipped is how many unreadable files an erasure skips before it stops to wait for them.
	maxSkipped = 100
)

// passEach makes one pass for each log that has erasures in the archive stage.
func (s *Service) passEach(ctx context.Context, paused setbacks) (more bool, err error) {
	oldest, err := s.running(ctx, oldestOfEachLog, inFilesSQL)
	for _, x := range oldest {
		moved, failure := s.passOne(ctx, x.log, paused)
		if more = more || moved; !isPassing(failure) {
			err = errors.Join(err, failure)
		}
	}
	if more { // An error would pause the job for all logs. Each erasure has its own error in WaitingFor.
		return true, nil
	}
	return false, err
}

func (s *Service) passOne(ctx context.Context, log store.LogID, paused setbacks) (moved bool, err error) {
	ps := &pass{Service: s}
	if ps.p, err = s.Auth.OperatorOf(ctx, log); err == nil {
		err = ps.gather(ctx)
	}
	if err != nil {
		return false, err
	} else if paused.holds(log, ps.waiting, time.Now()) {
		return false, paused[log].err
	}
	if err = ps.run(ctx); ps.moved {
		paused.note(log, nil, time.Now())
	} else if !isPassing(err) {
		paused.note(log, err, time.Now())
	}
	return ps.moved, err
}

// isPassing reports whether err is transient: another process got in the way, and a retry will do.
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

// gather loads the erasures that have finished with the log and reached the archive.
func (ps *pass) gather(ctx context.Context) (err error) {
	ps.waiting, err = ps.running(ctx, "", inFilesSQL+` AND log = $1`, ps.p.EventsLog())
	return err
}

func (ps *pass) run(ctx context.Context) (err error) {
	if ps.files, err = ps.Archive.Files(ctx, ps.p); err != nil {
		return errors.Join(err, ps.note(ctx, ps.waiting, err))
	}
	if err := ps.dropLost(ctx); err != nil {
		return err
	}
	// Start at the oldest erasure's next file. Newer erasures begin at the first file, and would otherwise starve it.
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

// dropLost ends the wait for files that have been written off.
func (ps *pass) dropLost(ctx context.Context) error {
	isLost := func(name string) bool {
		_, found := ps.find(name)
		return !found
	}
	group := slices.DeleteFunc(slices.Clone(ps.waiting), func(x *Erasure) bool { return !slices.ContainsFunc(x.place.Skipped, isLost) })
	if len(group) == 0 {
		return nil
	}
	return ps.Store.Transact(ctx, func(tx pgx.Tx) error {
		return updateAll(ctx, tx, group, func(_ int, x *Erasure) {
			x.place.Skipped, x.WaitingFor = slices.DeleteFunc(x.place.Skipped, isLost), ""
		})
	})
}

func (ps *pass) find(name string) (int, bool) {
	return slices.BinarySearchFunc(ps.files, name, func(f archive.File, name string) int { return strings.Compare(f.Name(), name) })
}

// next returns the index of the first file that x has not visited yet.
func (ps *pass) next(x *Erasure) int {
	i, found := ps.find(x.place.LastFile)
	for i < len(ps.files) && (found || ps.files[i].FirstSeq() > x.AsOf) {
		i, found = i+1, false
	}
	return i
}

// note saves obstacle as the WaitingFor of each erasure in group, unless it is nil or transient.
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
