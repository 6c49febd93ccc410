package correct

import (
	"context"

	"github.com/auditapi/auditapi/client"

	"example.com/user/helper"
)

//completeness:required
func Report(ctx context.Context, c *client.Client) (int64, error) {
	return helper.Total(ctx, c)
}
