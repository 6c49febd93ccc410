package demo

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// A record is an event as the business's systems would write it.
type record struct {
	ID               uuid.UUID         `json:"id"`
	Timestamp        string            `json:"timestamp"`
	ActivityID       string            `json:"activity_id"`
	ActivityType     string            `json:"activity_type"`
	ActivityGroup    string            `json:"activity_group"`
	ActivityStatus   string            `json:"activity_status"`
	ActivitySequence int               `json:"activity_sequence"`
	Outcome          string            `json:"outcome"`
	ErrorCode        string            `json:"error_code,omitzero"`
	ParentFlow       link              `json:"parent_flow"`
	TargetFlow       link              `json:"target_flow,omitzero"`
	Entity           entity            `json:"entity"`
	Actor            actor             `json:"actor"`
	Context          details           `json:"context"`
	Metadata         map[string]string `json:"metadata"`
}

type link struct {
	Type          string `json:"type"`
	Group         string `json:"group"`
	CorrelationID string `json:"correlation_id"`
}

type entity struct {
	Type   string         `json:"type"`
	ID     string         `json:"id"`
	Before jsontext.Value `json:"before_value,omitzero"`
	After  jsontext.Value `json:"after_value,omitzero"`
}

type actor struct {
	ID        string         `json:"id"`
	IDType    string         `json:"id_type"`
	ActorType string         `json:"actor_type"`
	Role      string         `json:"role"`
	Name      string         `json:"name,omitzero"`
	Context   jsontext.Value `json:"context,omitzero"`
}

type details struct {
	Attempt    int `json:"attempt"`
	DurationMS int `json:"duration_ms"`
}

func (r *record) encode() []byte {
	text, err := json.Marshal(r, json.Deterministic(true))
	if err != nil {
		panic(err) // Every value is made in this package.
	}
	return text
}
