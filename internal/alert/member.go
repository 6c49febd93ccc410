package alert

import (
	"context"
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
	stays   bool // the next round starts at from, and not where this one ends
	moved   bool // from is later than it was
	purged  bool
	reason  string // why it is unknown
}

// A change is a firing that starts or resolves, with the window that shows it.
type change struct {
	Firing
	group      string
	resolvedAt time.Time // zero if it starts
}

// The reasons for which an alert may have missed the moment when a group fell silent.
const (
	purgedSilence = "a purge has removed events that its windows may have had, so it may have lost track of a silent group; " +
		"keep events for longer than its window, and replace it with a new alert"
	skippedSilence = "its events fell in too many groups to count at once, so it may have lost track of a silent group; " +
		"replace it with an alert that has fewer groups"
)

// stands reports whether a reason outlasts its round. A silent group has no events by which a later one could find it.
func stands(reason string) bool {
	return reason == lostSilence || reason == purgedSilence || reason == skippedSilence
}

// fail makes the alert unknown. It keeps its position, to miss nothing once the fault is mended, unless only a later
// one can mend it.
func (m *member) fail(err error) {
	m.changes, m.stays = nil, problem.CodeOf(err) != problem.TooLarge
	m.reason = strings.ToValidUTF8(strings.ReplaceAll(err.Error(), "\x00", ""), "")
	if !m.stays && m.condition != nil && m.rule.Below && m.rule.Grouped {
		m.reason = skippedSilence
	}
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
		if m.rule.Below && m.rule.Grouped {
			m.reason = purgedSilence
		}
	}
	if to, ok := shorter(m.from, r.to, found); ok && err == nil {
		return r.takePart(ctx, m, to)
	} else if err == nil {
		err = r.describe(ctx, m, m.withinLimit(found))
	}
	if lasting(err) {
		m.fail(err)
		return nil
	}
	return err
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
