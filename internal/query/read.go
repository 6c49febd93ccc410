package query

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/segment"
)

// A batch of events ends at whichever of these it reaches first: the number, or the memory for the pages that it
// must fetch and for long lists of labels.
const (
	batchEvents = 1024
	batchBytes  = 12 << 20
)

// An event of a batch may keep room for so many labels, which is not counted.
const (
	fewLabels  = 64
	labelBytes = int(unsafe.Sizeof(event.Label{}))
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
		events := (*pooled)[:size]
		weight, err := l.readInto(ctx, events, hits[:size], fields)
		if errors.Is(err, errTooHeavy) {
			size = max(size/4, 1)
			continue
		} else if err != nil {
			return err
		}
		if more, err := yield(events); !more || err != nil {
			return err
		}
		if hits = hits[size:]; weight < batchBytes/3 {
			size = min(2*size, batchEvents)
		}
	}
	return nil
}

var errTooHeavy = errors.New("the batch needs too much memory")

// readInto reads one batch, segment by segment, and returns the memory that this took.
func (l *Log) readInto(ctx context.Context, events []event.Event, hits []Hit, fields event.Set) (int64, error) {
	order := make([]int, len(hits))
	for i := range order {
		if order[i] = i; cap(events[i].Labels) > fewLabels {
			events[i].Labels = nil
		}
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(hits[a].Segment.Seqs.Min, hits[b].Segment.Seqs.Min), a-b)
	})
	tasks := runsOf(order, func(i int) *segment.Segment { return hits[i].Segment })
	var weight atomic.Int64
	tooHeavy := func(growth int) bool { return growth > 0 && weight.Add(int64(growth)) > batchBytes && len(hits) > 1 }
	err := l.each(ctx, len(tasks), func(task int, r *segment.Reader, _ *scratch) error {
		before := r.Weight()
		if v, ok := r.Open(hits[tasks[task][0]].Segment); ok {
			for _, i := range tasks[task] {
				room := max(cap(events[i].Labels), fewLabels)
				if v.ReadEvent(hits[i].Row, fields, &events[i]); tooHeavy((cap(events[i].Labels) - room) * labelBytes) {
					return errTooHeavy
				}
			}
		}
		if tooHeavy(r.Weight() - before) {
			return errTooHeavy
		}
		return nil
	})
	return weight.Load(), err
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
