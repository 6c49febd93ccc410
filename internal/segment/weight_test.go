package segment_test

import (
	"bytes"
	"fmt"
	"runtime"
	"testing"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/segment"
	"github.com/auditapi/auditapi/internal/segment/segmenttest"
)

// labelled returns events with a column's worth of metadata keys. The first value tells them apart.
func labelled(prefix string, n, valueBytes int) []event.Event {
	events, value := make([]event.Event, n), bytes.Repeat([]byte("v"), valueBytes)
	for i := range events {
		for key := range 64 {
			events[i].Labels = append(events[i].Labels, event.Label{Key: fmt.Appendf(nil, "%s%02d", prefix, key), Value: value})
		}
		events[i].Seq, events[i].Labels[0].Value = int64(i+1), fmt.Append(nil, i)
	}
	return events
}

func TestWeightsForetellAMergeInWhichLabelsLoseTheirColumns(t *testing.T) {
	var b segment.Builder
	disk, foretold := new(segmenttest.Disk), 0
	for _, events := range [][]event.Event{labelled("a", 1, 1), labelled("b", 300, 200)} {
		s := disk.Put(events, segment.Range{Min: 1, Max: 300}, anyRank)
		data, _ := disk.Read(&s.Blob)
		var alone segment.Builder
		_ = s.ReadWhole(data, func(v segment.View) error {
			b.Copy(v, nil)
			alone.Copy(v, nil)
			return nil
		})
		if foretold += s.Weight; alone.Weight() != s.Weight {
			t.Errorf("a segment weighs %d, and its copy %d", s.Weight, alone.Weight())
		}
	}
	if b.Weight() > 3*foretold {
		t.Errorf("segments that weigh %d make one of %d", foretold, b.Weight())
	}
}

func TestABuilderDoesNotKeepRoomForEachColumnThatWasOnceLarge(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	var b segment.Builder
	events, before := labelled("a", 1, 1), heap()
	for large := range 64 {
		e, value := events[0].Clone(), make([]byte, 1000)
		b.Add(&e)
		e.Labels = []event.Label{{Key: e.Labels[large].Key, Value: value}}
		for i := range 4000 {
			copy(value, fmt.Append(nil, i))
			b.Add(&e)
		}
		b.Reset()
	}
	if kept := heap() - before; kept > 3*segment.MaxWeight {
		t.Errorf("after segments of 4 MB it keeps %d bytes", kept)
	}
	runtime.KeepAlive(&b)
}
