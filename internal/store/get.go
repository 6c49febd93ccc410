package store

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/scope"
)

// Get calls yield with each event that has one of the distinct ids and meets the filters, in the order of
// ids, until it returns false. Events are as in [Store.Page].
func (s *Store) Get(ctx context.Context, log LogID, ids []uuid.UUID, filters scope.Filters, fields event.Set, yield func(*event.Event) bool) error {
	shape, hasty := shapeFor(fields), onlyLookups(filters)
	return s.readAnywhere(ctx, log, Snapshot{AsOf: AtHead}, fields|filters.Fields(), hasty, func(v *view) error {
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
		v.notePurges()
		found := make(map[uuid.UUID]*row, len(v.rows))
		for i := range v.rows {
			found[v.rows[i].ID] = &v.rows[i]
		}
		rows := make([]row, 0, len(found))
		for _, id := range ids {
			if r := found[id]; r != nil {
				rows = append(rows, *r)
			}
		}
		_, err := v.each(ctx, rows, shape, yield)
		return err
	})
}

// queueByID queues the one query that collects the rows with the given ids.
//
// An event whose id is a UUIDv7 of exactly its timestamp is found through the index by time, and needs no
// entry in the index by id. Any other UUIDv7 still tells the partition; see [partitionOf].
func (v *view) queueByID(ids []uuid.UUID, shape *shape, sel selection) {
	if len(ids) == 0 {
		return
	}
	keys := make([]keyset.Key, 0, len(ids))
	for _, id := range ids {
		if at, ok := event.IDTime(id); ok {
			keys = append(keys, keyset.Key{Timestamp: at, ID: id})
		}
	}
	// Neighbours share the upper pages of the index.
	slices.SortFunc(keys, func(a, b keyset.Key) int { return cmp.Compare(a.Timestamp, b.Timestamp) })
	sel.period = periodOf(ids)
	q := v.newQuery()
	v.queue(q, "SELECT "+shape.narrow+" FROM events WHERE loose AND id = ANY("+q.ids(ids)+")"+q.matching(sel)+
		" AND "+q.lastLoose(ids, sel.period)+" IS NOT NULL UNION ALL "+q.byKeys(keys, shape.narrow, sel)).Query(v.collect)
}

// lastLoose selects the last entry of the index by id in the range of ids, whichever log it is of.
func (q *query) lastLoose(ids []uuid.UUID, p period) string {
	return "(SELECT id FROM events WHERE loose AND id BETWEEN " + q.bind([16]byte(slices.MinFunc(ids, compareIDs))) +
		" AND " + q.bind([16]byte(slices.MaxFunc(ids, compareIDs))) + q.partitions(p) + " ORDER BY id DESC LIMIT 1)"
}

func compareIDs(a, b uuid.UUID) int { return bytes.Compare(a[:], b[:]) }

// periodOf returns a period whose partitions hold any event with one of the ids.
func periodOf(ids []uuid.UUID) period {
	p := period{event.MaxTime, event.MinTime}
	for _, id := range ids {
		at, ok := event.IDTime(id)
		if !ok {
			return always
		}
		p = period{min(p.from, at), max(p.to, at+1)}
	}
	return p
}

// manyIDs is the number from which maybeStored is worth its round trip.
const manyIDs = 200

// maybeStored leaves out ids that the log cannot have. New UUIDv7s tend to lie beyond all stored ones, so
// the last entry before them in each of the two indexes can spare a descent for each.
func (v *view) maybeStored(ctx context.Context, ids []uuid.UUID) ([]uuid.UUID, error) {
	sel := everything
	if sel.period = periodOf(ids); len(ids) < manyIDs || sel.period == always {
		return ids, nil
	}
	var lastTime *event.Micros
	var lastID *uuid.UUID
	q := v.newQuery()
	v.queue(q, "SELECT (SELECT ts"+fromTimeIndex+q.during(sel)+" ORDER BY ts DESC LIMIT 1), "+q.lastLoose(ids, sel.period)).
		QueryRow(func(row pgx.Row) error { return row.Scan(&lastTime, &lastID) })
	if err := v.flush(ctx); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(ids, func(id uuid.UUID) bool {
		at, _ := event.IDTime(id)
		return (lastTime == nil || at > *lastTime) && (lastID == nil || compareIDs(id, *lastID) > 0)
	}), nil
}
