package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/proof"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/segment"
	"github.com/auditapi/auditapi/internal/tree"
)

const commitTimeout = 2 * time.Minute

// A newEvent is an event that the log does not have yet.
type newEvent struct {
	*event.Event
	digest *proof.Hash
}

// commit stores a group in one transaction. It sets the outcome of each request, which holds only if it
// returns nil.
func (s *Store) commit(ctx context.Context, log LogID, group []*request) error {
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	var v *view
	err := s.Write(ctx, int32(log), func(p *pg.Pipeline) error {
		v = s.Log(log, group[0].Key).newView(ctx, p, true)
		if err := v.append(ctx, group); err != nil {
			return err
		}
		// Locking the row writes WAL, so even a commit of only duplicates waits for the disk and for a synchronous
		// standby.
		v.Commit()
		return v.Flush(ctx)
	})
	if pg.TimedOut(err) {
		return errors.Join(err, s.EvictStalled(ctx, int32(log), pg.Writing))
	} else if err == nil {
		s.remember(log, v.catalog, false)
	}
	return err
}

// AppendIn is [Store.Append] as part of a transaction of [pg.DB.Transact]. The log stays locked until that
// ends, so little should follow.
func (s *Store) AppendIn(ctx context.Context, tx pgx.Tx, log LogID, batch Batch) (Receipt, error) {
	v, r := s.Log(log, batch.Key).newView(context.Background(), pg.In(tx, int32(log)), true), &request{Batch: batch}
	err := v.append(ctx, []*request{r})
	if err == nil {
		err = v.Flush(ctx)
	}
	return r.receipt, cmp.Or(err, r.err)
}

// append locks the log and adds a group's new events. It leaves statements queued.
func (v *view) append(ctx context.Context, group []*request) error {
	// Under read committed, each statement after the lock sees all that earlier writers stored.
	t := v.tree()
	v.Queue(pg.Writing.Shared())
	t.QueueTip(` FOR NO KEY UPDATE`)
	if err := v.queueState()(ctx); err != nil {
		return err
	}
	fresh, err := v.sift(ctx, group)
	if err != nil {
		return v.explain(err)
	}
	if len(fresh) > 0 {
		v.write(t, fresh)
	}
	for _, r := range group {
		r.receipt.AsOf, r.receipt.Fingerprint = v.head, v.fingerprint(v.root, v.head)
	}
	return nil
}

var builders = sync.Pool{New: func() any { return new(segment.Builder) }}

func newBuilder() *segment.Builder {
	b, _ := builders.Get().(*segment.Builder)
	return b
}

// write numbers events, queues their storing, and moves the view past them.
func (v *view) write(t *tree.Tree, events []newEvent) {
	b := newBuilder()
	defer builders.Put(b)
	seqs := segment.Range{Min: v.head + 1, Max: v.head + int64(len(events))}
	v.receivedAt = max(v.receivedAt, time.Now().Truncate(time.Millisecond).UnixMicro())
	root := t.Grow(func(yield func(proof.Hash) bool) {
		for i, e := range events {
			numbered := *e.Event // a batch stays as it came, in case it is tried again
			numbered.Seq, numbered.ReceivedAt = seqs.Min+int64(i), event.Micros(v.receivedAt)
			b.Add(&numbered)
			yield(proof.Leaf(*e.digest, numbered.Seq, numbered.ReceivedAt))
		}
	})
	s, stored := b.Finish(v.planFor(seqs))
	v.head, v.root, v.catalog = seqs.Max, root[:], v.with(s)
	v.version++
	v.queueBlob(&s.Blob, stored.Data)
	v.Queue(`WITH moved AS (
			UPDATE logs SET head = $2, root = $3, received_at = $4, frontier = $5, marks = $6, seal = $7, version = $8, layout = layout # $9 WHERE id = $1
		), added AS (
			INSERT INTO segments (log, version, first_seq, last_seq, id, summary) VALUES ($1, $8, $10, $2, $11, $12)
		)
		INSERT INTO commits (log, last_seq, root) VALUES ($1, $2, $3)`,
		v.head, v.root, v.receivedAt, t.Frontier, t.Tags, t.Seal, v.version, layoutOf(&s.Blob), seqs.Min, [16]byte(s.ID), stored.Summary)
}

// clockSlack is how far an id's time may be ahead of the log's clock and still count as rising. One that is further
// ahead would make every id loose until then.
const clockSlack = 10 * time.Minute

// planFor returns the plan of a segment that is to cover a range of seq.
func (v *view) planFor(seqs segment.Range) segment.Plan {
	return segment.Plan{Key: v.segmentKey(), Seqs: seqs, Rising: v.risingIn(seqs, v.receivedAt)}
}

// risingIn returns the id ranks (see [segment.Rank]) that count as rising in a segment for seqs: those above the
// rising ranks of all earlier segments, up to now plus clockSlack. Rising ranges therefore do not overlap, and a
// lookup searches one segment for a rank. Ranks that were rising in a replaced segment stay so, because the log's
// indexes do not have those ids.
func (c *catalog) risingIn(seqs segment.Range, now int64) segment.Range {
	rising := segment.Range{Min: 1, Max: (now + clockSlack.Microseconds()) / 1000} // 0 stands for any time before 1970
	from, to := query.Overlapping(c.segments, seqs)
	for _, s := range slices.Backward(c.segments[:from]) {
		if s.IDs.Rising != segment.Empty {
			rising.Min = s.IDs.Rising.Max + 1
			break
		}
	}
	for _, s := range c.segments[from:to] {
		rising = rising.Join(s.IDs.Rising)
	}
	return rising
}
