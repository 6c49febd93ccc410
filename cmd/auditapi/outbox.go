package main

import (
	"fmt"
	"net/netip"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/outbox"
)

func webhookFlags(cmd *cobra.Command, c *outbox.Config) {
	flags := cmd.Flags()
	flags.Func("webhook-allow", "comma-separated `ranges`, such as 10.1.0.0/16, where any tenant's webhooks may go besides the public internet",
		appendEach(&c.Allow, netip.ParsePrefix))
	flags.Func("webhook-retry", fmt.Sprint("comma-separated `delays` after each failed attempt, before a delivery is parked; by default ", outbox.DefaultDelays),
		appendEach(&c.Delays, parsePositiveDuration))
	flags.Func("webhook-keep", fmt.Sprint("the `time` for which a finished delivery stays listed; by default ", outbox.DefaultKeep), func(text string) (err error) {
		c.Keep, err = parsePositiveDuration(text)
		return err
	})
}
