package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/client"
)

func flowsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "flows",
		Short:   "List the flows that have an event in a scope",
		Long:    "List the flows that have an event in a scope, latest activity first. A flow's figures cover all its events.",
		Example: "  auditapi flows --from -7d --final-step INVENTORY_SAVED --status unfinished --idle-since -2h",
		Args:    cobra.NoArgs,
	}
	l := listFlags(cmd, client.ResourceFlows, eventOrders)
	flags := cmd.Flags()
	progress := flowFlags(cmd, l.scope, "only flows with no event at or after this `TIME`")
	statuses := flags.StringArray("status", nil, "only flows with this `STATUS`: completed, failed or unfinished")
	types := flags.StringArray("type", nil, "only flows of this `TYPE`; --flow-type also finds those that start one")
	lastSteps := flags.StringArray("last-step", nil, "only flows whose last step is this `ACTIVITY`")
	cmd.RunE = func(*cobra.Command, []string) error {
		options, err := progress()
		if err != nil {
			return err
		}
		l.add(options...)
		l.add(ifAny(*statuses, client.WithFlowStatus)...)
		l.add(ifAny(*types, client.WithOwnType)...)
		l.add(ifAny(*lastSteps, client.WithLastStep)...)
		took := durationColumn("TOOK", "duration_us")
		return printList(l, (*client.Client).Flows,
			textColumn("FLOW", "correlation_id"), textColumn("TYPE", "type"), textColumn("STATUS", "status"),
			spare(timeColumn("START", "start", l.zone())), took, spare(countColumn("EVENTS", "event_count")),
			textColumn("LAST STEP", "last_step"), spare(listColumn("FAILED STEPS", "failed_steps")))
	}
	return cmd
}

// flowFlags gives cmd the flags that say when a flow is done and when it is stuck, and returns their options.
func flowFlags(cmd *cobra.Command, scope *client.Scope, idleUsage string) func() ([]client.ReadOption, error) {
	finalSteps := cmd.Flags().StringArray("final-step", nil, "an `ACTIVITY` whose success completes a flow; repeat it for several")
	var idleSince string
	once(cmd.Flags(), "idle-since", idleUsage, setText(&idleSince))
	return func() ([]client.ReadOption, error) {
		options := ifAny(*finalSteps, client.WithFinalStep)
		if idleSince == "" {
			return options, nil
		}
		at := client.Scope{FromText: idleSince, Timezone: scope.Timezone}
		if err := fixTimes(&at, time.Now()); err != nil {
			return nil, fmt.Errorf("--idle-since takes what --from does: %w", err)
		}
		since, err := time.Parse(time.RFC3339, at.FromText)
		return append(options, client.WithIdleSince(since)), err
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
