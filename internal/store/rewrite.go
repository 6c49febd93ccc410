package store

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/pg"
	"github.com/auditapi/auditapi/internal/proof"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/segment"
)

// A Rewrite replaces some of a log's segments and indexes by others. It does its long work while writers go on, and
// makes them wait only from [Rewrite.publish] to the end of its transaction.
type Rewrite struct {
	*view
	added      []*segment.Segment
	summaries  [][]byte
	newIndexes bool
}

// Rewrite begins a rewrite. tx must be a transaction of [pg.DB.Destroy] that holds [pg.Rewriting].
func (l Log) Rewrite(ctx context.Context, tx pgx.Tx) (*Rewrite, error) {
	v := l.newView(ctx, pg.In(tx, int32(l.id)), true)
	v.ticket = nil                                                       // it cannot be retried, so the caller reserves memory first
	v.Queue(`SELECT pg_stat_force_next_flush() FROM logs WHERE id = $1`) // so that a vacuum knows what it deletes
	v.Queue(`DELETE FROM segments WHERE log = $1 AND false`)             // fails early if the role may not delete
	return &Rewrite{view: v}, v.queueState()(ctx)
}

// RewriteMemory is about the most that a rewrite takes.
const RewriteMemory = 3 * segment.MaxWeight

// replace replaces adjacent segments by one that holds the events which fill adds.
func (r *Rewrite) replace(ctx context.Context, old []*segment.Segment, fill func(*segment.Builder) error) error {
	b := newBuilder()
	if err := fill(b); err != nil {
		return err
	}
	return r.replaceWith(ctx, old, b)
}

// replaceWith is [Rewrite.replace] for a builder that has been filled, which it takes over.
func (r *Rewrite) replaceWith(ctx context.Context, old []*segment.Segment, b *segment.Builder) error {
	defer builders.Put(b)
	plan := r.planFor(old[0].Seqs.Join(old[len(old)-1].Seqs))
	plan.Unverified = slices.ContainsFunc(old, func(s *segment.Segment) bool { return s.Unverified })
	return r.put(ctx, b, plan)
}

// put finishes a segment and stores its bytes. It may run concurrently with [view.readWhole].
func (r *Rewrite) put(ctx context.Context, b *segment.Builder, plan segment.Plan) error {
	s, stored := b.Finish(plan)
	r.connMu.Lock()
	defer r.connMu.Unlock()
	r.added, r.summaries = append(r.added, s), append(r.summaries, stored.Summary)
	r.queueBlob(&s.Blob, stored.Data)
	return r.Flush(ctx)
}

func (r *Rewrite) putIndex(ctx context.Context, x *segment.Index, stored segment.Stored) error {
	r.newIndexes = true
	r.queueBlob(&x.Blob, stored.Data)
	r.Queue(`INSERT INTO indexes (log, id, summary) VALUES ($1, $2, $3)`, [16]byte(x.ID), stored.Summary)
	return r.Flush(ctx)
}

func (r *Rewrite) dropIndex(x *segment.Index) {
	r.newIndexes = true
	r.Queue(`DELETE FROM indexes WHERE log = $1 AND id = $2`, [16]byte(x.ID))
	r.Queue(`DELETE FROM chunks WHERE log = $1 AND blob = $2`, [16]byte(x.ID))
}

// publish deletes what has been replaced, locks the log's row, and makes the new segments the log's. It leaves
// statements queued.
func (r *Rewrite) publish() {
	var ids, replaced [][16]byte
	var firsts, lasts []int64
	earliest := int64(math.MaxInt64)
	for _, s := range r.added {
		ids, firsts, lasts, earliest = append(ids, s.ID), append(firsts, s.Seqs.Min), append(lasts, s.Seqs.Max), min(earliest, s.Seqs.Min)
		from, to := query.Overlapping(r.segments, s.Seqs)
		for _, old := range r.segments[from:to] {
			replaced = append(replaced, old.ID)
		}
	}
	next := r.with(r.added...)
	after := query.Log{Segments: next.segments}
	for _, x := range r.indexes {
		if len(r.added) > 0 && r.faults == nil && after.EmptyBetween(x.Seqs.Min-1, x.Seqs.Max) {
			r.dropIndex(x)
		}
	}
	if r.newIndexes {
		next.indexed = rand.Int64()
	}
	r.Queue(`DELETE FROM chunks WHERE log = $1 AND blob = ANY($2)`, replaced)
	r.Queue(`DELETE FROM segments WHERE log = $1 AND id = ANY($2)`, replaced)
	r.Queue(`UPDATE logs SET version = version + 1, layout = layout # $2, indexed = $3, merged = least(merged, $4) WHERE id = $1`,
		r.layout^next.layout, next.indexed, earliest-1)
	r.Queue(`INSERT INTO segments (log, version, id, first_seq, last_seq, summary)
		SELECT $1, (SELECT version FROM logs WHERE id = $1), * FROM unnest($2::uuid[], $3::bigint[], $4::bigint[], $5::bytea[])`,
		ids, firsts, lasts, r.summaries)
}

// Erase destroys the restricted values, the salts and the sessions of the events with some ascending seqs, and
// returns how many of them the log still had whole. Each keeps its commitment, and so its leaf. The log then stays
// locked until the transaction ends.
func (r *Rewrite) Erase(ctx context.Context, seqs []int64) (erased int64, err error) {
	var digester proof.Digester
	for len(seqs) > 0 {
		from, to := query.Overlapping(r.segments, segment.Range{Min: seqs[0], Max: seqs[0]})
		if from == to {
			return 0, damagedAt("events", segment.Range{Min: seqs[0], Max: seqs[0]})
		}
		s := r.segments[from]
		n, _ := slices.BinarySearch(seqs, s.Seqs.Max+1)
		inside := seqs[:n]
		seqs = seqs[n:]
		err := r.replace(ctx, r.segments[from:to], func(b *segment.Builder) error {
			return r.readWhole(ctx, r.segments[from:to], func(v segment.View) error {
				var rows []int
				for row := range v.Rows() {
					_, seq := v.TimeAndSeq(row)
					if _, found := slices.BinarySearch(inside, seq); found {
						rows = append(rows, row)
					}
				}
				b.Copy(v, rows)
				var e event.Event
				for _, row := range rows {
					if v.ReadEvent(row, event.All, &e); e.Present(event.Restricted) != 0 {
						commitment := digester.Commitment(&e)
						e.Erase()
						e.Salt, e.Seed, e.Session, e.Commitment = nil, nil, nil, commitment[:]
						erased++
					}
					b.Add(&e)
				}
				return nil
			})
		})
		if err != nil {
			return 0, r.explain(err)
		}
	}
	if len(r.added) > 0 {
		r.publish()
		r.Queue(`UPDATE logs SET erasures = erasures + 1, erased_at = head WHERE id = $1`)
	}
	return erased, r.Flush(ctx)
}
