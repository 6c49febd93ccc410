// Package deeper is reached by the cases only through package lib.
package deeper

import (
	"context"

	"github.com/auditapi/auditapi/client"
)

type Archive struct{ Client *client.Client }

func (a Archive) Size(ctx context.Context) (int64, error) {
	return a.Client.Events(client.Scope{}).Count(ctx)
}

func (a Archive) Newest(ctx context.Context) []client.Event {
	page, _ := a.Client.EventPage(ctx, client.Scope{}, client.PageOptions{})
	return page.Items
}
