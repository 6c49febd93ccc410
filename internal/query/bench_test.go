//go:build unix

package query

import (
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/auditapi/auditapi/internal/demo"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/segment"
	"github.com/auditapi/auditapi/internal/segment/segmenttest"
)

// Three days of the reference workload, which has ten million events in thirty.
var workload = demo.Options{Seed: 1, Count: 1_000_000, End: time.Date(2026, 3, 5, 0, 0, 0, 0, time.UTC), Span: 72 * time.Hour}

var workloadLog = sync.OnceValue(func() *Log {
	disk := new(segmenttest.Disk)
	log, seq := &Log{Loader: disk.Loader(1 << 30)}, int64(0)
	var events []event.Event
	for text := range demo.Events(workload) {
		e := must(event.ParseBatch(append(append([]byte("["), text...), ']')))[0]
		for f := range event.Restricted.Fields() {
			e.Values[f] = nil
		}
		seq++
		e.Seq = seq
		if events = append(events, e); len(events) == segment.MaxRows || seq == int64(workload.Count) {
			log.Segments = append(log.Segments, disk.Put(events, segment.Range{Min: events[0].Seq, Max: seq}, segment.Range{Max: 1 << 44}))
			events = events[:0]
		}
	}
	return log
})

// measure asks a question about the last share of the workload's span, and reports the CPU time that it takes.
func measure(b *testing.B, share float64, ask func(*Log, Selection) error) {
	cpu := func() int64 {
		var usage syscall.Rusage
		must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	from := workload.End.Add(-time.Duration(share * float64(workload.Span)))
	log, sel := workloadLog(), Everything.During(event.MicrosOf(from), event.MaxTime)
	must(0, ask(log, sel)) // fills the cache
	b.ReportAllocs()
	var times []int64
	for b.Loop() {
		before := cpu()
		must(0, ask(log, sel))
		times = append(times, cpu()-before)
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2])/1e6, "median-cpu-ms")
}

func BenchmarkFlowStats(b *testing.B) {
	measure(b, 0.9, func(log *Log, sel Selection) error {
		return log.SumFlows(b.Context(), sel, nil, new(insight.FlowStats))
	})
}

func BenchmarkFailedFlows(b *testing.B) {
	failed := insight.FlowFilter{Statuses: []insight.Text{insight.Failed}, IdleSince: event.MaxTime}
	benchmarkCount(b, 7.0/30, scope.Subjects{Class: insight.Flows, FlowFilter: failed})
}

func BenchmarkUnrecoveredEntities(b *testing.B) {
	benchmarkCount(b, 0.9, scope.Subjects{Class: insight.Entities, Unrecovered: true})
}

func benchmarkCount(b *testing.B, share float64, subjects scope.Subjects) {
	measure(b, share, func(log *Log, sel Selection) error {
		_, err := (&List{Log: log, Subjects: subjects, InScope: sel}).Count(b.Context())
		return err
	})
}

func BenchmarkFlowStatsByRegion(b *testing.B) {
	region := must(filter.ParsePath("metadata.region"))
	measure(b, 0.9, func(log *Log, sel Selection) error {
		return log.SumFlows(b.Context(), sel, &region, &insight.FlowStats{Grouped: true})
	})
}
