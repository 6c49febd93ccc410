package main

import (
	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/client"
)

func entitiesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "entities",
		Short:   "List the entities that have an event in a scope",
		Long:    "List the entities that have an event in a scope, with the figures of those events, latest activity first.",
		Example: "  auditapi entities --activity-type PRICE_FETCHED --from yesterday --to today --unrecovered",
		Args:    cobra.NoArgs,
	}
	l := listFlags(cmd, client.ResourceEntities, "-timestamp (the default), -failure_count, -event_count, first_timestamp or last_timestamp"+signedOrders)
	unrecovered := cmd.Flags().Bool("unrecovered", false, "only those with a failure in scope and no later success of that activity type")
	drifted := cmd.Flags().Bool("drifted", false, "only those that changed without an event: a before value in scope differs from the previous after value")
	cmd.RunE = func(*cobra.Command, []string) error {
		if l.add(client.WithFields("all")); *unrecovered {
			l.add(client.WithUnrecovered())
		}
		columns := []column{
			textColumn("TYPE", "type"), textColumn("ID", "id"), numberColumn("EVENTS", "event_count"), orZero(numberColumn("FAILURES", "failure_count")),
			spare(timeColumn("FIRST", "first_timestamp", l.zone())), timeColumn("LAST", "last_timestamp", l.zone()),
		}
		if *drifted {
			l.add(client.WithDrifted())
			columns = append(columns, numberColumn("DRIFTS", "drift.count"), listColumn("DIFFERS AT", "drift.paths"),
				spare(textColumn("EVENT", "drift.event_id")), spare(textColumn("PREVIOUS EVENT", "drift.previous_event_id")))
		}
		return printList(l, (*client.Client).Entities, columns...)
	}
	return cmd
}
