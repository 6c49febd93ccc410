package client

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/problem"
)

// Memory is an [Appender] for tests. It refuses what a server would, and tells
// duplicates from conflicts as a server does. The zero value is an empty log,
// and is safe for concurrent use.
type Memory struct {
	mu     sync.Mutex
	log    [][]byte             // each event as a read would give it
	values map[uuid.UUID][]byte // the same without what a server assigns
}

var _ Appender = (*Memory)(nil)

// Append stores all of the events or none. The result has no Fingerprint.
func (m *Memory) Append(ctx context.Context, events ...Event) (Appended, error) {
	b, parsed, err := checkedBatch(ctx, events)
	if err != nil {
		return Appended{}, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	log, added := m.log, map[uuid.UUID][]byte{}
	for i, e := range parsed {
		values := e.AppendSent(nil)
		stored := m.values[e.ID]
		if stored == nil {
			stored = added[e.ID]
		}
		if stored == nil {
			e.Seq, e.ReceivedAt = int64(len(log)+1), event.MicrosOf(time.Now())
			log, added[e.ID] = append(log, e.AppendJSON(nil, event.Projection{Fields: event.All})), values
		} else if !bytes.Equal(stored, values) {
			return Appended{}, fmt.Errorf("%w: item %d: id %s is in use for an event with other values", ErrConflict, i, e.ID)
		}
	}
	if m.values == nil {
		m.values = map[uuid.UUID][]byte{}
	}
	maps.Copy(m.values, added)
	m.log = log
	return Appended{Accepted: len(added), Duplicates: len(parsed) - len(added), IDs: b.ids, AsOf: int64(len(log))}, nil
}

// Events returns copies of the stored events in the order of their Seq, with every field.
func (m *Memory) Events() []Event {
	m.mu.Lock()
	defer m.mu.Unlock()
	events := make([]Event, len(m.log))
	for i, text := range m.log {
		if err := json.Unmarshal(text, &events[i]); err != nil {
			panic(err) // Append wrote it.
		}
	}
	return events
}

// checkedBatch is batchOf for an Appender that has no server to check the events.
func checkedBatch(ctx context.Context, events []Event) (*batch, []event.Event, error) {
	b, err := batchOf(events)
	if err != nil || len(events) == 0 {
		return b, nil, err
	}
	parsed, err := event.ParseBatch(b.body)
	switch {
	case problem.CodeOf(err) == problem.TooLarge:
		return nil, nil, fmt.Errorf("%w: %w", ErrTooLarge, err)
	case err != nil:
		return nil, nil, invalid("%w", err)
	}
	return b, parsed, ctx.Err()
}
