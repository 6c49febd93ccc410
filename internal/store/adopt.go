package store

import (
	"context"

	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/segment"
)

// The events of an earlier stored format are in their log's tree, and in no segment until they are adopted.

// Covered returns the seq at which the log's last segment ends.
func (r *Rewrite) Covered() int64 {
	if len(r.segments) == 0 {
		return 0
	}
	return r.segments[len(r.segments)-1].Seqs.Max
}

// Events returns how many the log's segments had when the rewrite began.
func (r *Rewrite) Events() (n int64) {
	for _, s := range r.segments {
		n += int64(s.Rows)
	}
	return n
}

// Adopt stores, as the log's next segment, what fill adds of the events up to a seq. It does not check them against
// the tree. The log then stays locked until the transaction ends.
func (r *Rewrite) Adopt(ctx context.Context, fill func(*segment.Builder) (through int64, err error)) error {
	b, _ := builders.Get().(*segment.Builder)
	defer builders.Put(b)
	through, err := fill(b)
	if err != nil {
		b.Reset()
		return err
	}
	if err := r.put(ctx, b, r.planFor(segment.Range{Min: r.Covered() + 1, Max: through})); err != nil {
		return err
	}
	r.publish()
	return r.Flush(ctx)
}

// Distrust breaks the log's seal, so that nothing of it is signed again, and marks as unverified each segment that
// meets one of some ranges of seq. The log then stays locked until the transaction ends.
func (r *Rewrite) Distrust(ctx context.Context, ranges []segment.Range) error {
	marked := make([]bool, len(r.segments))
	for _, seqs := range ranges {
		for i, end := query.Overlapping(r.segments, seqs); i < end; i++ {
			marked[i] = true
		}
	}
	b := new(segment.Builder)
	for i, s := range r.segments {
		if !marked[i] {
			continue
		}
		err := r.readWhole(ctx, r.segments[i:i+1], func(v segment.View) error {
			b.Copy(v, nil)
			return nil
		})
		if err != nil {
			return r.explain(err)
		}
		plan := r.planFor(s.Seqs)
		plan.Unverified = true
		if err := r.put(ctx, b, plan); err != nil {
			return err
		}
	}
	if len(r.added) > 0 {
		r.publish()
	}
	r.Queue(`UPDATE logs SET seal = '' WHERE id = $1`)
	return r.Flush(ctx)
}
