// Package helper is sound in itself. What it does to its callers is known only
// through facts, which every driver must carry from one package to the next.
package helper

import (
	"context"

	"github.com/auditapi/auditapi/client"
)

func Total(ctx context.Context, c *client.Client) (int64, error) {
	return c.Events(client.Scope{}).Count(ctx)
}

func Newest(ctx context.Context, c *client.Client) ([]client.Event, error) {
	page, err := c.EventPage(ctx, client.Scope{}, client.PageOptions{})
	return page.Items, err
}
