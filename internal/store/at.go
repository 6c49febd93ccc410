package store

import (
	"context"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/segment"
)

// At calls yield with each event that has one of some distinct seqs, in their order, until it returns false. Events are as
// in [Log.Page]. One that it passes over has been purged.
func (l Log) At(ctx context.Context, seqs []int64, fields event.Set, yield func(*event.Event) bool) error {
	return l.readStable(ctx, func(v *view) error {
		if err := v.queueState()(ctx); err != nil {
			return err
		}
		for _, seq := range seqs {
			if err := v.checkSound(segment.Range{Min: seq, Max: seq}, false); err != nil {
				return err
			}
		}
		hits, err := v.query().At(ctx, seqs)
		if err == nil {
			_, err = v.deliver(ctx, slices.DeleteFunc(hits, func(h query.Hit) bool { return h.Segment == nil }), fields, yield)
		}
		return err
	})
}
