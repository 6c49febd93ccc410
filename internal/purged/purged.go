// Package purged remembers what purges have taken from a log, so that a read can tell whether it lacks any.
//
// A [Map] is a bounded list of extents, each a box in activity group, time and seq. Every purged event lies
// in an extent whose Purge and Head are at least its own. Extents only ever grow and merge, so a purge map may
// say that a read overlaps a purge when it does not, and never the reverse.
package purged

import (
	"cmp"
	"encoding/binary"
	"hash/fnv"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/auditapi/auditapi/internal/event"
)

// A Group stands for an activity group.
type Group uint64

// AnyGroup is the group of an extent that overlaps every group.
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
	FirstPurge     uint32 // no purge before this one touched it
}

// Join returns the smallest extent that holds two of one kind and group.
func (e Extent) Join(other Extent) Extent {
	e.Oldest, e.Newest = min(e.Oldest, other.Oldest), max(e.Newest, other.Newest)
	e.First, e.Last = min(e.First, other.First), max(e.Last, other.Last)
	e.Purge, e.Head = max(e.Purge, other.Purge), max(e.Head, other.Head)
	e.FirstPurge = min(e.FirstPurge, other.FirstPurge)
	return e
}

func compareSeries(a, b Extent) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group))
}

// A Map is all that a log remembers of its purges.
type Map struct {
	Extents Extents
	Spared  []SparedScope
}

// With returns the purge map after one more purge, at which some holds were in force.
func (t Map) With(extents []Extent, holds []SparedScope, purge uint32, head int64) Map {
	return Map{t.Extents.with(extents, purge, head), sparedAfter(t.Spared, holds, purge)}
}

// Extents bound all the events that purges have taken.
type Extents []Extent

// The bounds of a purge map. One that outgrows MaxExtents is cut well below it, so that few purges pay for that.
const (
	MaxExtents  = 1024
	keptExtents = 768
	maxSeries   = 256 // above so many kinds and groups, it no longer tells groups apart
)

func (t Extents) with(extents []Extent, purge uint32, head int64) Extents {
	t = slices.Clone(t)
	for _, e := range extents {
		e.FirstPurge, e.Purge, e.Head = purge, purge, head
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

func (t Extents) sort() {
	slices.SortFunc(t, func(a, b Extent) int { return cmp.Or(compareSeries(a, b), cmp.Compare(a.Oldest, b.Oldest)) })
}

// merge joins from one to n pairs of neighbours in a sorted purge map: those that span the least time for their
// age. So recent purges, which walks in progress ask about, stay sharp, and so do events with a wrong clock.
func (t Extents) merge(n int, latest uint32) Extents {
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
func (t Extents) Last() (seq int64) {
	for i := range t {
		if t[i].Kind != Severed {
			seq = max(seq, t[i].Last)
		}
	}
	return seq
}

// withSpared is the first byte of a stored purge map. In stored format 1, that is the kind of an extent.
const withSpared = 0xff

// Encode returns t as it is stored.
func (t Map) Encode() ([]byte, error) {
	stored := binary.BigEndian.AppendUint32([]byte{withSpared}, uint32(len(t.Extents)))
	stored, err := binary.Append(stored, binary.BigEndian, []Extent(t.Extents))
	if err != nil {
		return nil, err
	}
	spared, err := json.Marshal(t.Spared, json.Deterministic(true))
	return append(stored, spared...), err
}

// Decode is the inverse of [Map.Encode]. A purge map of stored format 1 cannot be converted, since the system log has
// its hash: it is only extents, which lack their last field.
func Decode(stored []byte) (t Map, err error) {
	size := binary.Size(Extent{})
	count, spared := 0, []byte("[]")
	if len(stored) > 4 && stored[0] == withSpared {
		count, stored = min(int(binary.BigEndian.Uint32(stored[1:])), len(stored)/size), stored[5:]
		spared = stored[min(count*size, len(stored)):]
	} else {
		var padded []byte
		for old := range slices.Chunk(stored, size-4) {
			padded, count = append(append(padded, old...), 0, 0, 0, 0), count+1
		}
		stored = padded
	}
	t.Extents = make(Extents, count)
	if _, err = binary.Decode(stored, binary.BigEndian, []Extent(t.Extents)); err == nil {
		err = json.Unmarshal(spared, &t.Spared)
	}
	for i := 0; err == nil && i < len(t.Spared); i++ {
		err = t.Spared[i].parse()
	}
	return t, err
}
