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

// Durations has percentiles by nearest rank, rounded down to three significant digits, and the exact maximum.
type Durations struct {
	P50 Microseconds `json:"p50"`
	P90 Microseconds `json:"p90"`
	P99 Microseconds `json:"p99"`
	Max Microseconds `json:"max"`
}

// StepStats is one activity type within the flows of a type.
type StepStats struct {
	ActivityType string   `json:"activity_type"`
	Count        int64    `json:"count"`
	Outcomes     Outcomes `json:"outcomes"`
	FailureRate  float64  `json:"failure_rate"`
	// Stalled counts the unfinished flows whose last step this is.
	Stalled int64 `json:"stalled"`
	// Durations is the time to each event from its flow's one before. It is nil if each was a flow's first.
	Durations *Durations `json:"duration_us,omitzero"`
}

// FlowTypeStats is the flows of one type.
type FlowTypeStats struct {
	Type           string  `json:"type"`
	Count          int64   `json:"count"`
	Completed      int64   `json:"completed"`
	Failed         int64   `json:"failed"`
	Unfinished     int64   `json:"unfinished"`
	CompletionRate float64 `json:"completion_rate"`
	// Durations covers the completed flows, and is nil if there is none.
	Durations *Durations  `json:"duration_us,omitzero"`
	Steps     []StepStats `json:"steps"`
}

// FlowStats is every flow type, by name. Total counts flows.
type FlowStats struct {
	FlowTypes []FlowTypeStats `json:"flow_types"`
	Total     int64           `json:"total_in_scope"`
	Snapshot
}

// FlowStats sums up the flows that have an event in scope, each of them whole. It takes [WithFinalStep].
func (c *Client) FlowStats(ctx context.Context, scope Scope, options ...ReadOption) (FlowStats, error) {
	o, err := gather(options, "WithFinalStep")
	if err != nil {
		return FlowStats{}, err
	}
	return summary(ctx, c, "/v1/stats/flows", scope, o.parameters, func(s *FlowStats) error {
		return addsUp(s.FlowTypes, func(t FlowTypeStats) int64 { return t.Count }, s.Total)
	})
}

// FlowNode is a flow of a tree. One that is only a target has no events, and no figure but its type.
type FlowNode struct {
	FlowFigures
	Depth int `json:"depth"`
	// Parent is the flow through which it was first reached, unless it is the root.
	Parent string `json:"parent,omitzero"`
	// Events are in the order of the steps, and have the fields that say what each did and to what.
	Events []Event `json:"events"`
}

// FlowTree is a flow and all that it started, breadth first and each once.
type FlowTree struct {
	Flows []FlowNode `json:"flows"`
	Snapshot
}

// FlowTree returns the whole tree of the one flow in [Scope.CorrelationID], or [ErrNotFound] or
// [ErrTooLarge]. The scope may also name a log and a snapshot, and be RetainedOnly. It takes [WithFinalStep].
func (c *Client) FlowTree(ctx context.Context, scope Scope, options ...ReadOption) (FlowTree, error) {
	o, err := gather(options, "WithFinalStep")
	if err != nil {
		return FlowTree{}, err
	}
	return summary(ctx, c, "/v1/flows:tree", scope, o.parameters, (*FlowTree).check)
}

// check fails if an event is missing, or a flow that one of them starts.
func (t *FlowTree) check() error {
	has := map[string]bool{"": true}
	for _, flow := range t.Flows {
		has[flow.CorrelationID] = true
	}
	for _, flow := range t.Flows {
		if int64(len(flow.Events)) != flow.EventCount {
			return completeness.Incomplete("a flow of the tree has %d of its %d events", len(flow.Events), flow.EventCount)
		}
		for _, e := range flow.Events {
			if !has[e.TargetFlow.CorrelationID] {
				return completeness.Incomplete("the tree lacks the flow that event %s starts", e.ID)
			}
		}
	}
	if len(t.Flows) == 0 {
		return completeness.Incomplete("the tree has no root")
	}
	return nil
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
