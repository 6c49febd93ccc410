package query

import (
	"context"
	"sync"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/segment"
)

// A batch of events ends at whichever of these it reaches first: the number, or the memory for the pages that it
// must fetch.
const (
	batchEvents = 1024
	batchBytes  = 4 * segment.FetchBytes
)

var batches = sync.Pool{New: func() any { return new([]event.Event) }}

// ReadBatches calls yield with some fields of the hits' events, as [segment.View.ReadEvent] gives them, in order and a
// batch at a time, until it returns false or an error. A batch is valid only during the call.
func (l *Log) ReadBatches(ctx context.Context, hits []Hit, fields event.Set, yield func([]event.Event) (bool, error)) error {
	pooled, _ := batches.Get().(*[]event.Event)
	defer batches.Put(pooled)
	for size := batchEvents; len(hits) > 0; {
		if size = min(size, len(hits)); len(*pooled) < size {
			*pooled = append(*pooled, make([]event.Event, size-len(*pooled))...)
		}
		events, light := (*pooled)[:size], false
		err := l.Loader.Run(ctx, func(r *segment.Reader) error {
			for readInto(events, r, hits, fields); r.Weight() > batchBytes && len(events) > 1; {
				events = events[:max(len(events)*batchBytes/r.Weight()*3/4, 1)]
				r.Release()
				readInto(events, r, hits, fields)
			}
			light = r.Weight() < batchBytes/2
			return nil
		})
		if err != nil {
			return err
		}
		if more, err := yield(events); !more || err != nil {
			return err
		}
		if hits, size = hits[len(events):], len(events); light {
			size = min(2*size, batchEvents)
		}
	}
	return nil
}

func readInto(events []event.Event, r *segment.Reader, hits []Hit, fields event.Set) {
	var v segment.View
	var open bool
	for i := range events {
		if i == 0 || hits[i].Segment != hits[i-1].Segment {
			v, open = r.Open(hits[i].Segment)
		}
		if open {
			v.ReadEvent(hits[i].Row, fields, &events[i])
		}
	}
}

// Read is [Log.ReadBatches] for one event at a time, to the end or the first error.
func (l *Log) Read(ctx context.Context, hits []Hit, fields event.Set, yield func(*event.Event) error) error {
	return l.ReadBatches(ctx, hits, fields, func(events []event.Event) (bool, error) {
		for i := range events {
			if err := yield(&events[i]); err != nil {
				return false, err
			}
		}
		return true, nil
	})
}

// Walk is [Log.Read] for every event of a selection, in order of seq.
func (l *Log) Walk(ctx context.Context, sel Selection, fields event.Set, yield func(*event.Event) error) error {
	const step = 8 * batchEvents
	for {
		hits, err := l.First(ctx, sel, keyset.BySeq, step)
		if err == nil {
			err = l.Read(ctx, hits, fields, yield)
		}
		if err != nil || len(hits) < step {
			return err
		}
		sel = sel.After(keyset.BySeq, &hits[step-1].Key)
	}
}
