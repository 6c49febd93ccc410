package purged

import (
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/problem"
)

// ErrOvertaken ends a walk when a purge has reached the part that it has yet to read.
var ErrOvertaken = problem.New(problem.Purged, "since the walk began, a purge has removed events that it may have yet to read. "+
	"A policy that keeps purging will overtake the same read again: read the oldest first with sort=timestamp, "+
	"give a later from, or start a report run, for which purges wait")

// A Reach bounds the events on which an answer depends.
type Reach struct {
	From, To       event.Micros // From inclusive, To exclusive
	AfterSeq, AsOf int64
	Filter         filter.Filter
	Beyond         bool // it also depends on events that the filters leave out
	WholeFlows     bool // it also depends on every other event of their flows
	Now            event.Micros
	Purges         uint32 // that are known to have come before its snapshot
}

// groups returns the activity groups that r is limited to, or nil for all.
func (r *Reach) groups() (groups []Group) {
	if !r.Beyond {
		for _, value := range r.Filter.Values(event.ActivityGroup) {
			groups = append(groups, GroupOf([]byte(value)))
		}
	}
	return groups
}

func (r *Reach) meets(e *Extent, groups []Group) bool {
	to := r.To
	// One wrong clock would otherwise stand in the way of every recent read, for years. A follower soon passes it.
	if e.Kind == Future && to == event.MaxTime && r.AfterSeq == 0 && (r.Purges >= e.Purge || r.AsOf > e.Head) {
		to = r.Now
	}
	return max(r.From, e.Oldest) < min(to, e.Newest+1) && max(r.AfterSeq+1, e.First) <= min(r.AsOf, e.Last) &&
		(e.Kind != Severed || r.WholeFlows) && (groups == nil || e.Group == AnyGroup || slices.Contains(groups, e.Group))
}

// An Overlap says which purges a reach meets. Its zero value is none.
type Overlap struct {
	Earliest, Latest uint32 // of all the extents that it meets
	Past             bool   // it meets one of that kind

	// Firm and FirmHead are the Purge and Head of the latest one that is not of the Future. A wrong clock's
	// event would otherwise stand in the way of every read of the recent past, for years.
	Firm     uint32
	FirmHead int64
}

// Add takes in an extent that the reach meets.
func (o *Overlap) Add(e *Extent) {
	if o.Latest == 0 || e.Purge < o.Earliest {
		o.Earliest = e.Purge
	}
	if o.Latest, o.Past = max(o.Latest, e.Purge), o.Past || e.Kind == Past; e.Kind != Future {
		o.Firm, o.FirmHead = max(o.Firm, e.Purge), max(o.FirmHead, e.Head)
	}
}

// Overlap returns how a reach meets the purge map.
func (t Map) Overlap(r Reach) (o Overlap) {
	groups, spares := r.groups(), t.spares(&r)
	for i := range t.Extents {
		if e := &t.Extents[i]; r.meets(e, groups) && !spares(e) {
			o.Add(e)
		}
	}
	return o
}
