package event

import (
	"iter"
	"math/bits"
	"strings"
)

// A Field is one leaf of an event. Its number is stored with events, so a new field goes at the end.
type Field uint8

// The fields.
const (
	ID Field = iota
	Timestamp
	ActivityID
	ActivityType
	ActivityGroup
	ActivityStatus
	ActivitySequence
	Outcome
	ErrorCode
	ParentFlowType
	ParentFlowGroup
	ParentCorrelationID
	TargetFlowType
	TargetFlowGroup
	TargetCorrelationID
	EntityType
	EntityID
	EntityBefore
	EntityAfter
	ActorID
	ActorIDType
	ActorType
	ActorRole
	ActorName
	ActorContext
	Context
	Metadata
	Raw
	Seq
	ReceivedAt
	WriterKeyID
	WriterSite

	NumFields = iota
)

// A Type is the kind of JSON value that a field holds.
type Type uint8

// The types.
const (
	String Type = iota
	Integer
	JSON // any value, kept token for token
	UUID
	Time
	StringMap
)

// catalogue drives parsing, rendering, projection and filters.
var catalogue = [NumFields]struct {
	path       string
	typ        Type
	filter     string // the list parameter that matches it
	restricted bool
}{
	ID:                  {path: "id", typ: UUID},
	Timestamp:           {path: "timestamp", typ: Time},
	ActivityID:          {path: "activity_id"},
	ActivityType:        {path: "activity_type", filter: "activity_type"},
	ActivityGroup:       {path: "activity_group", filter: "activity_group"},
	ActivityStatus:      {path: "activity_status", filter: "activity_status"},
	ActivitySequence:    {path: "activity_sequence", typ: Integer},
	Outcome:             {path: "outcome", filter: "outcome"},
	ErrorCode:           {path: "error_code", filter: "error_code"},
	ParentFlowType:      {path: "parent_flow.type", filter: "flow_type"},
	ParentFlowGroup:     {path: "parent_flow.group"},
	ParentCorrelationID: {path: "parent_flow.correlation_id", filter: "correlation_id"},
	TargetFlowType:      {path: "target_flow.type", filter: "flow_type"},
	TargetFlowGroup:     {path: "target_flow.group"},
	TargetCorrelationID: {path: "target_flow.correlation_id", filter: "correlation_id"},
	EntityType:          {path: "entity.type", filter: "entity_type"},
	EntityID:            {path: "entity.id", filter: "entity_id"},
	EntityBefore:        {path: "entity.before_value", typ: JSON, restricted: true},
	EntityAfter:         {path: "entity.after_value", typ: JSON, restricted: true},
	ActorID:             {path: "actor.id", filter: "actor_id"},
	ActorIDType:         {path: "actor.id_type"},
	ActorType:           {path: "actor.actor_type", filter: "actor_type"},
	ActorRole:           {path: "actor.role", filter: "actor_role"},
	ActorName:           {path: "actor.name", restricted: true},
	ActorContext:        {path: "actor.context", typ: JSON, filter: "session_id", restricted: true},
	Context:             {path: "context", typ: JSON},
	Metadata:            {path: "metadata", typ: StringMap},
	Raw:                 {path: "raw", typ: JSON, restricted: true},
	Seq:                 {path: "seq", typ: Integer},
	ReceivedAt:          {path: "received_at", typ: Time},
	WriterKeyID:         {path: "writer.key_id"},
	WriterSite:          {path: "writer.site"},
}

// String returns the field's dotted path, such as "entity.id".
func (f Field) String() string { return catalogue[f].path }

// Type returns the kind of value that f holds.
func (f Field) Type() Type { return catalogue[f].typ }

// Filter returns the list parameter that matches f, or "" if none does. Two fields may share one.
func (f Field) Filter() string { return catalogue[f].filter }

// Group returns the name of the object that holds f, or "" for the event itself.
func (f Field) Group() string { return f.String()[:max(strings.IndexByte(f.String(), '.'), 0)] }

// Name returns f's key in the object that holds it.
func (f Field) Name() string { return f.String()[strings.IndexByte(f.String(), '.')+1:] }

// A Set is a set of fields.
type Set uint64

// All is every field, and Keys those that every read returns. The server adds Assigned and Writer, and a producer
// gives Sent. Writer is no part of an event's leaf, and a read has it only on request.
const (
	All      Set = 1<<NumFields - 1
	Keys     Set = 1<<ID | 1<<Timestamp | 1<<Seq
	Assigned Set = 1<<Seq | 1<<ReceivedAt
	Writer   Set = 1<<WriterKeyID | 1<<WriterSite
	Sent     Set = All &^ Assigned &^ Writer
)

var (
	// Restricted is the fields that are encrypted at rest, and whose reads are recorded.
	Restricted = Where(func(f Field) bool { return catalogue[f].restricted })
	// Clear is every other field.
	Clear = All &^ Restricted
	// Standard is the fields that a read has by default.
	Standard = Clear &^ Writer
)

// Where returns the fields for which keep is true.
func Where(keep func(Field) bool) Set {
	var s Set
	for f := range All.Fields() {
		if keep(f) {
			s |= f.Set()
		}
	}
	return s
}

// Set returns the set of f alone.
func (f Field) Set() Set { return 1 << f }

// Has reports whether f is in s.
func (s Set) Has(f Field) bool { return s&f.Set() != 0 }

// Len returns how many fields s has.
func (s Set) Len() int { return bits.OnesCount64(uint64(s)) }

// Fields yields the fields of s in order.
func (s Set) Fields() iter.Seq[Field] {
	return func(yield func(Field) bool) {
		for ; s != 0 && yield(Field(bits.TrailingZeros64(uint64(s)))); s &= s - 1 {
		}
	}
}

// Paths returns the paths of the fields of s, in order.
func (s Set) Paths() []string {
	var paths []string
	for f := range s.Fields() {
		paths = append(paths, f.String())
	}
	return paths
}
