package retention

import (
	"cmp"
	"context"
	"encoding/hex"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/store"
)

// A pace sizes batches so that each takes about batchTime. A hold that is being placed waits for one.
type pace struct{ limit int }

const (
	batchTime                      = 400 * time.Millisecond
	minBatch, firstBatch, maxBatch = 64, 2048, 16_384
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
	err := r.Store.Destroy(ctx, func(tx pgx.Tx) (err error) {
		if err := r.recheck(ctx, tx, st); err != nil {
			return err
		}
		if r.Waiting, err = r.Reports.Unfinished(ctx, tx, r.log); err != nil || r.Waiting {
			return err
		}
		sweep := store.Sweep{After: st.done, Through: st.through, Limit: limit, Takes: func(e *event.Event) bool { return st.takes(e, &did) }}
		purge, err := r.Store.Purge(ctx, tx, r.log, r.as.TenantKey, sweep)
		if err != nil {
			return err
		}
		if !purge.Seqs.IsEmpty() && purge.LastReceived >= st.cutoff { // a later event has been made to look old
			return store.ErrTampered
		}
		done, did.Events = purge.Done, int64(purge.Seqs.GetCardinality())
		_, err = tx.Exec(ctx, `UPDATE policies SET done = $3 WHERE log = $1 AND activity_group = $2`, r.log, []byte(st.Group), done)
		if err != nil || did.Events == 0 {
			return store.Unavailable(err)
		}
		return r.conclude(ctx, tx, st, purge)
	})
	if err == nil {
		st.done, r.Events, r.Held = done, r.Events+did.Events, r.Held+did.Held
	}
	return err
}

// recheck takes the lock, and brings a stretch up to date with the holds and the other policies.
func (r *run) recheck(ctx context.Context, tx pgx.Tx, st *stretch) (err error) {
	if st.holds, err = r.LockHolds(ctx, tx, r.log); err != nil {
		return err
	}
	all, err := policiesOf(ctx, tx, r.log)
	if err != nil {
		return err
	}
	if now := all.of(st.Group); now == nil || now.Keep != st.Keep || now.done != st.done {
		return errChanged
	}
	st.policies, st.governs = all, all.governedBy(st.Group)
	return nil
}

// conclude tells the archive, the log's readers and the system log of a purge.
func (r *run) conclude(ctx context.Context, tx pgx.Tx, st *stretch, purge *store.Purge) error {
	if err := r.Archive.Release(ctx, tx, r.log, purge.Seqs, purge.Oldest, purge.Newest); err != nil {
		return err
	}
	ranges, rules := rangesOf(purge.Seqs), st.rules()
	number, trace, err := purge.Publish(ctx)
	if err != nil {
		return err
	}
	_, err = r.Auth.Record(ctx, tx, r.as, "events_purged", nil, struct {
		Purge  int32      `json:"purge"`
		Group  string     `json:"activity_group,omitzero"`
		Keep   Keep       `json:"keep"`
		Events uint64     `json:"events"`
		Seqs   [][2]int64 `json:"seqs"`
		Trace  string     `json:"trace"`
		Rules  string     `json:"rules"`
	}{number, st.Group, st.Keep, purge.Seqs.GetCardinality(), ranges, hex.EncodeToString(trace), rules})
	return err
}

// rangesOf returns the first and last of each run of seqs.
func rangesOf(seqs *roaring64.Bitmap) (ranges [][2]int64) {
	for n := range roaring64.Values(seqs) {
		if seq, last := int64(n), len(ranges)-1; last >= 0 && ranges[last][1] == seq-1 {
			ranges[last][1] = seq
		} else {
			ranges = append(ranges, [2]int64{seq, seq})
		}
	}
	return ranges
}
