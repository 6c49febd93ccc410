package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/scope"
)

// Get calls yield with each event that has one of the distinct ids and meets the filters, in the order of
// ids, until it returns false. Events are as in [Store.Page].
func (s *Store) Get(ctx context.Context, log LogID, ids []uuid.UUID, filters scope.Filters, fields event.Set, yield func(*event.Event) bool) error {
	shape, hasty := shapeFor(fields), onlyLookups(filters)
	return s.read(ctx, log, hasty, func(v *view) error {
		dict := emptyDictionary
		if !hasty {
			if err := v.flush(ctx); err != nil {
				return err
			}
			dict = v.dict
		}
		v.queueByID(ids, shape, newPlan(everything, filters, dict).selection)
		if err := v.flush(ctx); err != nil {
			return err
		}
		places := make(map[uuid.UUID]int, len(ids))
		for i, id := range ids {
			places[id] = i
		}
		slices.SortFunc(v.rows, func(a, b row) int { return cmp.Compare(places[a.ID], places[b.ID]) })
		_, err := v.each(ctx, v.rows, shape, yield)
		return err
	})
}

// queueByID queues the one query that collects the rows with the given ids.
//
// An event whose id is a UUIDv7 of exactly its timestamp is found through the index by time, and needs no
// entry in the index by id. Any other UUIDv7 still tells the partition; see [partitionOf].
func (v *view) queueByID(ids []uuid.UUID, shape *shape, sel selection) {
	keys, times := make([]keyset.Key, 0, len(ids)), period{event.MaxTime, event.MinTime}
	for _, id := range ids {
		if at, ok := event.IDTime(id); ok {
			keys = append(keys, keyset.Key{Timestamp: at, ID: id})
			times = period{min(times.from, at), max(times.to, at+1)}
		}
	}
	if len(keys) == len(ids) {
		sel.period = times
	}
	q := v.newQuery()
	v.queue(q, "SELECT "+shape.narrow+" FROM events WHERE loose AND id = ANY("+q.ids(ids)+")"+q.matching(sel)+
		" UNION ALL "+q.byKeys(keys, shape.narrow, sel)).Query(v.collect)
}
