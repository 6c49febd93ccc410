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

// batch looks at up to limit events of a sweep, purges those that are to go, and moves the cursor past them.
func (r *run) batch(ctx context.Context, sw *sweep, limit int) error {
	var did Result
	done := sw.done
	err := r.destroy(ctx, func(ctx context.Context, tx pgx.Tx) (err error) {
		if err := pg.LockRewriting(ctx, tx, int32(r.log)); err != nil {
			return err
		}
		if err := r.recheck(ctx, tx, r.log, sw); err != nil {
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
			After: sw.done, Through: sw.through, Limit: limit, Takes: func(e *event.Event) bool { return sw.takes(e, &did) },
			Groups: sw.governs, Fields: sw.fields(), Holds: sw.holds.spared(), Keep: sw.Keep.duration(),
		})
		if err != nil {
			return err
		}
		done, did.Events = purge.Done, int64(purge.Seqs.GetCardinality())
		_, err = tx.Exec(ctx, `UPDATE policies SET done = $3 WHERE log = $1 AND activity_group = $2`, r.log, []byte(sw.Group), done)
		if err != nil || did.Events == 0 {
			return err
		}
		if err := r.release(ctx, tx, r.log, sw, purge); err != nil {
			return err
		}
		return r.publish(ctx, tx, r.as, sw, purge)
	})
	if err == nil {
		sw.done, r.Events, r.Held = done, r.Events+did.Events, r.Held+did.Held
	}
	return err
}

// destroy runs a transaction that rewrites segments, once there is memory for that.
func (s *Service) destroy(ctx context.Context, do func(context.Context, pgx.Tx) error) error {
	return admit.Step(ctx, "purges", store.RewriteMemory, func(ctx context.Context) error {
		return s.Store.Destroy(ctx, func(tx pgx.Tx) error { return do(ctx, tx) })
	})
}

// recheck locks the log's rules and reloads the sweep's holds and policies. It fails with errChanged if the sweep's
// own policy has changed.
func (s *Service) recheck(ctx context.Context, tx pgx.Tx, log store.LogID, sw *sweep) (err error) {
	if sw.holds, err = s.LockHolds(ctx, tx, log); err != nil {
		return err
	}
	all, err := policiesOf(ctx, tx, log)
	if err != nil {
		return err
	}
	if now := all.of(sw.Group); now == nil || now.Keep != sw.Keep || now.done != sw.done || !now.NextPurge.Equal(sw.NextPurge) {
		return errChanged
	}
	sw.policies, sw.governs = all, all.governedBy(sw.Group)
	return nil
}

// release is the last check before a purge commits. It fails unless every purged event is older than the sweep's
// cutoff and, if the log is archived, is in the archive.
func (s *Service) release(ctx context.Context, tx pgx.Tx, log store.LogID, sw *sweep, purge *store.Purge) error {
	if purge.LastReceived >= sw.cutoff { // a later event has been made to look old
		return tree.ErrTampered
	}
	return s.Archive.Release(ctx, tx, log, purge.Seqs, purge.Oldest, purge.Newest)
}

// publish tells the log's readers of a purge, and writes its record.
func (s *Service) publish(ctx context.Context, tx pgx.Tx, as *auth.Principal, sw *sweep, purge *store.Purge) (err error) {
	record := ledger.Purge{Group: sw.Group, Keep: sw.Keep.text(), Rules: sw.rules()}
	record.PurgeDigest, record.First, record.Last = purge.PurgeDigest, int64(purge.Seqs.Minimum()), int64(purge.Seqs.Maximum())
	if record.PurgeState, err = purge.Publish(ctx); err == nil {
		_, err = s.Auth.Record(ctx, tx, as, "events_purged", nil, record)
	}
	return err
}
