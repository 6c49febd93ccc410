package store

import (
	"slices"
	"testing"

	"github.com/auditapi/auditapi/internal/segment"
)

// catalogOf returns one whose segments have so many rows.
func catalogOf(rows ...int) *catalog {
	c, head := new(catalog), int64(0)
	for _, n := range rows {
		s := &segment.Segment{Seqs: segment.Range{Min: head + 1, Max: head + int64(n)}, Rows: n}
		c.segments, head = append(c.segments, s), s.Seqs.Max
	}
	return c
}

func TestABacklogOfSmallSegmentsGetsNoOutsizeIndex(t *testing.T) {
	rows := append(slices.Repeat([]int{10_000}, 500), segment.MaxRows)
	c, events := catalogOf(rows...), 0
	for _, s := range c.nextMerge(nil).unindexed {
		events += s.Rows
	}
	if events > 2*segment.IndexFanIn*segment.MaxRows {
		t.Errorf("one index is to cover %d events", events)
	}
}

func TestOneMillisecondRisesInOneSegmentOnly(t *testing.T) {
	c := catalogOf(10)
	c.segments[0].IDs.Rising = segment.Range{Min: 5, Max: 7}
	if rising := c.risingIn(segment.Range{Min: 11, Max: 20}, 0); rising.Has(7) || !rising.Has(8) {
		t.Errorf("after ranks 5 to 7, %v are rising", rising)
	}
}
