package store

import (
	"context"
	"errors"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/scope"
)

// Latest calls yield, in the order of some distinct entities and until it returns false, with the latest
// event in scope of each that has one. If fields has the after value, each is followed by the entity's
// latest event that has a before or an after value, marked as its state. Events are as in [Store.Page].
func (s *Store) Latest(ctx context.Context, log LogID, sc *scope.Scope, snapshot Snapshot, entities []insight.Subject, fields event.Set,
	yield func(e *event.Event, state bool) bool,
) (Page, error) {
	const latestFirst = "lookup_span(ts) DESC, ts DESC, seq DESC"
	return s.surveyFields(ctx, log, sc, snapshot, fields, func(v *view, p *plan) error {
		latest, err := v.probe(ctx, insight.Entities, entities, p.selection, latestFirst)
		var changed map[insight.Subject]keyset.Key
		if err == nil && fields.Has(event.EntityAfter) {
			changes := p.and(func(*query) string { return "(entity_before <> '' OR entity_after <> '')" })
			changed, err = v.probe(ctx, insight.Entities, entities, changes, latestFirst)
		}
		if err != nil {
			return err
		}
		var keys []keyset.Key
		var states []bool
		for _, entity := range entities {
			for i, key := range [...]keyset.Key{latest[entity], changed[entity]} {
				if key.Seq != 0 {
					keys, states = append(keys, key), append(states, i == 1)
				}
			}
		}
		q, shape := v.newQuery(), shapeOf(fields|insight.Entities.Fields())
		v.queue(q, q.byKeys(keys, shape.narrow, everything)).Query(v.collect)
		if err := v.flush(ctx); err != nil {
			return err
		}
		if len(v.rows) != len(keys) {
			return errors.New("an entity's event is missing from the index by time")
		}
		_, err = v.each(ctx, v.rows, shape, func(e *event.Event) bool {
			state := states[0]
			states = states[1:]
			return yield(e, state)
		})
		return err
	})
}
