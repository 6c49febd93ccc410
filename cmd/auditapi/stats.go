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
  auditapi stats --group-by metadata.partner_id --group-by activity_type --rank failure_rate --top 10
  auditapi stats --from -7d --interval day --measure 'distinct(entity.id)' --measure 'p99(context.duration_ms)'`,
		Args: cobra.NoArgs,
	}
	var b client.Breakdown
	flags := cmd.Flags()
	once(flags, "interval", "count by this `UNIT`: minute, hour, day, week, month, hour_of_day or day_of_week", setText(&b.Interval))
	flags.Func("group-by", "count by the values at this `PATH`, as in a filter; repeat it for up to three", func(path string) error {
		if path == "" {
			return errEmptyFlag
		} else if b.GroupBy == "" {
			b.GroupBy = path
		} else {
			b.ThenBy = append(b.ThenBy, path)
		}
		return nil
	})
	flags.StringArrayVar(&b.Measures, "measure", nil, "add a `MEASURE`, as in distinct(PATH); the others are sum, avg, min, max, p50, p90 and p99")
	once(flags, "rank", "the `FIGURE` that orders the groups: count (the default), failures or failure_rate", setText(&b.Rank))
	once(flags, "top", "keep the first `N` groups, and count the others as the rest", func(text string) (err error) {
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
		for _, measure := range b.Measures {
			var lacking int64
			for _, bucket := range stats.Buckets {
				lacking += bucket.Unmeasured[measure]
			}
			if lacking > 0 {
				v.notef("%s leaves out %s with no such value.", measure, plural(lacking, "event"))
			}
		}
		return nil
	}
	return cmd
}

func bucketColumns(b client.Breakdown, zone *time.Location) []column {
	columns := []column{timeColumn("START", "start", zone)}
	switch b.Interval {
	case "hour_of_day":
		columns = append(columns, numberColumn("HOUR ("+zone.String()+")", "slot"))
	case "day_of_week":
		day := textColumn("DAY ("+zone.String()+")", "slot")
		day.show = func(slot gjson.Result) string { return time.Weekday(slot.Int() % 7).String() }
		columns = append(columns, day)
	}
	if b.GroupBy != "" {
		for i, path := range append([]string{b.GroupBy}, b.ThenBy...) {
			columns = append(columns, groupColumn(path, "groups."+strconv.Itoa(i)))
		}
	}
	failureRate := rateColumn("FAILURE RATE", "@this")
	failureRate.spare = b.Rank != "failure_rate"
	failureRate.show = func(bucket gjson.Result) string {
		return percent(bucket.Get("outcomes.failure").Num / bucket.Get("count").Num)
	}
	columns = append(columns, numberColumn("EVENTS", "count"), numberColumn("FAILURES", "outcomes.failure"), failureRate)
	for _, measure := range b.Measures {
		columns = append(columns, asked(numberColumn(measure, "measures."+gjson.Escape(measure))))
	}
	return columns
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
