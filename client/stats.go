package client

import (
	"context"
	"maps"
	"net/url"
	"strconv"
	"time"

	"github.com/auditapi/auditapi/internal/completeness"
)

// Breakdown says which buckets [Client.EventStats] counts in. The zero value is one bucket.
type Breakdown struct {
	// Interval is "minute", "hour", "day" or "month", by the calendar of [Scope.Timezone].
	Interval string
	// GroupBy is the name of a filter, such as "error_code" or "metadata.KEY".
	GroupBy string
	// Top keeps the groups with the most events, and puts the others in buckets marked Rest.
	Top int
}

func (b Breakdown) parameters() url.Values {
	parameters := url.Values{}
	setText(parameters, "interval", b.Interval)
	setText(parameters, "group_by", b.GroupBy)
	if b.Top != 0 {
		parameters.Set("top", strconv.Itoa(b.Top))
	}
	return parameters
}

// Outcomes counts events by outcome.
type Outcomes struct {
	Success int64 `json:"success"`
	Failure int64 `json:"failure"`
	Pending int64 `json:"pending"`
	Unknown int64 `json:"unknown"`
}

// Bucket counts the events of one group from Start, inclusive, to End.
type Bucket struct {
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end,omitzero"`
	// Group is empty for the events that have no value, and for the rest.
	Group    string   `json:"group"`
	Rest     bool     `json:"rest,omitzero"`
	Count    int64    `json:"count"`
	Outcomes Outcomes `json:"outcomes"`
}

// EventStats is every bucket that has an event: oldest first, then largest first.
type EventStats struct {
	Buckets []Bucket `json:"buckets"`
	Total   int64    `json:"total_in_scope"`
	Snapshot
}

// EventStats counts the events in scope. It fails unless the buckets add up to the total.
func (c *Client) EventStats(ctx context.Context, scope Scope, b Breakdown) (EventStats, error) {
	return summary(ctx, c, "/v1/stats/events", scope, b.parameters(), func(s *EventStats) error {
		return addsUp(s.Buckets, func(b Bucket) int64 { return b.Count }, s.Total)
	})
}

// summary returns the one answer to a read of a whole scope, once it has passed a check.
func summary[T interface{ is(*int64, bool) error }](ctx context.Context, c *Client, path string, scope Scope, parameters url.Values, check func(*T) error) (T, error) {
	var none T
	query, err := scope.query()
	if err != nil {
		return none, err
	}
	maps.Copy(query, parameters)
	answer, err := ask[T](ctx, c, path, query, nil)
	if err == nil {
		err = answer.is(scope.AsOf, scope.RetainedOnly)
	}
	if err == nil {
		err = check(&answer)
	}
	if err != nil {
		return none, err
	}
	return answer, nil
}

func addsUp[T any](parts []T, size func(T) int64, total int64) error {
	var sum int64
	for _, part := range parts {
		sum += size(part)
	}
	if sum != total {
		return completeness.Incomplete("the counts add up to %d, but total_in_scope is %d", sum, total)
	}
	return nil
}
