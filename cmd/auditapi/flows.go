package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/client"
)

func flowsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "flows",
		Short: "List the flows that have an event in a scope",
		Long:  "List the flows that have an event in a scope, latest activity first. A flow's figures cover all its events.",
		Example: `  auditapi flows --from -7d --final-step INVENTORY_SAVED --status unfinished --idle-since -2h
  auditapi flows --sort -duration_us --limit 10`,
		Args: cobra.NoArgs,
	}
	cmd.AddCommand(flowTreeCommand())
	l := listFlags(cmd, client.ResourceFlows, "-timestamp (the default), -duration_us, -failure_count, -event_count, start or last_timestamp"+signedOrders)
	flags, finalSteps := cmd.Flags(), finalStepFlag(cmd)
	idleSince := idleSinceFlag(cmd, l.scope, "only flows with no event at or after this `TIME`")
	statuses := flags.StringArray("status", nil, "only flows with this `STATUS`: completed, failed or unfinished")
	types := flags.StringArray("type", nil, "only flows of this `TYPE`; --flow-type also finds those that start one")
	untyped := flags.Bool("no-type", false, "only flows that have no type")
	lastSteps := flags.StringArray("last-step", nil, "only flows whose last step is this `ACTIVITY`")
	cmd.PreRun = func(*cobra.Command, []string) { hintAtFilters(cmd, *l.scope, flowSuspects(*types, *lastSteps)...) }
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		idle, err := idleSince()
		if err != nil {
			return err
		}
		l.add(slices.Concat(idle, finalSteps(), ifAny(*statuses, client.WithFlowStatus),
			ifAny(*types, client.WithOwnType), ifAny(*lastSteps, client.WithLastStep))...)
		if *untyped {
			l.add(client.WithHasType(false))
		}
		columns := flowColumns(l.zone(), numberColumn("FAILURES", "failure_count"))
		if err := printList(l, (*client.Client).Flows, columns...); err != nil || finalSteps() == nil {
			return err
		}
		c, err := connect()
		if err != nil {
			return err
		}
		// Neither a walk nor an export passes on what the first page says of the final steps.
		first, err := c.FlowPage(cmd.Context(), *l.scope, client.PageOptions{Limit: 1, SkipTotal: true}, finalSteps()...)
		l.noteUnmatched(first.UnmatchedFinalSteps)
		return err
	}
	return cmd
}

func flowTreeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tree ID",
		Short: "Show a flow and all the flows that it started",
		Long:  "Show the flow with a correlation id, and all that it started, breadth first. `auditapi events --correlation-id ID` has a flow's events.",
		Args:  cobra.ExactArgs(1),
	}
	v, finalSteps := viewFlags(cmd, &client.Scope{}), finalStepFlag(cmd)
	asOfFlag(cmd, v.scope)
	retainedOnlyFlag(cmd, v.scope)
	cmd.RunE = func(cmd *cobra.Command, id []string) error {
		c, err := connect()
		if err != nil {
			return err
		}
		v.scope.CorrelationID = id
		tree, err := c.FlowTree(cmd.Context(), *v.scope, append(finalSteps(), client.WithoutEvents())...)
		if err != nil {
			return err
		}
		if err := printRows(v, tree.Flows, slices.Insert(flowColumns(v.zone()), 1, textColumn("PARENT", "parent"))...); err != nil {
			return err
		}
		if above := tree.Flows[0].StartedBy; above != "" {
			v.notef("It was started by the flow %s.", above)
		}
		v.noteUnmatched(tree.UnmatchedFinalSteps)
		noteGaps(cmd, tree.Purged, tree.Unjudged)
		return nil
	}
	return cmd
}

// flowColumns returns the figures that every flow has, with some more counts among them.
func flowColumns(zone *time.Location, counts ...column) []column {
	return slices.Concat([]column{
		textColumn("FLOW", "correlation_id"), textColumn("TYPE", "type"), textColumn("STATUS", "status"),
		numberColumn("FAILED CHILDREN", "failed_children"), spare(timeColumn("START", "start", zone)), orZero(durationColumn("TOOK", "duration_us")),
		spare(numberColumn("EVENTS", "event_count")),
	}, counts, []column{textColumn("LAST STEP", "last_step"), spare(listColumn("FAILED STEPS", "failed_steps"))})
}

func (v *view) noteUnmatched(finalSteps []string) {
	for _, step := range finalSteps {
		v.notef("No flow in scope has the final step %s. Is it misspelt?", step)
	}
}

// finalStepFlag returns a function that gives the option of --final-step, if there is one.
func finalStepFlag(cmd *cobra.Command) func() []client.ReadOption {
	steps := cmd.Flags().StringArray("final-step", nil, "an `ACTIVITY` whose success completes a flow; repeat it for several")
	return func() []client.ReadOption { return ifAny(*steps, client.WithFinalStep) }
}

// idleSinceFlag returns a function that gives the option of --idle-since, if there is one.
func idleSinceFlag(cmd *cobra.Command, scope *client.Scope, usage string) func() ([]client.ReadOption, error) {
	var at client.Scope
	once(cmd.Flags(), "idle-since", usage, setText(&at.FromText))
	return func() ([]client.ReadOption, error) {
		if at.Timezone = scope.Timezone; at.FromText == "" {
			return nil, nil
		}
		if err := fixTimes(&at, time.Now()); err != nil {
			return nil, fmt.Errorf("--idle-since takes what --from does: %w", err)
		}
		since, err := time.Parse(time.RFC3339, at.FromText)
		return []client.ReadOption{client.WithIdleSince(since)}, err
	}
}

// ifAny returns the option for the values of a repeatable flag, if it was given.
func ifAny[S ~string](given []string, option func(...S) client.ReadOption) []client.ReadOption {
	if len(given) == 0 {
		return nil
	}
	values := make([]S, len(given))
	for i, value := range given {
		values[i] = S(value)
	}
	return []client.ReadOption{option(values...)}
}
