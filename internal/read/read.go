// Package read is the only way from a caller to stored events. Each read passes the gate, fetches only
// the fields that were asked for, and returns a restricted value only once the system log says so.
package read

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/ingest"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
)

// A Reader reads on behalf of principals.
type Reader struct{ Store *store.Store }

func (r Reader) log(p *auth.Principal, grant auth.Grant) store.Log {
	return r.Store.Log(grant.Log, p.TenantKey)
}

// A delivery turns stored events into the JSON of an answer.
type delivery struct {
	to         *auth.Principal
	projection event.Projection
	scope      scope.Scope
	maxBytes   int

	json     []byte // the events, with commas between them
	ids      []uuid.UUID
	last     keyset.Key
	figure   int64       // of the last item, in a list that is sorted by one
	compared []uuid.UUID // if set, the system log's record names these events instead of ids
	full     bool        // an event did not fit
}

// add appends an event to the answer, and reports whether it fitted in maxBytes. The first event always fits.
func (d *delivery) add(e *event.Event) bool {
	return d.addItem(insight.KeyOf(e), func(dst []byte) []byte { return e.AppendJSON(dst, d.projection) })
}

// addItem is add for any item, given the key of the event that it stands for.
func (d *delivery) addItem(key keyset.Key, appendJSON func([]byte) []byte) bool {
	before := len(d.json)
	if len(d.ids) > 0 {
		d.json = append(d.json, ',')
	}
	d.json = appendJSON(d.json)
	if d.full = len(d.json) > d.maxBytes && len(d.ids) > 0; d.full {
		d.json = d.json[:before]
		return false
	}
	d.ids, d.last = append(d.ids, key.ID), key
	return true
}

// release returns the JSON of a delivery. If that has restricted fields, release first commits a record of the read
// to the system log. A read that filters or aggregates on a restricted field is recorded even if it finds nothing,
// because an empty result also reveals something.
func (r Reader) release(ctx context.Context, d *delivery) ([]byte, error) {
	fields := d.projection.Fields&event.Restricted | d.scope.Restricted()
	if fields == 0 || len(d.ids) == 0 && d.scope.Restricted() == 0 {
		return d.json, nil
	}
	ids := d.ids
	if d.compared != nil {
		ids = d.compared
	}
	batch, err := ingest.System(d.to.TenantKey, ingest.Record{
		Activity: "restricted_read",
		Actor:    d.to.Party,
		Context: struct {
			Fields  []string    `json:"fields"`
			Filters []string    `json:"filters,omitempty"`
			IDs     []uuid.UUID `json:"ids"`
		}{fields.Paths(), d.scope.Filter.Restricted(), ids},
	})
	if err == nil {
		_, err = r.Store.Append(ctx, d.to.SystemLog(), batch)
	}
	if err != nil {
		return nil, fmt.Errorf("recording a restricted read: %w", err)
	}
	return d.json, nil
}
