package client

import (
	"context"
	"net/url"
	"time"
)

// Token stands in for a key in a browser. It can only read, and only within its pin.
type Token struct {
	Token     string     `json:"token"`
	ExpiresAt time.Time  `json:"expires_at"`
	Pin       url.Values `json:"pin"`
}

// Token makes a token that lasts for some whole seconds, up to an hour. It has the key's pin and this one,
// whose keys are the names of filters, such as "metadata.partner_id". An empty pin, which unlike nil is
// allowed, asks for all that the key may read.
func (c *Client) Token(ctx context.Context, pin url.Values, life time.Duration) (Token, error) {
	return ask[Token](ctx, c, "/v1/tokens", nil, struct {
		Pin       url.Values `json:"pin,omitzero"`
		ExpiresIn int64      `json:"expires_in"`
	}{pin, int64(life / time.Second)})
}
