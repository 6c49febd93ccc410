package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/metric"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/work"
)

const (
	// maxAttempts is how often in a row a run is claimed without making progress before it fails.
	maxAttempts = 6
	// turn is how long a worker stays with one run, so that a short one does not wait for a long one to end.
	turn = 10 * time.Second
	// turnMemory is enough for the pieces of ordinary events: one that is being read, and one that is being stored.
	turnMemory = 24 << 20
)

// step gives a turn to the run that has waited longest.
func (s *Service) step(ctx context.Context) (more bool, err error) {
	logs, err := s.queue().Logs(ctx)
	for _, log := range logs {
		lease, err := s.queue().Claim(ctx, log, "true")
		if err != nil {
			return false, err
		} else if lease != nil {
			w := &worker{Service: s, lease: lease}
			return true, w.settle(ctx, lease.Keep(ctx, func(ctx context.Context) error { return admit.Step(ctx, job, turnMemory, w.work) }))
		}
	}
	return false, err
}

// A worker has one turn at one run.
type worker struct {
	*Service
	lease    *work.Lease
	as       *auth.Principal
	attempts int
}

var errTurnOver = errors.New("the run's turn is over")

// work goes on from the state that was last saved, so it can be stopped and run again.
func (w *worker) work(ctx context.Context) (err error) {
	if w.as, err = w.Auth.OperatorOf(ctx, store.LogID(w.lease.Log)); err != nil {
		return err
	}
	var maker, state []byte
	err = w.lease.Commit(ctx, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, `UPDATE report_runs SET status = 'running' WHERE log = $1 AND id = $2 RETURNING maker, state, attempts`,
			w.lease.Log, w.lease.ID).Scan(&maker, &state, &w.attempts)
	})
	if err != nil {
		return err
	} else if w.attempts > maxAttempts {
		return errors.New("its workers keep dying")
	}
	// The gate was passed when the run was made, and is again when it is fetched. Its reads are recorded as its maker's.
	x, err := unseal(w.as, w.lease.ID[:], state)
	if err = cmp.Or(err, json.Unmarshal(maker, &w.as.Party)); err == nil {
		err = w.fill(ctx, x)
	}
	if err != nil {
		return err
	} else if !x.Place.Walked {
		return errTurnOver
	}
	return w.finish(ctx, x)
}

// fill stores pieces until the rows or the turn run out. It reads each while it stores the one before.
func (w *worker) fill(ctx context.Context, x *extract) error {
	both, ctx := errgroup.WithContext(ctx)
	pieces, walk, at := make(chan piece), w.walker(w.as, x.Request, x.At), x.Place
	both.Go(func() error {
		defer close(pieces)
		for began := time.Now(); !at.Walked && time.Since(began) < turn; {
			//completeness:ignore no file is ended but by extract.finish, which checks its rows against the total
			next, err := walk.next(ctx, at)
			if err != nil {
				return err
			}
			select {
			case pieces <- next:
				at = next.end
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	both.Go(func() error {
		result := resultOf(w.as, w.lease.ID)
		for next := range pieces {
			if err := w.save(ctx, result, x, next); err != nil {
				return err
			}
		}
		return nil
	})
	return both.Wait()
}

// save commits a piece together with the state after it.
func (w *worker) save(ctx context.Context, result *pieceStore, x *extract, next piece) error {
	if err := x.absorb(next); err != nil {
		return err
	}
	state, err := x.seal(w.as, w.lease.ID[:])
	if err != nil {
		return err
	}
	err = w.lease.Commit(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE report_runs SET state = $3, rows_done = $4, attempts = 0 WHERE log = $1 AND id = $2`,
			w.lease.Log, w.lease.ID, state, x.Place.Rows)
		return cmp.Or(err, result.put(ctx, tx, next))
	})
	if err == nil {
		w.attempts = 0
	}
	return err
}

func (w *worker) finish(ctx context.Context, x *extract) error {
	result := resultOf(w.as, w.lease.ID)
	return w.lease.Commit(ctx, func(tx pgx.Tx) error {
		indexes, err := result.indexes(ctx, tx)
		if err != nil {
			return err
		}
		tail, err := x.finish(indexes)
		if err == nil {
			err = result.put(ctx, tx, tail)
		}
		if err != nil {
			return err
		}
		return w.succeed(ctx, tx, w.as, w.lease.ID, x)
	})
}

// succeed ends a run whose extract is finished, and records that.
func (s *Service) succeed(ctx context.Context, tx pgx.Tx, p *auth.Principal, id uuid.UUID, x *extract) error {
	sum, err := x.sum()
	state, sealErr := x.seal(p, id[:])
	if err = cmp.Or(err, sealErr); err != nil {
		return err
	}
	var keep time.Duration
	err = tx.QueryRow(ctx, `SELECT keep FROM report_runs WHERE log = $1 AND id = $2`, p.EventsLog(), id).Scan(&keep)
	if err == nil {
		_, err = tx.Exec(ctx, `
			UPDATE report_runs SET status = 'succeeded', state = $3, rows_done = $4, bytes = $5, sha256 = $6,
				finished_at = now(), expires_at = now() + $7::interval, due_at = NULL, lease = NULL
			WHERE log = $1 AND id = $2`, p.EventsLog(), id, state, x.Place.Rows, x.Place.Bytes, sum, keep)
	}
	if err == nil {
		_, err = s.record(ctx, tx, p, "report_run_succeeded", id, map[string]int64{"rows": x.Place.Rows, "bytes": x.Place.Bytes})
	}
	return err
}

// lasting has the problems that a retry cannot fix.
var lasting = map[problem.Code]bool{
	problem.LogRewound: true, problem.Purged: true, problem.Erased: true, problem.IncompleteRead: true, problem.TooLarge: true,
	problem.InvalidBody: true, problem.InvalidParameter: true, problem.InvalidCursor: true,
}

// settle gives up the lease after a turn that ended with err, and returns any fault of the server's.
func (w *worker) settle(ctx context.Context, failure error) (err error) {
	if failure == nil || errors.Is(failure, work.ErrLeaseLost) {
		return nil
	}
	stopping := ctx.Err() != nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	fail := func(why Failure) error {
		return w.lease.Commit(ctx, func(tx pgx.Tx) error { return w.abandon(ctx, tx, w.as, w.lease.ID, Failed, &why) })
	}
	switch code := problem.CodeOf(failure); {
	case stopping, errors.Is(failure, errTurnOver):
		failure, err = nil, w.lease.Release(ctx, 0)
	case w.as != nil && lasting[code]:
		if code == problem.IncompleteRead {
			metric.TripwireFailures.Inc()
		}
		w.Log.WarnContext(ctx, "a report run failed", "run", w.lease.ID, "error", failure)
		failure, err = nil, fail(Failure{code, failure.Error()})
	case w.attempts >= maxAttempts:
		err = fail(Failure{problem.Internal, fmt.Sprintf("the run made no progress in %d attempts; the server's log says why", maxAttempts)})
	default:
		err = w.lease.Release(ctx, w.queue().Term/16<<w.attempts)
	}
	if errors.Is(err, work.ErrLeaseLost) {
		err = nil
	}
	if err = errors.Join(failure, err); err != nil {
		return fmt.Errorf("report run %v: %w", w.lease.ID, err)
	}
	return nil
}
