// Package purged remembers what purges have taken from a log, so that a read can tell whether it lacks any.
//
// A [Trace] is a bounded list of extents, each a box in activity group, time and seq. Every purged event lies
// in an extent whose Purge and Head are at least its own. Extents only ever grow and merge, so a trace may
// say that a read overlaps a purge when it does not, and never the reverse.
package purged

import (
	"cmp"
	"encoding/binary"
	"hash/fnv"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
)

// A Group stands for an activity group.
type Group uint64

// AnyGroup is that of an extent which overlaps every group.
const AnyGroup Group = 0

// GroupOf returns the group of an escaped value, which is empty for the events that have none.
func GroupOf(value []byte) Group {
	hash := fnv.New64a()
	hash.Write(value)
	return Group(hash.Sum64())
}

// A Kind says what an extent holds. Extents of different kinds never merge.
type Kind uint8

// The kinds.
const (
	Past    Kind = iota // purged events
	Future              // purged events that were dated after their purge
	Severed             // retained events of flows that have lost others
)

// An Extent bounds some events. All its bounds are inclusive.
type Extent struct {
	Kind           Kind
	Group          Group
	Oldest, Newest event.Micros
	First, Last    int64  // seq
	Purge          uint32 // the number of the latest purge that touched it
	Head           int64  // the log's, at that purge
}

// Join returns the smallest extent that holds two of one kind and group.
func (e Extent) Join(other Extent) Extent {
	e.Oldest, e.Newest = min(e.Oldest, other.Oldest), max(e.Newest, other.Newest)
	e.First, e.Last = min(e.First, other.First), max(e.Last, other.Last)
	e.Purge, e.Head = max(e.Purge, other.Purge), max(e.Head, other.Head)
	return e
}

func compareSeries(a, b Extent) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group))
}

// A Trace is all that a log remembers of its purges.
type Trace []Extent

// The bounds of a trace. One that outgrows MaxExtents is cut well below it, so that few purges pay for that.
const (
	MaxExtents  = 1024
	keptExtents = 768
	maxSeries   = 256 // above so many kinds and groups, it no longer tells groups apart
)

// With returns the trace after one more purge.
func (t Trace) With(extents []Extent, purge uint32, head int64) Trace {
	t = slices.Clone(t)
	for _, e := range extents {
		e.Purge, e.Head = purge, head
		t = append(t, e)
	}
	if len(t) <= MaxExtents {
		return t
	}
	if t.sort(); len(slices.CompactFunc(slices.Clone(t), func(a, b Extent) bool { return compareSeries(a, b) == 0 })) > maxSeries {
		for i := range t {
			t[i].Group = AnyGroup
		}
		t.sort()
	}
	for len(t) > keptExtents {
		t = t.merge(len(t)-keptExtents, purge)
	}
	return t
}

func (t Trace) sort() {
	slices.SortFunc(t, func(a, b Extent) int { return cmp.Or(compareSeries(a, b), cmp.Compare(a.Oldest, b.Oldest)) })
}

// merge joins from one to n pairs of neighbours in a sorted trace: those that span the least time for their
// age. So recent purges, which walks in progress ask about, stay sharp, and so do events with a wrong clock.
func (t Trace) merge(n int, latest uint32) Trace {
	var pairs []int
	costs := make([]float64, len(t))
	for i := 1; i < len(t); i++ {
		if joined := t[i-1].Join(t[i]); compareSeries(t[i-1], t[i]) == 0 {
			pairs, costs[i] = append(pairs, i), float64(joined.Newest-joined.Oldest)/float64(1+latest-joined.Purge)
		}
	}
	slices.SortFunc(pairs, func(a, b int) int { return cmp.Compare(costs[a], costs[b]) })
	joins := make([]bool, len(t)+1) // its predecessor
	for _, i := range pairs[:min(n, len(pairs)/2+1)] {
		joins[i] = !joins[i-1] && !joins[i+1]
	}
	merged := t[:0]
	for i, e := range t {
		if joins[i] {
			merged[len(merged)-1] = merged[len(merged)-1].Join(e)
		} else {
			merged = append(merged, e)
		}
	}
	return merged
}

// Last returns the highest seq that has been purged.
func (t Trace) Last() (seq int64) {
	for i := range t {
		if t[i].Kind != Severed {
			seq = max(seq, t[i].Last)
		}
	}
	return seq
}

// Encode returns t as it is stored.
func (t Trace) Encode() ([]byte, error) { return binary.Append(nil, binary.BigEndian, []Extent(t)) }

// Decode is the inverse of [Trace.Encode].
func Decode(stored []byte) (Trace, error) {
	size := binary.Size(Extent{})
	extents := make([]Extent, (len(stored)+size-1)/size)
	_, err := binary.Decode(stored, binary.BigEndian, extents)
	return extents, err
}
