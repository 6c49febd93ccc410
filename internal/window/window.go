// Package window says when a sliding window has too many events, or too few.
//
// A window ends at every microsecond, so no burst falls between two. An episode is a longest span of instants whose
// windows break a rule. A round goes from one snapshot and one time to a later snapshot and a later time. New events
// can change only the windows that hold them, so the round looks at those, and at the time that has passed. An
// episode is new if the earlier snapshot had no instant of it, so a late event finds its burst and repeats none.
//
// A round starts from coarse counts, which bound each window's count from both sides. It reads finer ones only where
// the bounds lie on both sides of the limit.
package window

import (
	"cmp"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
)

// A Rule is broken by a window with more events than its threshold or, if Below is set, with fewer.
type Rule struct {
	Length    event.Micros
	Threshold int64
	Below     bool

	// Grouped means that groups are known only by their events. So a group has too few only once it has had enough.
	Grouped bool
}

// limit returns the greatest count on the low side of the threshold.
func (r Rule) limit() int64 {
	if r.Below {
		return r.Threshold - 1
	}
	return r.Threshold
}

// Width returns the width of the slices from which a round starts.
func (r Rule) Width() event.Micros { return max(r.Length/8, 1) }

// Window returns the window that ends at an instant, which it includes.
func (r Rule) Window(end event.Micros) Span { return Span{end - r.Length + 1, end + 1} }

// A Round takes a rule from one snapshot and time to the next.
type Round struct {
	Rule
	Before, Now event.Micros

	Old   Timelines // of the earlier snapshot, at least within [Round.Needs]
	Fresh Timelines // of the events that only the later one has

	Firing map[string]bool // the groups in whose episodes the last round ended
}

// A Change is the start or the end of an episode.
type Change struct {
	Group  string
	Starts bool
	At     event.Micros
	Window Span // one that shows it: for too many events a full one, and otherwise the one that ends at At

	// An end follows its start at once, unless that was in an earlier round. Then it is Carried.
	Carried bool
}

// instants returns the instants that the round must look at for some fresh events.
func (r *Round) instants(fresh Timeline) Spans {
	spans := []Span{{r.Before, r.Now + 1}}
	if r.Below { // late events can only fill a silence that has been told
		return spans
	}
	for _, t := range fresh {
		// With an instant to spare on each side, an episode that goes on beyond the span is seen to be an old one.
		spans = append(spans, Span{t.First - 1, min(t.Last+r.Length, r.Now) + 1})
	}
	return Union(spans)
}

// Needs returns the whole slices whose old events the round needs.
func (r *Round) Needs() Spans {
	var fresh Timeline
	for _, t := range r.Fresh {
		for _, tally := range t {
			fresh = fresh.Add(tally, r.Width())
		}
	}
	needs := r.instants(fresh)
	for i, s := range needs {
		needs[i] = Span{SliceStart(r.Window(s.From).From, r.Width()), SliceStart(s.To-1, r.Width()) + r.Width()}
	}
	return Union(needs).few()
}

// Changes returns the round's changes, by group and then in order. It may read more of either snapshot.
func (r *Round) Changes(earlier, later Read) ([]Change, error) {
	timelines, now := r.suspects(), r.newSearch()
	for group, t := range timelines {
		now.examine(group, t, r.instants(r.Fresh[group]))
	}
	episodes, err := now.finish(later)
	if err != nil {
		return nil, err
	}
	then := r.newSearch()
	for group, over := range episodes {
		if r.Below {
			episodes[group] = r.instants(nil).Without(over)
		} else if past := over[:len(over)-len(over.after(r.Before))]; len(past) > 0 {
			then.examine(group, r.Old[group], past)
		}
	}
	told, err := then.finish(earlier)
	var changes []Change
	for group, t := range timelines {
		changes = r.appendChanges(changes, group, t.least(r.Length), episodes[group], told[group])
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(a.Group, b.Group) })
	return changes, err
}

// suspects returns the timelines of the groups that may change.
func (r *Round) suspects() Timelines {
	suspects := Timelines{}
	add := func(group string) { suspects[group] = slices.Concat(r.Old[group], r.Fresh[group]) }
	for group := range r.Firing {
		add(group)
	}
	if r.Below && !r.Grouped {
		add("")
	}
	for _, timelines := range [...]Timelines{r.Old, r.Fresh} {
		for group := range timelines {
			if _, added := suspects[group]; !added && r.Old[group].Total()+r.Fresh[group].Total() > r.limit() {
				add(group)
			}
		}
	}
	return suspects
}

// appendChanges turns a group's episodes into changes. told has the instants of past ones that earlier rounds saw.
func (r *Round) appendChanges(changes []Change, group string, counts curve, episodes, told Spans) []Change {
	end := func(at event.Micros, carried bool) {
		changes = append(changes, Change{Group: group, At: at, Window: r.Window(at), Carried: carried})
	}
	if r.Firing[group] && !episodes.Has(r.Before) {
		end(r.Before, true)
	}
	for _, e := range episodes {
		carried := r.Firing[group] && e.has(r.Before)
		if !carried {
			if told.within(e) != nil || r.Below && r.Grouped && e.has(r.Before) {
				continue
			}
			shown := e.From
			if !r.Below {
				shown = counts.peak(e, r.limit())
			}
			changes = append(changes, Change{Group: group, Starts: true, At: e.From, Window: r.Window(shown)})
		}
		if !e.has(r.Now) {
			end(e.To, carried)
		}
	}
	return changes
}
