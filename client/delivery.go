package client

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/auditapi/auditapi/internal/keyset"
)

// Endpoint is how a [Webhook] or a [Destination] stands.
type Endpoint struct {
	ID uuid.UUID `json:"id"`
	// Seq is that of the record of its creation in the system log.
	Seq       int64     `json:"seq"`
	CreatedAt time.Time `json:"created_at"`
	// State is "active", "failing", "blocked", "paused" or "disabled".
	State     string `json:"state"`
	LastError string `json:"last_error,omitzero"`
	// Deliveries has how many events or notices are in each state.
	Deliveries map[DeliveryState]int64 `json:"deliveries"`
}

// DeliveryState says what has become of a delivery.
type DeliveryState string

// The states. One that is parked waits for someone to retry or discard it.
const (
	DeliveryPending   DeliveryState = "pending"
	DeliveryParked    DeliveryState = "parked"
	DeliveryDelivered DeliveryState = "delivered"
	DeliveryDiscarded DeliveryState = "discarded"
	DeliveryPurged    DeliveryState = "purged"
)

// Delivery is an event, a batch of events or a notice, on its way to one endpoint.
type Delivery struct {
	// Seq is that of its first event, or of a notice's record in the system log.
	Seq int64 `json:"seq"`
	// EventID is set for one event, Events and ThroughSeq for several, and Sender and Subject for a notice.
	EventID    uuid.UUID     `json:"event_id,omitzero"`
	Events     int           `json:"events,omitzero"`
	ThroughSeq int64         `json:"through_seq,omitzero"`
	Sender     uuid.UUID     `json:"sender,omitzero"`
	Subject    string        `json:"subject,omitzero"`
	MessageID  string        `json:"message_id"`
	State      DeliveryState `json:"state"`
	Attempts   int           `json:"attempts"`
	LastError  string        `json:"last_error,omitzero"`
	QueuedAt   time.Time     `json:"queued_at"`
	DueAt      time.Time     `json:"due_at,omitzero"`
	FinishedAt time.Time     `json:"finished_at,omitzero"`
}

// Deliveries are those of one webhook or destination. Its calls need admin and no pin.
type Deliveries struct {
	client *Client
	path   string
}

// All returns those in any of some states, or in every state, by seq. States change, so there is no total to check it
// against: it follows the cursor to its end, and each is as it was when its page was read.
func (d Deliveries) All(ctx context.Context, states ...DeliveryState) (all []Delivery, err error) {
	query := url.Values{"limit": {strconv.Itoa(keyset.MaxLimit)}, "include_total": {"false"}}
	for _, state := range states {
		query.Add("state", string(state))
	}
	for {
		page, err := ask[struct {
			Items []Delivery `json:"items"`
			Next  string     `json:"next_cursor"`
		}](ctx, d.client, d.path, query, nil)
		if err != nil {
			return nil, err
		}
		if all = append(all, page.Items...); page.Next == "" {
			return all, nil
		}
		query.Set("cursor", page.Next)
	}
}

// Retry starts a delivery's attempts afresh, even if it was delivered.
func (d Deliveries) Retry(ctx context.Context, seq int64) (Delivery, error) {
	return act[Delivery](ctx, d, fmt.Sprint("/", seq, ":retry"))
}

// Discard gives up on a delivery that is pending or parked.
func (d Deliveries) Discard(ctx context.Context, seq int64) (Delivery, error) {
	return act[Delivery](ctx, d, fmt.Sprint("/", seq, ":discard"))
}

// RetryParked retries all that are parked, and returns how many events or notices they have.
func (d Deliveries) RetryParked(ctx context.Context) (int64, error) {
	answer, err := act[map[string]int64](ctx, d, ":retry")
	return answer["count"], err
}

// DiscardParked discards all that are parked, and returns how many events or notices they had.
func (d Deliveries) DiscardParked(ctx context.Context) (int64, error) {
	answer, err := act[map[string]int64](ctx, d, ":discard")
	return answer["count"], err
}

func act[T any](ctx context.Context, d Deliveries, action string) (T, error) {
	return askFor[T](ctx, d.client, request{path: d.path + action, atMostOnce: true}, struct{}{})
}
