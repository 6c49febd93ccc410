package outbox

import (
	"bytes"
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/read"
)

// An item is an event as a part of a request. It has no text if the event was not read.
type item struct {
	id   uuid.UUID
	text []byte
}

// render returns an item for each seq of the attempts, and how many of them it reached before its memory was full.
// It stops between two deliveries if it can.
func (f *eventFeed) render(ctx context.Context, seqs []int64) (items []item, reached int, err error) {
	most := turnBytes
	if f.Batched {
		most = batchedBytes
	}
	items, reached = make([]item, len(seqs)), len(seqs)
	var text []byte
	var i, size, next, end int // the attempt next begins at end
	err = read.Reader{Store: f.Store}.EventsAt(ctx, f.reader, f.endpoint.settings.Log, seqs, f.projection, func(e *event.Event) bool {
		for seqs[i] != e.Seq {
			i++
		}
		limit := most + most/3
		for ; i >= end; next++ {
			end, limit = end+len(f.attempts[next].seqs), most
		}
		if size >= limit {
			reached = i
			return false
		}
		text = f.format.AppendItem(text[:0], e, f.projection)
		items[i], size = item{e.ID, bytes.Clone(text)}, size+len(text) // a copy has no room to spare
		return true
	})
	return items, reached, err
}

// pack assigns items to the attempts. It splits a delivery that cannot go as one request, because it is too large or
// because some of its events were purged or not loaded.
func (f *eventFeed) pack(ctx context.Context, items []item, reached int) error {
	var whole, splits []attempt
	var parts [][]attempt
	for _, a := range f.attempts {
		if reached <= 0 {
			break
		}
		a.items, items = items[:len(a.seqs)], items[len(a.seqs):]
		if some := f.partsOf(a, reached); len(some) == 1 {
			a.gone = some[0].gone
			whole = append(whole, a)
		} else {
			splits, parts = append(splits, a), append(parts, some)
		}
		reached -= len(a.seqs)
	}
	if f.attempts = whole; len(splits) == 0 {
		return nil
	}
	return f.lease.Commit(ctx, func(tx pgx.Tx) error {
		for i, a := range splits {
			if err := f.split(ctx, tx, a, parts[i]); err != nil {
				return err
			}
		}
		return moves{}.count(ctx, tx, f.endpoint)
	})
}

// partsOf divides an attempt into its events that were purged, requests of those that were read, and the rest.
func (f *eventFeed) partsOf(a attempt, reached int) (parts []attempt) {
	var gone, kept []int
	var texts [][]byte
	reached = min(reached, len(a.items))
	for i, item := range a.items[:reached] {
		if item.text == nil {
			gone = append(gone, i)
		} else {
			kept, texts = append(kept, i), append(texts, item.text)
		}
	}
	if len(gone) > 0 {
		parts = append(parts, a.part(gone))
		parts[0].gone = true
	}
	for len(kept) > 0 {
		n := f.format.Fit(texts)
		parts, kept, texts = append(parts, a.part(kept[:n])), kept[n:], texts[n:]
	}
	if reached < len(a.items) {
		parts = append(parts, a.part(span(reached, len(a.items))))
	}
	return parts
}
