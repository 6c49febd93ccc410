package main

import (
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/client"
)

// statsCommand is `stats events` for short.
func statsCommand() *cobra.Command {
	cmd := eventStatsCommand("stats")
	cmd.AddCommand(eventStatsCommand("events"), flowStatsCommand(), changeStatsCommand())
	return cmd
}

func eventStatsCommand(name string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name,
		Short: "Count events by time and group",
		Long:  "Count the events in a scope by time and group. Each event is in one row, so the rows add up to the total.",
		Example: `  auditapi stats --outcome failure --group-by error_code --top 10
  auditapi stats --from -7d --interval day`,
		Args: cobra.NoArgs,
	}
	var b client.Breakdown
	flags := cmd.Flags()
	once(flags, "interval", "count by this `UNIT`: minute, hour, day or month", setText(&b.Interval))
	once(flags, "group-by", "count by the values of this `PATH`", setText(&b.GroupBy))
	once(flags, "top", "keep the `N` largest groups, and count the others as the rest", func(text string) (err error) {
		if b.Top, err = strconv.Atoi(text); err != nil || b.Top < 1 {
			return errors.New("it must be a whole number from 1 up")
		}
		return nil
	})
	v := scopeAndViewFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := connect()
		if err != nil {
			return err
		}
		if !v.isTable() {
			return v.export(c, client.Extract{Resource: client.ResourceStats, Breakdown: b}, math.MaxInt64)
		}
		stats, err := c.EventStats(cmd.Context(), *v.scope, b)
		if err != nil {
			return err
		}
		if err := printRows(v, stats.Buckets, bucketColumns(b, v.zone())...); err != nil {
			return err
		}
		v.noteTotal(stats.Total, "event", stats.Snapshot)
		return nil
	}
	return cmd
}

func bucketColumns(b client.Breakdown, zone *time.Location) []column {
	columns := []column{timeColumn("START", "start", zone)}
	if b.GroupBy != "" {
		columns = append(columns, groupColumn(b.GroupBy, "group"))
	}
	failureRate := rateColumn("FAILURE RATE", "@this")
	failureRate.show = func(bucket gjson.Result) string {
		return percent(bucket.Get("outcomes.failure").Num / bucket.Get("count").Num)
	}
	return append(columns, numberColumn("EVENTS", "count"), numberColumn("FAILURES", "outcomes.failure"), spare(failureRate))
}

// groupColumn shows the value by which a bucket is grouped.
func groupColumn(name, path string) column {
	c := asked(textColumn(name, "@this"))
	c.show = func(bucket gjson.Result) string {
		if bucket.Get("rest").Bool() {
			return "(the rest)"
		}
		return bucket.Get(path).String()
	}
	return c
}
