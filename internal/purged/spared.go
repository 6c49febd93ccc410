package purged

import (
	"cmp"
	"net/url"
	"slices"
	"time"

	"github.com/auditapi/auditapi/internal/scope"
)

// A SparedScope is the scope of a hold, and the purges at which that was in force. Those took nothing from it.
type SparedScope struct {
	Hold  string     `json:"hold"`
	Scope url.Values `json:"scope"` // with absolute times
	First uint32     `json:"first"`
	Last  uint32     `json:"last"`

	scope scope.Scope
}

func (s *SparedScope) parse() (err error) {
	s.scope, _, err = scope.ParseFixed(s.Scope, time.Time{})
	return err
}

// covers reports whether the hold kept every event of a reach.
func (s *SparedScope) covers(r *Reach) bool {
	return !r.Beyond && s.scope.From <= r.From && r.To <= s.scope.To && r.Filter.Implies(s.scope.Filter)
}

// maxReleased bounds the spared scopes of holds that are no longer in force. Forgetting one can only add overlaps.
const maxReleased = 64

// sparedAfter returns the spared scopes after a purge, given the holds that were in force.
func sparedAfter(before, holds []SparedScope, purge uint32) []SparedScope {
	released, since := []SparedScope{}, map[string]uint32{}
	for _, s := range before {
		if s.Last == purge-1 && slices.ContainsFunc(holds, func(h SparedScope) bool { return h.Hold == s.Hold }) {
			since[s.Hold] = s.First
		} else {
			released = append(released, s)
		}
	}
	after := released[max(len(released)-maxReleased, 0):]
	for _, h := range holds {
		h.First, h.Last = cmp.Or(since[h.Hold], purge), purge
		after = append(after, h)
	}
	return after
}

// spares returns a test for whether all the purges that touched an extent spared a reach.
func (t Map) spares(r *Reach) func(*Extent) bool {
	var spans [][2]uint32
	for i := range t.Spared {
		if s := &t.Spared[i]; s.covers(r) {
			spans = append(spans, [2]uint32{s.First, s.Last})
		}
	}
	slices.SortFunc(spans, func(a, b [2]uint32) int { return cmp.Compare(a[0], b[0]) })
	return func(e *Extent) bool {
		next := e.FirstPurge // the first that is not known to have spared it
		for _, span := range spans {
			if span[0] <= next {
				next = max(next, span[1]+1)
			}
		}
		return next > e.Purge && e.Kind != Severed // a flow may have lost events outside the hold
	}
}
