package report

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
)

// A transaction that adds a run holds this lock shared, and a purge or an erasure holds it exclusively. So either
// they see the run, or the run starts reading after they commit.
var shared, exclusive = pg.Reports.Shared(), pg.Reports.Alone()

func lock(ctx context.Context, tx pgx.Tx, log store.LogID, how string) error {
	_, err := tx.Exec(ctx, how, int32(log))
	return err
}

// unfinished takes the lock, and counts the runs that have yet to end.
func unfinished(ctx context.Context, tx pgx.Tx, log store.LogID, how string) (n int, err error) {
	if err := lock(ctx, tx, log, how); err != nil {
		return 0, err
	}
	err = tx.QueryRow(ctx, `SELECT (SELECT count(*) FROM report_runs WHERE log = $1 AND due_at IS NOT NULL)
		+ (SELECT count(*) FROM report_starts WHERE log = $1 AND until > now())`, log).Scan(&n)
	return n, err
}

// Unfinished reports whether a tenant's events log has runs that a purge must wait for. None can start until
// tx, which must be read committed, ends. Call it before locking a log.
func (s *Service) Unfinished(ctx context.Context, tx pgx.Tx, log store.LogID) (bool, error) {
	n, err := unfinished(ctx, tx, log, exclusive)
	return n > 0, err
}

// Forget destroys the results that hold a restricted value of one of the erased events, and returns how many. The
// events need only their standard fields. An unfinished run starts again. A run that filters or aggregates on
// restricted values is destroyed whichever events were erased. Call Forget in the transaction that erases, before it
// locks a log.
func (s *Service) Forget(ctx context.Context, tx pgx.Tx, p *auth.Principal, erased []event.Event) (int, error) {
	return forget(ctx, tx, p, func(x *extract, q query) bool {
		return slices.ContainsFunc(erased, func(e event.Event) bool { return e.Seq <= x.AsOf && q.Has(&e) })
	})
}

// ForgetPurged is [Service.Forget] for events that have been purged from the log, and may survive in results. It
// destroys the results of runs that began before the last purge and for whose filter may returns true.
func (s *Service) ForgetPurged(ctx context.Context, tx pgx.Tx, p *auth.Principal, may func(filter.Filter) bool) (int, error) {
	var purges uint32
	if err := tx.QueryRow(ctx, countDestroyed, p.EventsLog()).Scan(&purges, nil); err != nil {
		return 0, err
	}
	return forget(ctx, tx, p, func(x *extract, q query) bool {
		began, _ := keyset.ParseFingerprint(x.Fingerprint)
		return began.Purges < purges && may(q.Filter)
	})
}

var errErased = &Failure{problem.Expired, "an erasure has destroyed the result, which may have held erased values; start a new run"}

func forget(ctx context.Context, tx pgx.Tx, p *auth.Principal, holds func(*extract, query) bool) (int, error) {
	log := p.EventsLog()
	if err := lock(ctx, tx, log, exclusive); err != nil {
		return 0, err
	}
	doomed := map[uuid.UUID][]byte{} // with the state from which each would start again, if it can
	var id uuid.UUID
	var state []byte
	rows, _ := tx.Query(ctx, `SELECT id, state FROM report_runs WHERE log = $1 AND state IS NOT NULL AND 'restricted' = ANY (needs)`, log)
	_, err := pgx.ForEachRow(rows, []any{&id, &state}, func() error {
		var q query
		x, err := unseal(p, id[:], state)
		if err == nil {
			q, err = x.query()
		}
		if err != nil || q.Restricted() != 0 {
			doomed[id] = nil
		} else if q.Log == scope.EventsLog && holds(x, q) {
			x.rewind()
			doomed[id], err = x.seal(p, id[:])
			return err
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	for id, fresh := range doomed {
		if err := destroy(ctx, tx, log, id, fresh); err != nil {
			return 0, err
		}
	}
	return len(doomed), nil
}

// destroy deletes what a run has stored. If the run is unfinished it starts again from a fresh state, or
// without one it fails.
func destroy(ctx context.Context, tx pgx.Tx, log store.LogID, id uuid.UUID, fresh []byte) error {
	var status string
	err := tx.QueryRow(ctx, `SELECT status FROM report_runs WHERE log = $1 AND id = $2 FOR UPDATE`, log, id).Scan(&status)
	switch {
	case err != nil, status == Failed, status == Canceled:
	case status == Succeeded:
		_, err = tx.Exec(ctx, `UPDATE report_runs SET state = NULL, sha256 = NULL, expires_at = now(), failure = $3 WHERE log = $1 AND id = $2`,
			log, id, errErased.text())
	case fresh == nil:
		_, err = stop(ctx, tx, log, id, Failed, errErased)
	default:
		_, err = tx.Exec(ctx, `
			UPDATE report_runs SET status = 'queued', state = $3, rows_done = 0, due_at = now(), lease = NULL, attempts = 0
			WHERE log = $1 AND id = $2`, log, id, fresh)
	}
	if err != nil {
		return err
	}
	return deletePieces(ctx, tx, log, id)
}

// expire deletes one result that has outlived its time. The run itself stays.
func (s *Service) expire(ctx context.Context) (more bool, err error) {
	var log store.LogID
	var id uuid.UUID
	err = s.Store.Pool().QueryRow(ctx, `SELECT log, id FROM report_runs WHERE state IS NOT NULL AND expires_at <= now() LIMIT 1`).Scan(&log, &id)
	if errors.Is(err, pgx.ErrNoRows) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	// The digest goes too: it could confirm a guess at values that are erased later.
	return true, s.Store.Transact(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `UPDATE report_runs SET state = NULL, sha256 = NULL WHERE log = $1 AND id = $2`, log, id); err != nil {
			return err
		}
		return deletePieces(ctx, tx, log, id)
	})
}
