package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/client"
)

func destinationsCommand() *cobra.Command {
	cmd := parentCommand("destinations", "See how notices are getting through to the recipients of alerts and schedules",
		listResourcesCommand("List the addresses that notices go to", (*client.Client).Destinations,
			endpointColumns(textColumn("WEBHOOK", "webhook"), textColumn("EMAIL", "email"), textColumn("SMS", "sms"))...),
		resourceCommand("show", "Print a destination as JSON", (*client.Client).Destination))
	cmd.AddCommand(deliveryCommands((*client.Client).DestinationDeliveries, textColumn("SUBJECT", "subject"))...)
	return cmd
}

// endpointColumns returns those of a list of webhooks or destinations, around some of its own.
func endpointColumns(own ...column) []column {
	return slices.Concat([]column{idColumn, textColumn("STATE", "state")}, own, []column{
		numberColumn("PENDING", "deliveries.pending"), numberColumn("PARKED", "deliveries.parked"),
		spare(numberColumn("DELIVERED", "deliveries.delivered")), textColumn("LAST ERROR", "last_error"),
	})
}

type deliveriesOf func(*client.Client, uuid.UUID) client.Deliveries

// deliveryCommands returns those for the deliveries of a webhook or a destination. what is the column that says what each has.
func deliveryCommands(of deliveriesOf, what column) []*cobra.Command {
	list := &cobra.Command{Use: "deliveries ID", Short: "List its deliveries", Args: cobra.ExactArgs(1)}
	var states []client.DeliveryState
	list.Flags().Func("state", "only those in these comma-separated `STATES`: pending, parked, delivered, discarded or purged",
		appendEach(&states, func(name string) (client.DeliveryState, error) { return client.DeliveryState(name), nil }))
	v := viewFlags(list, nil)
	list.RunE = func(cmd *cobra.Command, args []string) error {
		c, id, err := connectFor(cmd, args[0])
		if err != nil {
			return err
		}
		all, err := of(c, id).All(cmd.Context(), states...)
		if err != nil {
			return err
		}
		return printRows(v, all, textColumn("SEQ", "seq"), what, textColumn("STATE", "state"), numberColumn("ATTEMPTS", "attempts"),
			spare(timeColumn("QUEUED", "queued_at", time.UTC)), timeColumn("DUE", "due_at", time.UTC), textColumn("LAST ERROR", "last_error"))
	}
	return []*cobra.Command{
		list,
		actionCommand("retry", "Send one delivery again, or all that are parked", of, client.Deliveries.Retry, client.Deliveries.RetryParked),
		actionCommand("discard", "Give up on one delivery, or on all that are parked", of, client.Deliveries.Discard, client.Deliveries.DiscardParked),
	}
}

func actionCommand(name, short string, of deliveriesOf,
	one func(client.Deliveries, context.Context, int64) (client.Delivery, error), parked func(client.Deliveries, context.Context) (int64, error),
) *cobra.Command {
	return &cobra.Command{Use: name + " ID [SEQ]", Short: short, Args: cobra.RangeArgs(1, 2), RunE: func(cmd *cobra.Command, args []string) error {
		c, id, err := connectFor(cmd, args[0])
		if err != nil {
			return err
		}
		var answer any
		var n int64
		if len(args) == 1 {
			n, err = parked(of(c, id), cmd.Context())
			answer = map[string]int64{"count": n}
		} else if err = setSeq(func(seq int64) { n = seq })(args[1]); err != nil {
			return fmt.Errorf("SEQ: %w", err)
		} else {
			answer, err = one(of(c, id), cmd.Context(), n)
		}
		if err != nil {
			return err
		}
		return printJSONLine(cmd.OutOrStdout(), answer)
	}}
}
