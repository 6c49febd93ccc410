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
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/store"
)

// A Reader reads on behalf of principals.
type Reader struct{ Store *store.Store }

// A delivery turns stored events into the JSON of an answer.
type delivery struct {
	to         *auth.Principal
	projection event.Projection
	maxBytes   int

	json []byte // the events, with commas between them
	ids  []uuid.UUID
	last keyset.Key
	full bool // an event did not fit
	err  error
}

// add takes an event, unless it does not fit. The first always does.
func (d *delivery) add(e *event.Event) bool {
	if d.err = d.to.TenantKey.Open(e); d.err != nil {
		return false
	}
	before := len(d.json)
	if len(d.ids) > 0 {
		d.json = append(d.json, ',')
	}
	d.json = e.AppendJSON(d.json, d.projection)
	if d.full = len(d.json) > d.maxBytes && len(d.ids) > 0; d.full {
		d.json = d.json[:before]
		return false
	}
	d.ids, d.last = append(d.ids, e.ID), keyset.Key{Timestamp: e.Timestamp, ID: e.ID, Seq: e.Seq}
	return true
}

// release returns the JSON, after it has committed the record of any restricted fields in it.
func (r Reader) release(ctx context.Context, d *delivery) ([]byte, error) {
	fields := d.projection.Fields & event.Restricted
	if fields == 0 || len(d.ids) == 0 {
		return d.json, nil
	}
	batch, err := ingest.System(d.to.TenantKey, ingest.Record{
		Activity: "restricted_read",
		Actor:    ingest.Party{Type: "key", ID: d.to.KeyID},
		Context: struct {
			Fields []string    `json:"fields"`
			IDs    []uuid.UUID `json:"ids"`
		}{fields.Paths(), d.ids},
	})
	if err == nil {
		_, err = r.Store.Append(ctx, d.to.SystemLog(), batch)
	}
	if err != nil {
		return nil, fmt.Errorf("recording a restricted read: %w", err)
	}
	return d.json, nil
}
