package query

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/keyset"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/segment"
	"github.com/auditapi/auditapi/internal/segment/segmenttest"
)

// A plainLog has segments of equal size, whose events are a millisecond apart and have rising ids.
type plainLog struct {
	*Log
	disk *segmenttest.Disk
}

func newPlainLog(segments, rows int, shape func(i int, e *event.Event)) plainLog {
	disk := new(segmenttest.Disk)
	l := plainLog{&Log{Loader: disk.Loader(1 << 30)}, disk}
	for first := 0; first < segments*rows; first += rows {
		events := make([]event.Event, rows)
		for i := range events {
			e := &events[i]
			e.Seq, e.Timestamp = int64(first+i+1), segmenttest.Start+event.Micros(first+i)*1000
			e.Values[event.ActivityType], e.Values[event.Outcome] = []byte("step"), []byte("success")
			shape(first+i, e)
			e.ID = event.NewID(e.Timestamp.Time())
		}
		l.Segments = append(l.Segments, disk.Put(events, segment.Range{Min: int64(first + 1), Max: int64(first + rows)}, segment.Range{Max: 1 << 44}))
	}
	return l
}

func (l plainLog) index(segments []*segment.Segment) {
	for some := range slices.Chunk(segments, segment.IndexFanIn) {
		x, stored, err := segment.BuildIndex(segmenttest.Key, some, l.disk.Read)
		l.Indexes = append(l.Indexes, l.disk.PutIndex(must(x, err), stored))
	}
}

// inFlows puts events into so many flows in turn.
func inFlows(n int) func(int, *event.Event) {
	return func(i int, e *event.Event) { e.Values[event.ParentCorrelationID] = fmt.Append(nil, "flow-", i%n) }
}

func flowFilter(ids ...string) filter.Filter {
	return filter.In(event.ParentCorrelationID.Set(), ids...)
}

// A question goes on after errFull or errTooHeavy, and a query that is cancelled takes its transaction along.
func TestAWorkerThatGivesUpCancelsNoFetch(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	l := newPlainLog(2*tasksPerWorker, 1, inFlows(1))
	synctest.Test(t, func(t *testing.T) {
		l.Loader.Source = func(ctx context.Context, slices []segment.Slice, weight int) error {
			if time.Sleep(2 * time.Second); ctx.Err() != nil {
				t.Error("a fetch was cancelled")
			}
			return l.disk.Fetch(ctx, slices, weight)
		}
		err := l.each(t.Context(), len(l.Segments), func(task int, r *segment.Reader, _ *scratch) error {
			if task == len(l.Segments)-1 {
				time.Sleep(time.Second)
				return errFull
			}
			r.Open(l.Segments[task])
			return nil
		})
		if !errors.Is(err, errFull) {
			t.Errorf("got %v", err)
		}
	})
}

func TestOnlyAFlowThatIsTooLargeAloneIsRefused(t *testing.T) {
	withLittleMemory(t)
	var stats insight.FlowStats
	err := newPlainLog(10, 800, inFlows(100)).SumFlows(t.Context(), Everything, nil, &stats)
	if _, total := stats.Finish(); err != nil || total != 100 {
		t.Errorf("summed up %d of 100 flows with 80 events each: %v", total, err)
	}
	if err := newPlainLog(10, 800, inFlows(1)).SumFlows(t.Context(), Everything, nil, new(insight.FlowStats)); !errors.Is(err, errFoldTooLarge) {
		t.Errorf("one flow of 8,000 events gave %v", err)
	}
}

func TestFlowsThatAreInEverySegmentTakeBoundedMemory(t *testing.T) {
	withLittleMemory(t)
	l, most := newPlainLog(400, 150, inFlows(150)), 0
	var mu sync.Mutex
	l.Need = func(bytes int) error {
		mu.Lock()
		defer mu.Unlock()
		most = max(most, bytes)
		return nil
	}
	list := &List{Log: l.Log, InScope: Everything, Subjects: scope.Subjects{Class: insight.Flows}}
	list.FlowFilter = insight.FlowFilter{Statuses: []insight.Text{insight.Completed}, IdleSince: event.MaxTime}
	if total, err := list.Count(t.Context()); err != nil || total != 150 || most > 5*foldMemory {
		t.Errorf("counted %d of 150 flows in %d bytes: %v", total, most, err)
	}

	l.index(l.Segments)
	var probes []probe
	for i := range 150 {
		probes = append(probes, probe{segment.HashOf(segment.NameOf(event.ParentCorrelationID), fmt.Append(nil, "flow-", i)), i})
	}
	found, covered, err := l.lookUp(t.Context(), probes, func(*segment.Index, int) bool { return true })
	if err != nil || len(found) > 0 || covered > 0 {
		t.Errorf("the indexes gave %d candidates up to seq %d: %v", len(found), covered, err)
	}
}

func TestABatchCountsTheMemoryOfItsLabels(t *testing.T) {
	labels := make([]event.Label, 10_000)
	for i := range labels {
		labels[i] = event.Label{Key: fmt.Appendf(nil, "%05d", i), Value: []byte("v")}
	}
	l, read := newPlainLog(1, 100, func(_ int, e *event.Event) { e.Labels = labels }), 0
	err := l.ReadBatches(t.Context(), must(l.First(t.Context(), Everything, keyset.BySeq, 100)), event.Standard, func(events []event.Event) (bool, error) {
		if read += len(events); len(events)*events[0].Weight() > 2*batchBytes {
			t.Errorf("a batch has %d events of %d bytes", len(events), events[0].Weight())
		}
		return true, nil
	})
	if err != nil || read != 100 {
		t.Errorf("read %d events: %v", read, err)
	}
}

// A purge drops the index of a range that it empties, and a merge may then join that range to the next events.
func TestIndexesServeBeyondARangeThatHasNone(t *testing.T) {
	l := newPlainLog(1+4*segment.IndexFanIn, 10, inFlows(1<<20))
	l.index(l.Segments[1:])
	for _, id := range []string{"flow-3", "flow-200"} {
		sel := Everything.Where(flowFilter(id))
		if n, targets := must(l.Count(t.Context(), sel)), must(l.plan(t.Context(), sel)); n != 1 || len(targets) > 2 {
			t.Errorf("%s has %d events, which are sought in %d segments", id, n, len(targets))
		}
	}
}

func TestIDsOfOneMillisecondAreFound(t *testing.T) {
	l := newPlainLog(2, 3000, func(i int, e *event.Event) { e.Timestamp = segmenttest.Start + event.Micros(i%3) })
	var ids []uuid.UUID
	var want []int64
	must(0, l.Walk(t.Context(), Everything, event.Keys, func(e *event.Event) error {
		ids, want = append(ids, e.ID, event.NewID(e.Timestamp.Time()), e.ID), append(want, e.Seq, e.Seq)
		return nil
	}))
	var got []int64
	hits := slices.DeleteFunc(must(l.Find(t.Context(), ids)), func(h Hit) bool { return h.Segment == nil })
	must(0, l.Read(t.Context(), hits, event.Keys, func(e *event.Event) error {
		got = append(got, e.Seq)
		return nil
	}))
	if !slices.Equal(got, want) {
		t.Errorf("found %d events that are not the %d sought", len(got), len(want))
	}
}
