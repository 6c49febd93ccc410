package read

import (
	"context"
	"slices"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/batchget"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/scope"
)

// Latest returns the JSON of the latest event and the state of each entity, as of the request's moment.
func (r Reader) Latest(ctx context.Context, p *auth.Principal, req *scope.Request, entities []insight.Subject) ([]byte, error) {
	grant, err := p.Gate(auth.Access{Log: req.Log, Fields: req.Projection.Fields})
	if err == nil {
		err = grant.SeesWhole(insight.Entities, "an entity's latest event")
	}
	if err != nil {
		return nil, err
	}
	entities, req.Filter = batchget.Distinct(entities), grant.Pin.Filter()
	d := &delivery{to: p, projection: req.Projection, json: []byte(`{"items":[`)}
	found := map[insight.Subject]bool{}
	page, err := r.log(p, grant).Latest(ctx, &req.Scope, snapshotOf(req), entities, req.Projection.Fields, func(e *event.Event, state bool) bool {
		if state {
			d.json = appendState(d.json[:len(d.json)-len("}")], e)
		} else {
			if len(found) > 0 {
				d.json = append(d.json, ',')
			}
			entity, _ := insight.Entities.Of(e)
			found[entity] = true
			d.json = append(e.AppendJSON(append(appendEntity(d.json, entity), `,"event":`...), req.Projection), '}')
		}
		d.ids = append(d.ids, e.ID)
		return len(d.json) <= batchget.MaxBytes
	})
	if err != nil {
		return nil, err
	}
	missing := slices.DeleteFunc(entities, func(entity insight.Subject) bool { return found[entity] })
	d.json = appendArray(append(d.json, `],"missing":`...), missing, func(dst []byte, entity insight.Subject) []byte {
		return append(appendEntity(dst, entity), '}')
	})
	if d.json, d.ids = appendSnapshot(d.json, page), slices.Compact(d.ids); len(d.json) > batchget.MaxBytes {
		return nil, errBatchTooLarge
	}
	return r.release(ctx, d)
}

// appendState closes an item with the state that an event left.
func appendState(dst []byte, e *event.Event) []byte {
	if after := e.Values[event.EntityAfter]; after != nil {
		dst = append(append(dst, `,"state":`...), after...)
	} else if e.Erased.Has(event.EntityAfter) {
		dst = append(dst, `,"state_erased":true`...)
	}
	return append(event.AppendID(append(dst, `,"state_event_id":`...), e.ID), '}')
}
