package alert

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/window"
)

// A member is an alert in a round.
type member struct {
	*condition // nil if it cannot be parsed
	id         uuid.UUID
	from       position
	stayed     bool              // at a position of its own
	firing     map[string]Firing // by group; only their ids and starts
	oldReason  string

	// What has become of it.
	changes []change
	stays   bool // the next round starts at the same position
	purged  bool
	reason  string // why it is unknown
}

// A change is a firing that starts or resolves, with the window that shows it.
type change struct {
	Firing
	group      string
	resolvedAt time.Time // zero if it starts
}

// fail makes the alert unknown. It keeps its position, to miss nothing once the fault is mended, unless only a later
// one can mend it.
func (m *member) fail(err error) {
	m.changes, m.stays = nil, problem.CodeOf(err) != problem.TooLarge
	m.reason = strings.ToValidUTF8(strings.ReplaceAll(err.Error(), "\x00", ""), "")
}

// judge finds an alert's changes, given its coarse counts.
func (r *round) judge(ctx context.Context, m *member, old, fresh window.Timelines) error {
	windows := window.Round{Rule: m.rule, Before: m.from.clock, Now: r.to.clock, Old: old, Fresh: fresh, Firing: map[string]bool{}}
	for group := range m.firing {
		windows.Firing[group] = true
	}
	source := &source{round: r, tallying: m.own}
	found, err := windows.Changes(source.between(ctx, 0, m.from.asOf), source.between(ctx, 0, r.to.asOf))
	if m.purged || source.purged {
		m.reason = "a purge has removed events that its windows may have had; keep events for longer than its window"
		if m.rule.Below { // What is left can show too many events, but not too few.
			found = nil
		}
	}
	if err == nil {
		err = r.describe(ctx, m, m.withinLimit(found))
	}
	if lasting(err) {
		m.fail(err)
		return nil
	}
	return err
}

// withinLimit leaves out the episodes beyond maxFirings, and then makes the alert unknown.
func (m *member) withinLimit(found []window.Change) (kept []window.Change) {
	open, started := len(m.firing), 0
	for _, c := range found {
		if c.Carried {
			open--
		}
	}
	for i, c := range found {
		ends := i+1 < len(found) && !found[i+1].Starts && !found[i+1].Carried
		switch {
		case c.Carried:
			kept = append(kept, c)
		case !c.Starts: // it goes with its start
		case started == maxFirings || !ends && open == maxFirings:
			m.reason = fmt.Sprintf("it has more than %d firings at once, and tells only so many; change its threshold or its groups", maxFirings)
		case ends:
			kept, started = append(kept, c, found[i+1]), started+1
		default:
			kept, started, open = append(kept, c), started+1, open+1
		}
	}
	return kept
}

// describe gives each change its firing, and the count and the query of its window.
func (r *round) describe(ctx context.Context, m *member, found []window.Change) error {
	for i, f := range found {
		c := change{group: f.Group, resolvedAt: f.At.Time()}
		switch {
		case f.Starts:
			c.ID, c.StartedAt, c.resolvedAt = uuid.New(), f.At.Time(), time.Time{}
		case f.Carried:
			c.ID, c.StartedAt = m.firing[f.Group].ID, m.firing[f.Group].StartedAt.UTC()
		default:
			c.ID, c.StartedAt = m.changes[i-1].ID, m.changes[i-1].StartedAt
		}
		if err := r.count(ctx, m, f, &c.Firing); err != nil {
			return err
		}
		m.changes = append(m.changes, c)
	}
	return nil
}
