package client

import (
	"context"

	"github.com/auditapi/auditapi/internal/completeness"
)

// Durations has percentiles by nearest rank, rounded down to three significant digits, and the exact mean and maximum.
type Durations struct {
	Mean Microseconds `json:"mean"`
	P50  Microseconds `json:"p50"`
	P90  Microseconds `json:"p90"`
	P99  Microseconds `json:"p99"`
	Max  Microseconds `json:"max"`
}

// StepStats is one activity type within the flows of a type.
type StepStats struct {
	ActivityType string `json:"activity_type"`
	Count        int64  `json:"count"`
	// Flows counts those that have the step, and Starts those whose first it is.
	Flows       int64    `json:"flows"`
	Starts      int64    `json:"starts"`
	Outcomes    Outcomes `json:"outcomes"`
	FailureRate float64  `json:"failure_rate"`
	// Stalled counts the unfinished flows whose last step this is.
	Stalled int64 `json:"stalled"`
	// Durations is the time to each event from its flow's one before. It is nil if each was a flow's first.
	Durations *Durations `json:"duration_us,omitzero"`
	// Next is the other steps that flows take straight after it, the commonest first.
	Next []NextStep `json:"next"`
}

// NextStep counts the flows that pass from one step to another.
type NextStep struct {
	ActivityType string `json:"activity_type"`
	Count        int64  `json:"count"`
}

// FlowTypeStats is the flows of one type.
type FlowTypeStats struct {
	Type string `json:"type"`
	// Group is set by [WithFlowGroup], and empty for the flows that have no value.
	Group          string  `json:"group,omitzero"`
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
	// UnmatchedFinalSteps are those that none of the flows has, which may be misspelt.
	UnmatchedFinalSteps []string `json:"unmatched_final_steps,omitzero"`
	Snapshot
}

// FlowStats sums up the flows that have an event in scope, each of them whole. It takes [WithFinalStep],
// [WithIdleSince] and [WithFlowGroup].
func (c *Client) FlowStats(ctx context.Context, scope Scope, options ...ReadOption) (FlowStats, error) {
	o, err := gather(options, "WithFinalStep", "WithIdleSince", "WithFlowGroup")
	if err != nil {
		return FlowStats{}, err
	}
	return summary(ctx, c, "/v1/stats/flows", scope, o.parameters, func(s *FlowStats) error {
		return addsUp(s.FlowTypes, func(t FlowTypeStats) int64 { return t.Count }, s.Total)
	})
}

// WithFlowGroup splits each type in [Client.FlowStats] by a path, such as "metadata.partner_id". A flow is in the group
// of its earliest event in scope that has a value there.
func WithFlowGroup(path string) ReadOption { return parameter("WithFlowGroup", "group_by", path) }

// FlowNode is a flow of a tree.
type FlowNode struct {
	FlowFigures
	Depth int `json:"depth"`
	// Parent is the flow through which it was first reached, unless it is the root.
	Parent string `json:"parent,omitzero"`
	// StartedBy is, for the root, the flow of the earliest event that names it as its target.
	StartedBy string `json:"started_by,omitzero"`
	// TargetOnly says that it has no events of its own. It then has those that name it as their target, and no Status.
	TargetOnly bool `json:"target_only,omitzero"`
	// Events are in the order of the steps, and have the fields that say what each did and to what.
	Events []Event `json:"events,omitzero"`
}

// FlowTree is a flow and all that it started, breadth first and each once.
type FlowTree struct {
	Flows []FlowNode `json:"flows"`
	// UnmatchedFinalSteps are those that none of the flows has, which may be misspelt.
	UnmatchedFinalSteps []string `json:"unmatched_final_steps,omitzero"`
	Snapshot
}

// FlowTree returns the whole tree of the one flow in [Scope.CorrelationID], or [ErrNotFound] or
// [ErrTooLarge]. The scope may also name a log and a snapshot, and be RetainedOnly. It takes [WithFinalStep]
// and [WithoutEvents].
func (c *Client) FlowTree(ctx context.Context, scope Scope, options ...ReadOption) (FlowTree, error) {
	o, err := gather(options, "WithFinalStep", "WithoutEvents")
	if err != nil {
		return FlowTree{}, err
	}
	return summary(ctx, c, "/v1/flows:tree", scope, o.parameters, func(t *FlowTree) error { return t.check(!o.parameters.Has("events")) })
}

// WithoutEvents makes [Client.FlowTree] give the flows alone, which may then have any number of events.
func WithoutEvents() ReadOption { return parameter("WithoutEvents", "events", "false") }

// check fails if an event is missing, or a flow that one of them starts.
func (t *FlowTree) check(withEvents bool) error {
	has := map[string]bool{"": true}
	for _, flow := range t.Flows {
		has[flow.CorrelationID] = true
	}
	for _, flow := range t.Flows {
		if withEvents && int64(len(flow.Events)) != flow.EventCount {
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
