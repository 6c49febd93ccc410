package client

import (
	"context"

	"github.com/google/uuid"
)

const destinationsPath = "/v1/destinations"

// Address is where notices go. It has one of its members.
type Address struct {
	// Webhook is a URL. An answer has only its origin.
	Webhook string `json:"webhook,omitzero"`
	Email   string `json:"email,omitzero"`
	// SMS is a number such as +14155550100.
	SMS string `json:"sms,omitzero"`
}

// Recipient is an address that an alert or a schedule has.
type Recipient struct {
	Address
	// Destination names the address where the API lists its deliveries.
	Destination uuid.UUID `json:"destination"`
	// Secret signs a webhook's requests. Only the answer that makes the alert or the schedule has it.
	Secret string `json:"secret,omitzero"`
}

// Destination is an address that notices go to, which all of a tenant's alerts and schedules with that address share.
type Destination struct {
	Endpoint
	Address
}

// Destination returns a destination as it is now.
func (c *Client) Destination(ctx context.Context, id uuid.UUID) (Destination, error) {
	return ask[Destination](ctx, c, destinationsPath+"/"+id.String(), nil, nil)
}

// Destinations returns a read of every destination, oldest first. Each is as it was when its page was read.
func (c *Client) Destinations() CompletenessRead[Destination] {
	return resources(c, destinationsPath, func(d Destination) int64 { return d.Seq })
}

// DestinationDeliveries returns those of the notices to a destination.
func (c *Client) DestinationDeliveries(id uuid.UUID) Deliveries {
	return Deliveries{c, destinationsPath + "/" + id.String() + "/deliveries"}
}
