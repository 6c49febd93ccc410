package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/scope"
)

func changeStatsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "changes",
		Short:   "Sum up what events changed, by path",
		Long:    "Count the changes at each path of the before and after values in a scope, and the failures of the changed entities around them.",
		Example: "  auditapi stats changes --entity-type Vehicle --from -7d --window 30m",
		Args:    cobra.NoArgs,
	}
	var options []client.ReadOption
	once(cmd.Flags(), "window", "the `TIME` to look to each side of a change, such as 10m or 1d (default 1h)", func(text string) error {
		window, ok := scope.ParseDuration(text)
		if options = append(options, client.WithWindow(window)); !ok || window == 0 {
			return errors.New("it must be a whole number of s, m, h, d or w, from 1 up")
		}
		return nil
	})
	v := scopeAndViewFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := connect()
		if err != nil {
			return err
		}
		stats, err := c.ChangeStats(cmd.Context(), *v.scope, options...)
		if err != nil {
			return err
		}
		path := asked(textColumn("PATH", "path"))
		path.show = func(text gjson.Result) string { return cmp.Or(text.Str, "(the whole value)") }
		err = printRows(v, stats.Paths, path, numberColumn("CHANGES", "changes"), numberColumn("ENTITIES", "entities"),
			spare(numberColumn("EVENTS BEFORE", "before.count")), rateColumn("FAILED BEFORE", "before.failure_rate"),
			spare(numberColumn("EVENTS AFTER", "after.count")), rateColumn("FAILED AFTER", "after.failure_rate"))
		if err == nil {
			v.noteTotal(stats.Total, "event", stats.Snapshot)
		}
		return err
	}
	return cmd
}
