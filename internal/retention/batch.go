package retention

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/admit"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/ledger"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/tree"
)

// A pace sizes batches so that each takes about batchTime. A hold that is being placed waits for one.
type pace struct{ limit int }

const (
	batchTime                      = 400 * time.Millisecond
	minBatch, firstBatch, maxBatch = 64, 16_384, 1 << 20
)

func (p *pace) step(batch func(limit int) error) error {
	limit, began := cmp.Or(p.limit, firstBatch), time.Now()
	err := batch(limit)
	fitting := int(int64(limit) * int64(batchTime) / int64(max(time.Since(began), 1)))
	p.limit = max(min(fitting, 2*limit, maxBatch), minBatch)
	return err
}

// batch looks at up to limit events of a stretch, purges those that are to go, and moves the cursor past them.
func (r *run) batch(ctx context.Context, st *stretch, limit int) error {
	var did Result
	done := st.done
	err := r.destroy(ctx, func(ctx context.Context, tx pgx.Tx) (err error) {
		if err := pg.LockRewriting(ctx, tx, int32(r.log)); err != nil {
			return err
		}
		if err := r.recheck(ctx, tx, r.log, st); err != nil {
			return err
		}
		if r.Waiting, err = r.Reports.Unfinished(ctx, tx, r.log); err != nil || r.Waiting {
			return err
		}
		rewrite, err := r.Store.Log(r.log, r.as.TenantKey).Rewrite(ctx, tx)
		if err != nil {
			return err
		}
		purge, err := rewrite.Purge(ctx, store.Sweep{
			After: st.done, Through: st.through, Limit: limit, Takes: func(e *event.Event) bool { return st.takes(e, &did) },
			Groups: st.governs, Fields: st.fields(), Holds: st.holds.shelters(), Keep: st.Keep.duration(),
		})
		if err != nil {
			return err
		}
		done, did.Events = purge.Done, int64(purge.Seqs.GetCardinality())
		_, err = tx.Exec(ctx, `UPDATE policies SET done = $3 WHERE log = $1 AND activity_group = $2`, r.log, []byte(st.Group), done)
		if err != nil || did.Events == 0 {
			return err
		}
		if err := r.release(ctx, tx, r.log, st, purge); err != nil {
			return err
		}
		return r.publish(ctx, tx, r.as, st, purge)
	})
	if err == nil {
		st.done, r.Events, r.Held = done, r.Events+did.Events, r.Held+did.Held
	}
	return err
}

// destroy runs a transaction that rewrites segments, once there is memory for that.
func (s *Service) destroy(ctx context.Context, do func(context.Context, pgx.Tx) error) error {
	return admit.Step(ctx, "purges", store.RewriteMemory, func(ctx context.Context) error {
		return s.Store.Destroy(ctx, func(tx pgx.Tx) error { return do(ctx, tx) })
	})
}

// recheck takes the lock, and brings a stretch up to date with the holds and the other policies.
func (s *Service) recheck(ctx context.Context, tx pgx.Tx, log store.LogID, st *stretch) (err error) {
	if st.holds, err = s.LockHolds(ctx, tx, log); err != nil {
		return err
	}
	all, err := policiesOf(ctx, tx, log)
	if err != nil {
		return err
	}
	if now := all.of(st.Group); now == nil || now.Keep != st.Keep || now.done != st.done || !now.NextPurge.Equal(st.NextPurge) {
		return errChanged
	}
	st.policies, st.governs = all, all.governedBy(st.Group)
	return nil
}

// release lets the events of a purge go, if they are as old as its stretch says and the archive has them.
func (s *Service) release(ctx context.Context, tx pgx.Tx, log store.LogID, st *stretch, purge *store.Purge) error {
	if purge.LastReceived >= st.cutoff { // a later event has been made to look old
		return tree.ErrTampered
	}
	return s.Archive.Release(ctx, tx, log, purge.Seqs, purge.Oldest, purge.Newest)
}

// publish tells the log's readers of a purge, and writes its record.
func (s *Service) publish(ctx context.Context, tx pgx.Tx, as *auth.Principal, st *stretch, purge *store.Purge) (err error) {
	record := ledger.Purge{Group: st.Group, Keep: st.Keep.text(), Rules: st.rules()}
	record.Toll, record.First, record.Last = purge.Toll, int64(purge.Seqs.Minimum()), int64(purge.Seqs.Maximum())
	if record.PurgeState, err = purge.Publish(ctx); err == nil {
		_, err = s.Auth.Record(ctx, tx, as, "events_purged", nil, record)
	}
	return err
}
