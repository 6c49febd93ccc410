package client

import (
	"bytes"
	"cmp"
	stdjson "encoding/json"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// Event is an audit event. A zero field is absent, and is left out of its
// JSON; so is an empty string, which only a [RawEvent] tells from an absent one.
// The RawMessage fields hold any JSON, token for token.
//
// Entity.BeforeValue, Entity.AfterValue, Actor.Name, Actor.Context and Raw are
// restricted: a read has them only when [WithFields] asks for them.
type Event struct {
	// ID is the idempotency key. Append mints one if it is zero.
	ID uuid.UUID `json:"id,omitzero"`
	// Timestamp is required, and is kept to the microsecond.
	Timestamp  time.Time `json:"timestamp,omitzero"`
	ActivityID string    `json:"activity_id,omitzero"`
	// ActivityType is required.
	ActivityType     string `json:"activity_type,omitzero"`
	ActivityGroup    string `json:"activity_group,omitzero"`
	ActivityStatus   string `json:"activity_status,omitzero"`
	ActivitySequence *int64 `json:"activity_sequence,omitzero"`
	// Outcome is "success", "failure", "pending" or "unknown". If it is absent,
	// the server derives it from ActivityStatus.
	Outcome    string             `json:"outcome,omitzero"`
	ErrorCode  string             `json:"error_code,omitzero"`
	ParentFlow Flow               `json:"parent_flow,omitzero"`
	TargetFlow Flow               `json:"target_flow,omitzero"`
	Entity     Entity             `json:"entity,omitzero"`
	Actor      Actor              `json:"actor,omitzero"`
	Context    stdjson.RawMessage `json:"context,omitzero"`
	Metadata   map[string]string  `json:"metadata,omitzero"`
	// Raw is the source record of an imported event.
	Raw stdjson.RawMessage `json:"raw,omitzero"`

	// Seq and ReceivedAt are set by the server, and never sent to it.
	Seq        int64     `json:"seq,omitzero"`
	ReceivedAt time.Time `json:"received_at,omitzero"`
	// Writer is set by the server too, and a read has it only when [WithFields] names "writer".
	Writer WrittenBy `json:"writer,omitzero"`
	// Erased holds the paths, such as "actor.name", of the restricted fields that were asked for and
	// whose values an erasure has destroyed. It too is never sent.
	Erased []string `json:"erased,omitzero"`
}

// Flow is a transaction or process that an event belongs to, or starts.
type Flow struct {
	Type          string `json:"type,omitzero"`
	Group         string `json:"group,omitzero"`
	CorrelationID string `json:"correlation_id,omitzero"`
}

// Entity is the thing that an event happened to.
type Entity struct {
	Type        string             `json:"type,omitzero"`
	ID          string             `json:"id,omitzero"`
	BeforeValue stdjson.RawMessage `json:"before_value,omitzero"`
	AfterValue  stdjson.RawMessage `json:"after_value,omitzero"`
}

// Actor is who or what caused an event.
type Actor struct {
	ID        string             `json:"id,omitzero"`
	IDType    string             `json:"id_type,omitzero"`
	ActorType string             `json:"actor_type,omitzero"`
	Role      string             `json:"role,omitzero"`
	Name      string             `json:"name,omitzero"`
	Context   stdjson.RawMessage `json:"context,omitzero"`
}

// WrittenBy says who stored an event.
type WrittenBy struct {
	// KeyID is that of the key, or of the key that made the token.
	KeyID string `json:"key_id,omitzero"`
	// Site is the id of the site, if the event came through an agent.
	Site string `json:"site,omitzero"`
}

// verbatim makes the JSON library leave the tokens of free JSON alone.
var verbatim = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))

// plainEvent is an Event without its JSON methods.
type plainEvent Event

// MarshalJSONTo lets go-json-experiment write free JSON that has repeated
// keys, which it refuses by default. Metadata comes in the order of its keys.
func (e Event) MarshalJSONTo(enc *jsontext.Encoder) error {
	return json.MarshalEncode(enc, (*plainEvent)(&e), verbatim, json.Deterministic(true))
}

// UnmarshalJSONFrom lets go-json-experiment read what MarshalJSONTo writes.
func (e *Event) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return json.UnmarshalDecode(dec, (*plainEvent)(e), verbatim)
}

// RawEvent is an event as the server wrote it, with its sort keys beside it.
// It is quicker to read than an [Event], and keeps fields that are newer than this package.
type RawEvent struct {
	ID        uuid.UUID
	Timestamp time.Time
	Seq       int64
	// JSON is one object, on one line. Its memory belongs to the caller.
	JSON stdjson.RawMessage
}

// MarshalJSON returns e.JSON.
func (e RawEvent) MarshalJSON() ([]byte, error) { return e.JSON.MarshalJSON() }

// MarshalJSONTo is MarshalJSON for go-json-experiment.
func (e RawEvent) MarshalJSONTo(enc *jsontext.Encoder) error {
	return json.MarshalEncode(enc, e.JSON, verbatim)
}

// UnmarshalJSON keeps a copy of data, which must have an id, a timestamp and a seq.
func (e *RawEvent) UnmarshalJSON(data []byte) error {
	return decodeAll(data, func(d *decoder) { d.rawEvent(e) })
}

// UnmarshalJSONFrom is UnmarshalJSON for go-json-experiment.
func (e *RawEvent) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var text jsontext.Value
	if err := json.UnmarshalDecode(dec, &text, verbatim); err != nil {
		return err
	}
	return e.UnmarshalJSON(text)
}

// SortKey is what orders an event, and all that a [Position] stores of one. An entity or a flow has that of the
// event that gives it its place in a list: its first in scope, in the order of the list. In a list
// that is sorted by a figure, it is the latest event that the figure covers.
type SortKey struct {
	ID        uuid.UUID `json:"id"`
	Timestamp time.Time `json:"timestamp"`
	Seq       int64     `json:"seq"`
}

// eventForm is one of the types that a list is read into. Each item is an event, or stands where one does.
type eventForm[T any] struct {
	path    string
	options []string // that only this list takes
	decode  func(*decoder, *T)
	key     func(T) SortKey
	figures map[string]figure[T] // by which the list can be sorted
	saved   func(SortKey) any    // gives the JSON of a T that has only this key
}

func formOfEvents[T any](decode func(*decoder, *T), key func(T) SortKey) eventForm[T] {
	return eventForm[T]{path: eventsPath, decode: decode, key: key, saved: func(k SortKey) any { return k }}
}

var (
	typedForm = formOfEvents((*decoder).event, func(e Event) SortKey { return SortKey{e.ID, e.Timestamp, e.Seq} })
	rawForm   = formOfEvents((*decoder).rawEvent, func(e RawEvent) SortKey { return SortKey{e.ID, e.Timestamp, e.Seq} })
)

var eventOrders = map[Sort]func(a, b SortKey) int{
	Oldest: byTime,
	Newest: func(a, b SortKey) int { return byTime(b, a) },
	Seq:    func(a, b SortKey) int { return cmp.Compare(a.Seq, b.Seq) },

	OldestBySeq: byTimeAndSeq,
	NewestBySeq: func(a, b SortKey) int { return byTimeAndSeq(b, a) },
}

func byTimeAndSeq(a, b SortKey) int {
	return cmp.Or(a.Timestamp.Compare(b.Timestamp), cmp.Compare(a.Seq, b.Seq))
}

func byTime(a, b SortKey) int {
	return cmp.Or(a.Timestamp.Compare(b.Timestamp), bytes.Compare(a.ID[:], b.ID[:]))
}
