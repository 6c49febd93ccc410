package segment

import (
	"bytes"
	"cmp"
	"context"
	"slices"
)

// A Slice is some bytes of a blob. Data has their length, and is for a [Source] to fill.
type Slice struct {
	Blob   *Blob
	Offset int
	Data   []byte
}

// A Source fetches slices in one round trip. weight is the memory that the loader's readers then hold.
type Source func(ctx context.Context, slices []Slice, weight int) error

// A Loader runs steps until they have had all the pages that they ask for.
type Loader struct {
	Cache  *Cache
	Source Source
}

// These bound the steps that wait for one fetch, and the memory that they ask for. A single step may ask for more.
const (
	maxWaiting = 128
	FetchBytes = 2 << 20
)

// bridgedGap is a distance between two parts that is cheaper to fetch than to skip.
const bridgedGap = 256

// Each calls step for each task that next gives, until it has run without a miss. Tasks that miss share their fetches,
// so they may finish out of order.
func (l *Loader) Each(ctx context.Context, next func() (task int, ok bool), step func(task int, r *Reader) error) error {
	type attempt struct {
		task   int
		reader *Reader
	}
	var waiting, ready []attempt
	var spare *Reader
	for more := true; ; {
		// Earlier tasks go first, so that few hold pages at a time.
		ready, waiting = waiting, nil
		for pending := 0; pending < FetchBytes && len(waiting) < maxWaiting; {
			var a attempt
			if len(ready) > 0 {
				a, ready = ready[0], ready[1:]
			} else if more {
				if a.task, more = next(); !more {
					break
				}
				if a.reader, spare = spare, nil; a.reader == nil {
					a.reader = &Reader{cache: l.Cache, done: ctx.Done()}
				}
			} else {
				break
			}
			a.reader.missed = false
			if err := step(a.task, a.reader); a.reader.err != nil || err != nil || ctx.Err() != nil {
				return cmp.Or(a.reader.err, err, ctx.Err())
			}
			if a.reader.missed {
				waiting, pending = append(waiting, a), pending+a.reader.pending
			} else {
				a.reader.release()
				spare = a.reader
			}
		}
		if waiting = append(waiting, ready...); len(waiting) == 0 {
			return nil
		}
		var wanted []*holding
		weight := 0
		for _, a := range waiting {
			wanted, weight = append(wanted, a.reader.wanted...), weight+a.reader.weight
			a.reader.wanted, a.reader.pending = nil, 0
		}
		if err := l.fetch(ctx, wanted, weight); err != nil {
			return err
		}
	}
}

// fetch gives each holding its bytes. Neighbours come as one slice.
func (l *Loader) fetch(ctx context.Context, wanted []*holding, weight int) error {
	if len(wanted) == 0 {
		return nil
	}
	slices.SortFunc(wanted, func(a, b *holding) int {
		if a.blob != b.blob {
			return bytes.Compare(a.blob.ID[:], b.blob.ID[:])
		}
		return a.offset - b.offset
	})
	var all []Slice
	for len(wanted) > 0 {
		first, n := wanted[0], 0
		end := first.offset
		for ; n < len(wanted) && wanted[n].blob == first.blob && wanted[n].offset <= end+bridgedGap; n++ {
			end = max(end, wanted[n].offset+wanted[n].size)
		}
		data := make([]byte, end-first.offset)
		for _, h := range wanted[:n] {
			h.sealed = data[h.offset-first.offset:][:h.size]
		}
		all, wanted = append(all, Slice{first.blob, first.offset, data}), wanted[n:]
	}
	return l.Source(ctx, all, weight)
}
