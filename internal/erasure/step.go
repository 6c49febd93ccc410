package erasure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/proof"
	"github.com/auditapi/auditapi/internal/retention"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
)

// A batch ends with whichever of these it reaches first.
const (
	batchEvents = 1000
	batchBytes  = 8 << 20
)

const job = "erasures"

// Jobs returns the background work.
func (s *Service) Jobs() []work.Job {
	return []work.Job{{Name: job, Every: time.Second, Step: s.stepEach}}
}

// stepEach takes one step of the oldest erasure of each log.
func (s *Service) stepEach(ctx context.Context) (more bool, err error) {
	rows, _ := s.Store.Pool().Query(ctx, `SELECT DISTINCT ON (log) `+columns+` FROM erasures WHERE finished_at IS NULL ORDER BY log, number`)
	running, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (Erasure, error) { return scan(row) })
	for _, x := range running {
		failure := admit.Step(ctx, job, 0, func(ctx context.Context) error {
			_, err := s.step(ctx, x)
			return err
		})
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("erasure %v: %w", x.ID, failure))
		}
	}
	return len(running) > 0, err
}

// A batch is the next events of an erasure.
type batch struct {
	whole         []event.Event // that have restricted values; these copies have their commitments instead
	alreadyErased int64
	last          *keyset.Key
	more          bool
}

// step deals with the next batch, unless another server is quicker, and returns the erasure as it then is.
func (s *Service) step(ctx context.Context, x Erasure) (next Erasure, err error) {
	p, err := s.Auth.OperatorOf(ctx, x.log)
	if err != nil {
		return x, err
	}
	b, err := s.read(ctx, p, x)
	if err != nil {
		return x, err
	}
	err = s.Store.Destroy(ctx, func(tx pgx.Tx) error {
		if err := store.LockRows(ctx, tx, x.log); err != nil {
			return err
		}
		holds, err := s.Retention.LockHolds(ctx, tx, x.log)
		if err != nil {
			return err
		}
		next, err = scan(tx.QueryRow(ctx, `SELECT `+columns+` FROM erasures WHERE log = $1 AND id = $2 FOR UPDATE`, x.log, x.ID))
		if err != nil || next.Status != Running || !samePlace(next.last, x.last) {
			return err
		}
		return s.apply(ctx, tx, p, &next, b, holds)
	})
	if errors.Is(err, store.ErrBusy) { // a month is being purged
		return x, nil
	}
	return next, err
}

func samePlace(a, b *keyset.Key) bool { return a == b || a != nil && b != nil && *a == *b }

// read fetches a batch and works out its commitments, which needs no lock.
func (s *Service) read(ctx context.Context, p *auth.Principal, x Erasure) (b batch, err error) {
	q := store.PageQuery{
		Scope:    scope.Scope{From: event.MinTime, To: event.MaxTime, RetainedOnly: true},
		Snapshot: store.Snapshot{AsOf: store.AtHead}, // x.AsOf may since have been purged
		Sort:     keyset.OldestFirst, After: x.last, Limit: batchEvents, Fields: event.All,
		Total: keyset.Uncounted, Delivered: x.Erased + x.AlreadyErased + x.Held,
	}
	if q.Filters, err = x.filters(); err != nil {
		return b, err
	}
	subject, size := x.name(), 0
	var digester proof.Digester
	page, err := s.Store.Page(ctx, x.log, &q, func(stored *event.Event) bool {
		if size >= batchBytes {
			return false
		}
		b.last, size = &keyset.Key{Timestamp: stored.Timestamp, ID: stored.ID}, size+stored.Weight()
		switch {
		case stored.Seq > x.AsOf || !slices.Contains(namesOf(stored), subject):
		case stored.Commitment != nil:
			b.alreadyErased++
		case stored.Salt != nil || stored.Present(event.Restricted) != 0:
			// Values that have been tampered with give no commitment. They go all the same, and verify names the event.
			e, commitment := *stored, proof.Hash{}
			if p.TenantKey.Open(&e) == nil {
				e.Salt = stored.Salt
				commitment = digester.Commitment(&e)
			}
			e.Erase()
			e.Salt, e.Session, e.Commitment = nil, nil, commitment[:]
			b.whole = append(b.whole, e.Clone())
		}
		return true
	})
	b.more = page.More
	return b, err
}

// apply erases what the holds leave of a batch, and saves x with its new place and counts.
func (s *Service) apply(ctx context.Context, tx pgx.Tx, p *auth.Principal, x *Erasure, b batch, holds retention.Holds) error {
	doomed := slices.DeleteFunc(b.whole, func(e event.Event) (held bool) {
		for i := range holds {
			if holds[i].Matches(&e) {
				held, x.HeldBy[holds[i].ID.String()] = true, x.HeldBy[holds[i].ID.String()]+1
			}
		}
		if held {
			x.Held++
		}
		return held
	})
	if _, err := s.Reports.Forget(ctx, tx, p, doomed); err != nil {
		return err
	}
	if !b.more { // last of all, since a purge may have taken events from ahead of the walk
		if _, err := s.Reports.ForgetPurged(ctx, tx, p, x.mayMeet); err != nil {
			return err
		}
	}
	erased, err := store.Erase(ctx, tx, x.log, doomed)
	if err != nil {
		return err
	}
	x.Erased, x.AlreadyErased = x.Erased+erased, x.AlreadyErased+b.alreadyErased+int64(len(doomed))-erased

	var last keyset.Key
	if b.last != nil {
		last = *b.last
	}
	*x, err = scan(tx.QueryRow(ctx, `UPDATE erasures SET last_ts = $3, last_id = $4, erased = $5, already_erased = $6, held = $7, held_by = $8,
		finished_at = $9 WHERE log = $1 AND id = $2 RETURNING `+columns,
		x.log, x.ID, int64(last.Timestamp), last.ID, x.Erased, x.AlreadyErased, x.Held, x.HeldBy, pgtype.Timestamptz{Time: time.Now(), Valid: !b.more}))
	if err != nil || b.more {
		return err
	}
	_, err = s.Auth.Record(ctx, tx, p, "erasure_finished", thing(x.ID), x.Counts)
	return err
}
