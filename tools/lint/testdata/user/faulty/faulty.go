package faulty

import (
	"context"

	"github.com/auditapi/auditapi/client"

	"example.com/user/helper"
)

//completeness:required
func Report(ctx context.Context, c *client.Client) ([]client.Event, error) {
	return helper.Newest(ctx, c)
}

func Tile(ctx context.Context, c *client.Client) int64 {
	n, _ := helper.Total(ctx, c)
	return n
}
