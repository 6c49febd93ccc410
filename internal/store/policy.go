package store

import (
	"slices"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/segment"
)

// A mergePlan is the next thing to merge in a log. At most one of its fields is set.
type mergePlan struct {
	segments  []*segment.Segment // to merge into one
	unindexed []*segment.Segment // that are to get an index
	indexes   []*segment.Index   // to merge into the next tier
}

// memory returns about what the merge takes, or 0 if there is none.
func (m mergePlan) memory() int {
	if m.unindexed != nil || m.indexes != nil {
		return RewriteMemory
	}
	fill := 0.0
	for _, s := range m.segments {
		fill += fillOf(s)
	}
	return int(fill * RewriteMemory)
}

const (
	mergeFanIn    = 32   // small segments that are merged without waiting for a full one
	maxMergeFanIn = 4096 // bounds the statements of one merge
	maxZones      = 64   // the segments of one index of the first tier
)

// fillOf returns what part of a full segment s is. Even an empty one counts for something.
func fillOf(s *segment.Segment) float64 {
	return max(float64(max(s.Rows, 1))/segment.MaxRows, float64(s.Weight)/segment.MaxWeight)
}

func isSmall(s *segment.Segment) bool { return fillOf(s) < 0.5 }

// smallTail returns how many small segments the log ends with, and how full they are together.
func (c *catalog) smallTail() (n int, fill float64) {
	for ; n < len(c.segments) && isSmall(c.segments[len(c.segments)-1-n]); n++ {
		fill += fillOf(c.segments[len(c.segments)-1-n])
	}
	return n, fill
}

// nextMerge passes over the blobs that are known to be damaged. Indexes come first, so that writes that never pause do
// not starve them. But a new index waits for the merges in its own range, which may be a backlog of any size.
func (c *catalog) nextMerge(damaged map[uuid.UUID]bool) mergePlan {
	segments := c.segmentsToMerge(damaged)
	if c.faults != nil { // an index must not claim a range whose events it has not seen
		return mergePlan{segments: segments}
	}
	if indexes := c.indexesToMerge(damaged); indexes != nil {
		return mergePlan{indexes: indexes}
	}
	unindexed := c.segmentsToIndex()
	if unindexed == nil || slices.ContainsFunc(unindexed, func(s *segment.Segment) bool { return damaged[s.ID] }) ||
		segments != nil && segments[0].Seqs.Min < unindexed[len(unindexed)-1].Seqs.Min {
		return mergePlan{segments: segments}
	}
	return mergePlan{unindexed: unindexed}
}

// segmentsToMerge returns the first run of adjacent segments that fits in one and is worth rewriting, either because
// it is long or because the next segment cannot join it. The largest of them must be well below their total, which
// bounds how often an event is rewritten.
func (c *catalog) segmentsToMerge(damaged map[uuid.UUID]bool) []*segment.Segment {
	for start := range c.segments {
		end, rows, weight := start, 0, 0
		var fill, largest float64
		for ; end < len(c.segments) && end-start < maxMergeFanIn; end++ {
			s := c.segments[end]
			if rows, weight = rows+s.Rows, weight+s.Weight; rows > segment.MaxRows || weight > segment.MaxWeight || damaged[s.ID] || s.Unverified ||
				end > start && c.segments[end-1].Seqs.Max+1 != s.Seqs.Min {
				break
			}
			fill, largest = fill+fillOf(s), max(largest, fillOf(s))
		}
		if n := end - start; n >= 2 && end < len(c.segments) && largest <= fill*3/4 || n >= mergeFanIn && largest <= fill/4 {
			return c.segments[start:end]
		}
	}
	return nil
}

// segmentsToIndex returns the first segments that no index covers, once enough of them are large.
func (c *catalog) segmentsToIndex() []*segment.Segment {
	covered := int64(0)
	for _, x := range c.indexes {
		covered = max(covered, x.Seqs.Max)
	}
	from, _ := query.Overlapping(c.segments, query.Everything.Between(covered, AtHead).Seqs)
	for from < len(c.segments) && c.segments[from].Rows == 0 {
		from++
	}
	large := 0
	for i, s := range c.segments[from:] {
		if isSmall(s) {
			continue
		}
		if large++; large == segment.IndexFanIn || i >= maxZones {
			return c.segments[from : from+i+1]
		}
	}
	return nil
}

// indexesToMerge returns the first neighbours of one tier that have the same share of the hashes, if they are enough.
func (c *catalog) indexesToMerge(damaged map[uuid.UUID]bool) []*segment.Index {
	log, runs := query.Log{Segments: c.segments}, map[[2]uint64][]*segment.Index{}
	for _, x := range c.indexes {
		if x.Depth == segment.MaxIndexDepth || damaged[x.ID] {
			continue
		}
		share := [2]uint64{uint64(x.Depth), x.Prefix}
		run := runs[share]
		if len(run) > 0 && !log.EmptyBetween(run[len(run)-1].Seqs.Max, x.Seqs.Min-1) {
			run = nil
		}
		if runs[share] = append(run, x); len(runs[share]) == segment.IndexFanIn {
			return runs[share]
		}
	}
	return nil
}
