// Package segmenttest makes events of every shape, and keeps their segments in memory.
package segmenttest

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/segment"
)

// Start is the time around which events begin. They come about a second apart.
const Start event.Micros = 1_780_000_000_000_000

// Events returns n events with seqs from 1. Most follow flows and the clock; the others are late, tied, dated in another
// age, erased, without this or that, or have random ids, empty values or a metadata key of their own.
func Events(r *rand.Rand, n int) []event.Event {
	events, seed := make([]event.Event, n), bytes.Repeat([]byte{7}, event.SeedSize)
	text := func(format string, args ...any) []byte { return fmt.Appendf([]byte{}, format, args...) }
	for i := range events {
		e, flow := &events[i], i/8+r.IntN(20)
		e.Seq, e.ReceivedAt = int64(i+1), Start+event.Micros(i/100)*1000
		e.Timestamp = Start + event.Micros(i)*1e6 + event.Micros(r.IntN(1e3))*1e3
		switch r.IntN(40) {
		case 0:
			e.Timestamp -= event.Micros(r.IntN(3600e6))
		case 1, 2, 3:
			e.Timestamp -= e.Timestamp % 60e6
		case 4:
			e.Timestamp = []event.Micros{event.MinTime, -1, 0, event.MaxTime - 1}[r.IntN(4)]
		}
		var entropy [10]byte
		for j := range entropy {
			entropy[j] = byte(r.Uint32())
		}
		if e.ID = event.MakeID((e.Timestamp + event.Micros(r.IntN(20)/19*5000)).Time(), entropy); r.IntN(10) == 0 {
			e.ID = uuid.NewSHA1(uuid.Nil, entropy[:])
		}
		step := r.IntN(6)
		e.Values[event.ActivityType], e.Values[event.Outcome] = text("step-%d", step), text("%s", event.Outcomes[max(r.IntN(8)-4, 0)])
		for _, optional := range []struct {
			field event.Field
			value []byte
		}{
			{event.ActivitySequence, text("%d", step)},
			{event.ParentFlowType, text("type-%d", flow%3)},
			{event.TargetFlowType, text("type-%d", step)},
			{event.ParentCorrelationID, text("flow-%040d", flow)},
			{event.TargetCorrelationID, text("flow-%040d", flow+r.IntN(3))},
			{event.EntityType, text("kind-%d", flow%2)},
			{event.EntityID, text("entity-%030d", flow/2%150)},
			{event.ActorID, text("actor-%d", flow%7)},
			{event.Context, text(`{"n":%d,"pad":"%s"}`, r.IntN(1000), strings.Repeat("x", r.IntN(200)/199*6000))},
			{event.EntityAfter, text(`{"secret":%d}`, i)},
			{event.ActorName, text("Name %d", flow)},
		} {
			switch roll := r.IntN(50); {
			case roll == 0 && optional.field.Type() == event.String:
				e.Values[optional.field] = []byte{}
			case roll > 3:
				e.Values[optional.field] = optional.value
			}
		}
		e.Labels = []event.Label{{Key: text("own-%d", i%500), Value: text("v%d", i%3)}, {Key: text("partner"), Value: text("p%d", flow%11)}}[r.IntN(2) : 1+r.IntN(2)]
		switch roll := r.IntN(20); {
		case e.Present(event.Restricted) == 0:
		case roll == 0:
			e.Erase()
			e.Commitment = bytes.Repeat(entropy[:8], 4)
		case roll == 1:
			e.Salt, e.Session = slices.Concat(entropy[:], entropy[:2]), text("session-%d", flow%5)
		default:
			e.SetSeed(seed)
		}
	}
	return events
}

// Key seals the blobs of a [Disk].
var Key = segment.Key{Secret: [32]byte{1}, Log: 3}

// A Disk has the bytes of blobs. Its zero value is ready.
type Disk struct{ blobs sync.Map }

// Put stores a segment of some events, and returns it as a catalog would have it.
func (d *Disk) Put(events []event.Event, seqs, rising segment.Range) *segment.Segment {
	var b segment.Builder
	for i := range events {
		b.Add(&events[i])
	}
	built, stored := b.Finish(segment.Plan{Key: Key, Seqs: seqs, Rising: rising})
	d.blobs.Store(built.ID, stored.Data)
	return must(segment.Parse(Key, built.ID, stored.Summary))
}

// PutIndex stores an index, and returns it as a catalog would have it.
func (d *Disk) PutIndex(built *segment.Index, stored segment.Stored) *segment.Index {
	d.blobs.Store(built.ID, stored.Data)
	return must(segment.ParseIndex(Key, built.ID, stored.Summary))
}

// Read returns the bytes of a blob themselves, and not a copy.
func (d *Disk) Read(b *segment.Blob) ([]byte, error) {
	stored, _ := d.blobs.Load(b.ID)
	data, _ := stored.([]byte)
	return data, nil
}

// Fetch is a [segment.Source].
func (d *Disk) Fetch(_ context.Context, slices []segment.Slice, _ int) error {
	for _, s := range slices {
		copy(s.Data, must(d.Read(s.Blob))[s.Offset:])
	}
	return nil
}

// Loader returns a loader with a cache of the given size.
func (d *Disk) Loader(cacheBytes int) *segment.Loader {
	l := &segment.Loader{Cache: new(segment.Cache), Source: d.Fetch}
	l.Cache.Resize(cacheBytes)
	return l
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
