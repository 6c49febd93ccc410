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
	// Interval is "minute", "hour", "day", "week" or "month", by the calendar of [Scope.Timezone].
	// It may also be "hour_of_day" or "day_of_week", which give each bucket a Slot.
	Interval string
	// GroupBy is a path as in a filter, such as "error_code" or "context.region". ThenBy has up to two more.
	GroupBy string
	ThenBy  []string
	// Top keeps the groups that rank highest, and puts the others in buckets marked Rest.
	Top int
	// Rank is "count" (the default), "failures" or "failure_rate".
	Rank string
	// Measures are such as "distinct(entity.id)". The others are sum, avg, min, max, p50, p90 and p99.
	Measures []string
}

func (b Breakdown) parameters() url.Values {
	parameters := url.Values{}
	setText(parameters, "interval", b.Interval)
	setText(parameters, "group_by", b.GroupBy)
	setText(parameters, "rank", b.Rank)
	for _, path := range b.ThenBy {
		parameters.Add("group_by", path)
	}
	for _, measure := range b.Measures {
		parameters.Add("measure", measure)
	}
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
	// Slot is the hour of the day from 0, or the day of the week from 1 for Monday.
	Slot *int `json:"slot,omitzero"`
	// Groups has the value at each path of the breakdown, and Group that at its only one. A value is empty for
	// the events that have none, and for the rest.
	Group    string   `json:"group"`
	Groups   []string `json:"groups,omitzero"`
	Rest     bool     `json:"rest,omitzero"`
	Count    int64    `json:"count"`
	Outcomes Outcomes `json:"outcomes"`
	// Measures has each of the breakdown's under its text, and Unmeasured how many events had no value for it.
	Measures   map[string]Number `json:"measures,omitzero"`
	Unmeasured map[string]int64  `json:"unmeasured,omitzero"`
}

// EventStats is every bucket that has an event: oldest first, then by rank.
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
