package main

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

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

// appendEach returns the parser of a flag that takes values with commas between them.
func appendEach[T any](into *[]T, parse func(string) (T, error)) func(string) error {
	return func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			value, err := parse(strings.TrimSpace(text))
			if err != nil {
				return err
			}
			*into = append(*into, value)
		}
		return nil
	}
}

func parsePositiveDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err == nil && d <= 0 {
		err = errors.New("it must be above zero")
	}
	return d, err
}
