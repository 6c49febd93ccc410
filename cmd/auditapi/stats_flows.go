package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/client"
)

func flowStatsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "flows",
		Short:   "Sum up flows by type or by step",
		Long:    "Sum up the flows that have an event in a scope, each of them whole. Times are those of the completed flows.",
		Example: "  auditapi stats flows --from -7d --final-step INVENTORY_SAVED --steps",
		Args:    cobra.NoArgs,
	}
	v := scopeAndViewFlags(cmd)
	finalSteps := finalStepFlag(cmd)
	idleSince := idleSinceFlag(cmd, v.scope, "count a flow as stalled only if it has no event at or after this `TIME`")
	bySteps := cmd.Flags().Bool("steps", false, "a row for each step, with the time from the step before")
	var groupBy string
	once(cmd.Flags(), "group-by", "split each type by the first value that a flow has at this `PATH`", setText(&groupBy))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options, err := idleSince()
		if err != nil {
			return err
		}
		names := []column{asked(textColumn("TYPE", "type"))}
		if groupBy != "" {
			options, names = append(options, client.WithFlowGroup(groupBy)), append(names, asked(textColumn("GROUP", "group")))
		}
		c, err := connect()
		if err != nil {
			return err
		}
		stats, err := c.FlowStats(cmd.Context(), *v.scope, append(options, finalSteps()...)...)
		if err != nil {
			return err
		}
		if *bySteps {
			err = printSteps(v, stats.FlowTypes, names)
		} else {
			err = printRows(v, stats.FlowTypes, withDurations(names,
				numberColumn("FLOWS", "count"), numberColumn("COMPLETED", "completed"), numberColumn("FAILED", "failed"),
				numberColumn("UNFINISHED", "unfinished"), spare(rateColumn("COMPLETION", "completion_rate")))...)
		}
		if err == nil {
			v.noteTotal(stats.Total, "flow", stats.Snapshot)
			v.noteUnmatched(stats.UnmatchedFinalSteps)
		}
		return err
	}
	return cmd
}

func printSteps(v *view, types []client.FlowTypeStats, names []column) error {
	type row struct {
		Type  string `json:"type"`
		Group string `json:"group,omitzero"`
		client.StepStats
	}
	var rows []row
	for _, t := range types {
		for _, step := range t.Steps {
			rows = append(rows, row{t.Type, t.Group, step})
		}
	}
	next := listColumn("NEXT", "next")
	next.show = func(steps gjson.Result) string {
		var shown []string
		for _, step := range steps.Array() {
			shown = append(shown, fmt.Sprintf("%s (%d)", step.Get("activity_type"), step.Get("count").Int()))
		}
		return strings.Join(shown, ", ")
	}
	return printRows(v, rows, append(withDurations(names,
		textColumn("STEP", "activity_type"), numberColumn("FLOWS", "flows"), spare(numberColumn("EVENTS", "count")),
		numberColumn("FAILURES", "outcomes.failure"), spare(rateColumn("FAILURE RATE", "failure_rate")), numberColumn("STALLED", "stalled")), spare(next))...)
}

func withDurations(names []column, columns ...column) []column {
	return append(slices.Concat(names, columns), durationColumn("MEAN", "duration_us.mean"), spare(durationColumn("P50", "duration_us.p50")),
		spare(durationColumn("P90", "duration_us.p90")), spare(durationColumn("P99", "duration_us.p99")), spare(durationColumn("MAX", "duration_us.max")))
}
