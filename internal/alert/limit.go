package alert

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/window"
)

// The reasons for which maxFirings makes an alert unknown.
var (
	catchingUp = fmt.Sprintf("it has more than %d firings to tell, and is catching up", maxFirings)
	tooMany    = fmt.Sprintf("it has more than %d firings at once, and tells only so many; change its threshold or its groups", maxFirings)

	lostSilence = fmt.Sprintf("more than %d of its groups were silent at once, and it has lost track of the rest; "+
		"replace it with an alert that has fewer groups", maxFirings)
)

// isOver reports whether a change starts an episode that also ends in this round.
func isOver(found []window.Change, i int) bool {
	return found[i].Starts && i+1 < len(found) && !found[i+1].Starts && !found[i+1].Carried
}

// shorter returns an earlier position for an alert to go to, if a round has found more whole episodes than it may tell.
func shorter(from, to position, found []window.Change) (earlier position, ok bool) {
	var ends []event.Micros
	for i := range found {
		if isOver(found, i) {
			ends = append(ends, found[i+1].At)
		}
	}
	if len(ends) <= maxFirings {
		return to, false
	}
	slices.Sort(ends)
	if excess := ends[maxFirings]; excess > from.clock {
		earlier = position{to.asOf, max(excess-1, from.clock+1)}
		return earlier, earlier.clock < to.clock
	}
	// Late events have made them. The clock waits, so that no window is passed with some of its events left out.
	earlier = position{from.asOf + (to.asOf-from.asOf)/2, from.clock}
	return earlier, earlier.asOf > from.asOf
}

// takePart takes an alert only as far as an earlier position, from which its next round goes on.
func (r *round) takePart(ctx context.Context, m *member, to position) error {
	part := *r
	part.to = to
	err := part.evaluate(ctx, alone(m))
	if m.reason = cmp.Or(m.reason, catchingUp); !m.stays { // or else it has failed, or taken a smaller part
		m.from, m.stays, m.moved = to, true, true
	}
	return err
}

// withinLimit leaves out the episodes beyond maxFirings, and then makes the alert unknown.
func (m *member) withinLimit(found []window.Change) (kept []window.Change) {
	open, over := len(m.firing), 0
	for _, c := range found {
		if c.Carried {
			open--
		}
	}
	for i, c := range found {
		switch ends := isOver(found, i); {
		case c.Carried:
			kept = append(kept, c)
		case !c.Starts: // it goes with its start
		case ends && over < maxFirings:
			kept, over = append(kept, c, found[i+1]), over+1
		case !ends && open < maxFirings:
			kept, open = append(kept, c), open+1
		case !ends && m.rule.Below:
			m.reason = lostSilence
		case m.reason != lostSilence:
			m.reason = tooMany
		}
	}
	return kept
}
