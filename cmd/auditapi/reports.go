package main

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/report"
)

func reportFlags(cmd *cobra.Command, c *report.Config) {
	once(cmd.Flags(), "report-workers", fmt.Sprintf("work on up to `N` report runs at once (default %d)", report.DefaultWorkers),
		func(text string) (err error) {
			if c.Workers, err = strconv.Atoi(text); err != nil || c.Workers < 1 || c.Workers > 64 {
				return errors.New("give a whole number from 1 to 64")
			}
			return nil
		})
	once(cmd.Flags(), "report-lease", fmt.Sprintf("the `DURATION` after which a silent server's report runs pass to another (default %v)", report.DefaultLease),
		func(text string) (err error) {
			if c.Lease, err = time.ParseDuration(text); err != nil || c.Lease < time.Second {
				return errors.New("give a duration of at least 1s")
			}
			return nil
		})
}
