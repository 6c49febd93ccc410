package client

import (
	"context"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
)

// EntityKey names an entity. Type is empty for one that has none.
type EntityKey struct {
	Type string `json:"type"`
	ID   string `json:"id"`
}

// EntitySummary is an entity with an event in scope. Its figures cover its events in scope, and are zero
// unless [WithFields] asks for them, by their JSON names or as "all".
type EntitySummary struct {
	EntityKey
	SortKey        SortKey   `json:"sort_key"`
	FirstTimestamp time.Time `json:"first_timestamp,omitzero"`
	LastTimestamp  time.Time `json:"last_timestamp,omitzero"`
	EventCount     int64     `json:"event_count,omitzero"`
	FailureCount   int64     `json:"failure_count,omitzero"`
	LastEventID    uuid.UUID `json:"last_event_id,omitzero"`
	// Drift is set by [WithDrifted].
	Drift *Drift `json:"drift,omitzero"`
}

// FlowStatus is how far a flow has come.
type FlowStatus string

// The statuses. Unless [WithFinalStep] applies to its type, a flow is completed if its outcome is success.
const (
	Completed  FlowStatus = "completed"
	Failed     FlowStatus = "failed"
	Unfinished FlowStatus = "unfinished"
)

// Microseconds is a length of time as the server gives it.
type Microseconds int64

// Duration converts m, which must be less than 292 years.
func (m Microseconds) Duration() time.Duration { return time.Duration(m) * time.Microsecond }

// FlowFigures cover all of a flow's events as of the snapshot, in scope or not.
type FlowFigures struct {
	CorrelationID string       `json:"correlation_id"`
	Type          string       `json:"type,omitzero"`
	Start         time.Time    `json:"start,omitzero"`
	LastTimestamp time.Time    `json:"last_timestamp,omitzero"`
	Duration      Microseconds `json:"duration_us,omitzero"`
	EventCount    int64        `json:"event_count,omitzero"`
	LastStep      string       `json:"last_step,omitzero"`
	FailedSteps   []string     `json:"failed_steps,omitzero"`
	Outcome       string       `json:"outcome,omitzero"`
	Status        FlowStatus   `json:"status,omitzero"`
	// FailedChildren counts the failed flows among those that its events name as their target.
	FailedChildren int64 `json:"failed_children,omitzero"`
}

// FlowSummary is a flow with an event in scope.
type FlowSummary struct {
	FlowFigures
	SortKey SortKey `json:"sort_key"`
	// FailureCount is set only in a list that is sorted by it.
	FailureCount int64 `json:"failure_count,omitzero"`
}

// Entities returns a read of the distinct entities that have an event in scope. It takes the options of
// [Client.Events], [WithUnrecovered] and [WithDrifted].
func (c *Client) Entities(scope Scope, options ...ReadOption) CompletenessRead[EntitySummary] {
	return entityForm.read(c, scope, options)
}

// Flows returns a read of the distinct flows that have an event in scope. It takes the options of
// [Client.Events], [WithFinalStep], [WithFlowStatus], [WithIdleSince], [WithOwnType], [WithHasType] and [WithLastStep].
func (c *Client) Flows(scope Scope, options ...ReadOption) CompletenessRead[FlowSummary] {
	return flowForm.read(c, scope, options)
}

// EntityPage returns one page of [Client.Entities], for a screen. It takes [WithUnrecovered] and [WithDrifted].
func (c *Client) EntityPage(ctx context.Context, scope Scope, page PageOptions, options ...ReadOption) (Page[EntitySummary], error) {
	return entityForm.page(ctx, c, scope, page, options)
}

// FlowPage returns one page of [Client.Flows], for a screen. It takes the options that only flows have.
func (c *Client) FlowPage(ctx context.Context, scope Scope, page PageOptions, options ...ReadOption) (Page[FlowSummary], error) {
	return flowForm.page(ctx, c, scope, page, options)
}

var (
	entityForm = subjectForm("/v1/entities", func(e EntitySummary) SortKey { return e.SortKey }, entityFigures, "WithUnrecovered", "WithDrifted")
	flowForm   = subjectForm(flowsPath, func(f FlowSummary) SortKey { return f.SortKey }, flowFigures,
		"WithFinalStep", "WithFlowStatus", "WithIdleSince", "WithOwnType", "WithHasType", "WithLastStep")
)

func subjectForm[T any](path string, key func(T) SortKey, figures map[string]figure[T], options ...string) eventForm[T] {
	return eventForm[T]{
		path: path, options: options, figures: figures,
		key:   key,
		saved: func(k SortKey) any { return map[string]SortKey{"sort_key": k} },
		decode: func(d *decoder, item *T) {
			if err := json.Unmarshal(d.value(), item); err != nil || key(*item).Seq == 0 {
				d.fail("has an item that is malformed or lacks its sort_key")
			}
		},
	}
}

// WithUnrecovered keeps the entities with a failure in scope and no later success of that activity type,
// in scope or not.
func WithUnrecovered() ReadOption { return parameter("WithUnrecovered", "unrecovered", "true") }

// WithFinalStep names the activity types whose success completes a flow. They apply to the flow types that have one.
func WithFinalStep(activityTypes ...string) ReadOption {
	return parameter("WithFinalStep", "final_step", activityTypes...)
}

// WithFlowStatus keeps the flows that have one of these statuses.
func WithFlowStatus(statuses ...FlowStatus) ReadOption {
	texts := make([]string, len(statuses))
	for i, status := range statuses {
		texts[i] = string(status)
	}
	return parameter("WithFlowStatus", "flow_status", texts...)
}

// WithIdleSince keeps the flows that have no event at or after t. In [Client.FlowStats], only those are stalled.
func WithIdleSince(t time.Time) ReadOption {
	return parameter("WithIdleSince", "idle_since", t.UTC().Format(time.RFC3339Nano))
}

// WithOwnType keeps the flows of these types. [Scope.FlowType] also finds those that start such a flow.
func WithOwnType(types ...string) ReadOption { return parameter("WithOwnType", "type", types...) }

// WithHasType keeps the flows that have a type, or those that have none.
func WithHasType(has bool) ReadOption {
	return parameter("WithHasType", "has_type", strconv.FormatBool(has))
}

// WithLastStep keeps the flows whose last step has one of these activity types.
func WithLastStep(activityTypes ...string) ReadOption {
	return parameter("WithLastStep", "last_step", activityTypes...)
}
