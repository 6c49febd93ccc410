package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
)

// Appender is all that a producer of events needs. [Client] implements it, for
// a server or an agent, and so do [Memory] and [File].
type Appender interface {
	// Append stores all of the events or none, and returns once they are durable.
	Append(ctx context.Context, events ...Event) (Appended, error)
}

var _ Appender = (*Client)(nil)

// Appended acknowledges events.
type Appended struct {
	// Accepted counts the events that this request stored, and Duplicates those
	// that were stored before, perhaps by a try whose answer was lost.
	Accepted   int `json:"accepted"`
	Duplicates int `json:"duplicates"`
	// IDs holds each event's id, in the order of the request.
	IDs []uuid.UUID `json:"ids"`
	// NotCompared names the duplicates whose restricted values may differ from
	// the stored ones, which stay. A key without the restricted permission gets
	// this after too many conflicts in such values alone.
	NotCompared []uuid.UUID `json:"not_compared,omitempty"`
	// AsOf and Fingerprint name a snapshot that holds all of the events.
	AsOf        int64  `json:"as_of"`
	Fingerprint string `json:"fingerprint"`
}

// Append stores all of the events or none, in one request. For more than a
// request holds, use a [Writer].
//
// An event without an ID gets one before the first try, so that a retry stores
// nothing twice. Append does not change its arguments: the ids are in the
// result, even beside [ErrUnavailable] or ctx's error, after which it is safe to
// send the events again with them.
func (c *Client) Append(ctx context.Context, events ...Event) (Appended, error) {
	b, err := batchOf(events)
	if err != nil {
		return Appended{}, err
	}
	return c.send(ctx, b)
}

// CanAppend returns nil if the server is there and the key may write. It stores nothing.
func (c *Client) CanAppend(ctx context.Context) error {
	_, err := ask[Appended](ctx, c, eventsPath, nil, []Event{})
	return err
}

// batchOf encodes events as one request, and gives an id to each that has none.
func batchOf(events []Event) (*batch, error) {
	b := new(batch)
	for i, e := range events {
		if e.ID == uuid.Nil {
			e.ID = event.NewID(e.Timestamp)
		}
		// UTC, because RFC 3339 cannot write every zone's offset.
		e.Timestamp, e.Seq, e.ReceivedAt, e.Writer, e.Erased = e.Timestamp.UTC(), 0, time.Time{}, WrittenBy{}, nil
		data, err := json.Marshal(&e)
		if err != nil {
			return nil, invalid("event %d: %w", i, err)
		}
		if !b.fits(len(data), event.MaxBatchEvents, event.MaxBatchBytes) {
			return nil, fmt.Errorf("%w: one request holds %d events and %d bytes; use a Writer for more",
				ErrTooLarge, event.MaxBatchEvents, event.MaxBatchBytes)
		}
		b.add(e.ID, data)
	}
	return b, nil
}

// batch is the body of one request, a JSON array, as it is built.
type batch struct {
	body []byte
	ids  []uuid.UUID
	ends []int // where each event ends in body
}

// fits reports whether one more event keeps b within the limits. The first always fits.
func (b *batch) fits(size, maxEvents, maxBytes int) bool {
	return len(b.ids) == 0 || (len(b.ids) < maxEvents && len(b.body)+size+len(",") <= maxBytes)
}

func (b *batch) add(id uuid.UUID, data []byte) {
	if len(b.ids) == 0 {
		b.body = append(b.body, '[')
	} else {
		b.body[len(b.body)-1] = ','
	}
	b.body = append(b.body, data...)
	b.ids, b.ends = append(b.ids, id), append(b.ends, len(b.body))
	b.body = append(b.body, ']')
}

func (b *batch) event(i int) []byte {
	start := 0
	if i > 0 {
		start = b.ends[i-1]
	}
	return b.body[start+1 : b.ends[i] : b.ends[i]]
}

// send posts b, and requires the answer to acknowledge exactly its events.
func (c *Client) send(ctx context.Context, b *batch) (Appended, error) {
	if len(b.ids) == 0 {
		return Appended{}, nil
	}
	var ack Appended
	err := c.do(ctx, request{path: eventsPath, body: b.body, decode: func(body []byte) error {
		ack = Appended{}
		if err := json.Unmarshal(body, &ack); err != nil {
			return err
		}
		if !slices.Equal(ack.IDs, b.ids) || min(ack.Accepted, ack.Duplicates) < 0 || ack.Accepted+ack.Duplicates != len(b.ids) {
			return errors.New("it does not acknowledge the events that were sent")
		}
		return nil
	}})
	if err != nil {
		return Appended{IDs: b.ids}, err
	}
	return ack, nil
}
