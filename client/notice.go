package client

import "github.com/google/uuid"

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
