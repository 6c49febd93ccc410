package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/scope"
)

// A Stretch accounts for every seq from some point in a log up to Through.
type Stretch struct {
	Through int64
	Keys    []keyset.Key // of the events in it that meet the filters, by seq
	Missing int64        // how many of its events are no longer stored, and so may have met them
}

// stretchSpan bounds the work of one call, however few events meet the filters.
const stretchSpan = 1 << 15

// Stretch returns the next stretch after a seq, with at most limit keys. It is empty only at the log's head.
func (s *Store) Stretch(ctx context.Context, log LogID, afterSeq int64, filters scope.Filters, limit int) (Stretch, error) {
	var found Stretch
	err := s.read(ctx, log, false, func(v *view) error {
		if err := v.flush(ctx); err != nil {
			return err
		}
		found = Stretch{Through: max(afterSeq, min(v.head, afterSeq+stretchSpan))}
		matching := scan{view: v, shape: keysShape, want: limit}
		matching.inSeqOrder(newPlan(everything.between(afterSeq, found.Through), filters, v.dict).selection)
		if err := v.flush(ctx); err != nil {
			return err
		}
		for i := range v.rows {
			found.Keys = append(found.Keys, v.rows[i].Key)
		}
		if len(found.Keys) == limit {
			found.Through = found.Keys[limit-1].Seq
		}
		if found.Through-afterSeq == int64(len(found.Keys)) {
			return nil
		}
		q := v.newQuery()
		v.queue(q, "SELECT "+q.bind(found.Through-afterSeq)+"::bigint - count(*)"+q.bySeq(everything.between(afterSeq, found.Through))).
			QueryRow(func(row pgx.Row) error { return row.Scan(&found.Missing) })
		return v.flush(ctx)
	})
	return found, err
}
