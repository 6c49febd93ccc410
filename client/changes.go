package client

import (
	"context"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/completeness"
)

// WithDrifted keeps the entities with an event in scope whose before value differs from the
// entity's previous after value, and gives each its [Drift]. It needs the restricted permission.
func WithDrifted() ReadOption { return parameter("WithDrifted", "drifted", "true") }

// Drift is a change that nobody logged, between two events of an entity.
type Drift struct {
	// Count is how many events in scope have drifted. EventID is the first of them in the direction of the sort.
	Count           int64     `json:"count"`
	EventID         uuid.UUID `json:"event_id"`
	PreviousEventID uuid.UUID `json:"previous_event_id"`
	// Paths say where the two values differ. If MorePaths is set, they are only the first.
	Paths     []string `json:"paths"`
	MorePaths bool     `json:"more_paths,omitzero"`
}

// WithWindow sets how far [Client.ChangeStats] looks to each side of a change, in whole seconds. The default is an hour.
func WithWindow(d time.Duration) ReadOption {
	return parameter("WithWindow", "window", strconv.FormatFloat(d.Seconds(), 'f', -1, 64)+"s")
}

// WindowStats counts the events of the changed entities on one side of their changes.
type WindowStats struct {
	Count    int64 `json:"count"`
	Failures int64 `json:"failures"`
	// FailureRate is nil if Count is 0.
	FailureRate *float64 `json:"failure_rate,omitzero"`
}

// PathStats sums up the changes at one path. The empty path is the whole value.
type PathStats struct {
	Path     string      `json:"path"`
	Changes  int64       `json:"changes"`
	Entities int64       `json:"entities"`
	Before   WindowStats `json:"before"`
	After    WindowStats `json:"after"`
}

// ChangeStats is every path that an event in scope changes, those with the most changes first.
type ChangeStats struct {
	Paths []PathStats `json:"paths"`
	// Total is the number of events in scope. One may change any number of paths.
	Total int64 `json:"total_in_scope"`
	Snapshot
}

// ChangeStats says what the events in scope changed, and how often the changed entities failed
// before and after. It needs the restricted permission, and takes [WithWindow].
func (c *Client) ChangeStats(ctx context.Context, scope Scope, options ...ReadOption) (ChangeStats, error) {
	o, err := gather(options, "WithWindow")
	if err != nil {
		return ChangeStats{}, err
	}
	return summary(ctx, c, "/v1/stats/changes", scope, o.parameters, func(s *ChangeStats) error {
		for _, path := range s.Paths {
			if path.Changes > s.Total {
				return completeness.Incomplete("a path has %d changes, but total_in_scope is %d", path.Changes, s.Total)
			}
		}
		return nil
	})
}
