package client

import (
	"context"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/batchget"
	"github.com/auditapi/auditapi/internal/completeness"
)

// Event returns one event, or [ErrNotFound]. It takes [WithFields] and
// [WithLog]. For several events use [Client.BatchGet].
func (c *Client) Event(ctx context.Context, id uuid.UUID, options ...ReadOption) (Event, error) {
	o, err := gather(options, "WithFields", "WithLog")
	if err != nil {
		return Event{}, err
	}
	query := url.Values{}
	setText(query, "fields", strings.Join(o.fields, ","))
	setText(query, "log", string(o.log))
	var e Event
	err = c.do(ctx, request{path: eventsPath + "/" + id.String(), query: query, decode: func(body []byte) error {
		e = Event{}
		return decodeAll(body, func(d *decoder) { d.event(&e) })
	}})
	if err != nil {
		return Event{}, err
	}
	if e.ID != id {
		return Event{}, completeness.Incomplete("event %s came in place of %s", e.ID, id)
	}
	return e, nil
}

// Batch accounts for each distinct id of a [Client.BatchGet] once, in the order of the request.
type Batch struct {
	Items []Event
	// Missing holds the ids that are not stored, or that the key may not see.
	Missing []uuid.UUID
	// Purged says that some of those may have been stored, and purged since.
	Purged bool
}

// BatchGet returns the events with these ids, however many, in as few requests
// as the server's limits allow; or an error and nothing. It takes [WithFields]
// and [WithLog].
func (c *Client) BatchGet(ctx context.Context, ids []uuid.UUID, options ...ReadOption) (Batch, error) {
	o, err := gather(options, "WithFields", "WithLog")
	if err != nil {
		return Batch{}, err
	}
	var purged atomic.Bool
	result, err := batchget.Source[uuid.UUID, Event]{
		ID:    func(e Event) uuid.UUID { return e.ID },
		Fetch: func(ctx context.Context, ids []uuid.UUID) (eventBatch, error) { return c.batch(ctx, ids, o, &purged) },
	}.Get(ctx, ids)
	return Batch{result.Items, result.Missing, err == nil && purged.Load()}, err
}

type eventBatch = batchget.Result[uuid.UUID, Event]

func (c *Client) batch(ctx context.Context, ids []uuid.UUID, o readOptions, purged *atomic.Bool) (eventBatch, error) {
	body, err := json.Marshal(struct {
		IDs    []uuid.UUID `json:"ids"`
		Fields []string    `json:"fields,omitzero"`
	}{ids, o.fields})
	if err != nil {
		return eventBatch{}, invalid("%w", err)
	}
	query := url.Values{}
	setText(query, "log", string(o.log))
	var batch eventBatch
	err = c.do(ctx, request{path: eventsPath + ":batchGet", query: query, body: body, decode: func(body []byte) error {
		batch = eventBatch{}
		return decodeAll(body, func(d *decoder) {
			for name := range d.members() {
				switch string(name) {
				case "items":
					batch.Items = array(d, len(ids), (*decoder).event)
				case "missing":
					batch.Missing = array(d, 0, (*decoder).uuid)
				case "purged":
					purged.CompareAndSwap(false, d.boolean())
				default:
					d.value()
				}
			}
		})
	}})
	return batch, err
}
