package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/client"
)

func alertsCommand() *cobra.Command {
	return parentCommand("alerts", "Be told when there are too many events, or too few",
		createAlertCommand(),
		listResourcesCommand("List the alerts and their states", (*client.Client).Alerts,
			idColumn, textColumn("NAME", "name"), textColumn("STATE", "state"), numberColumn("FIRING", "firing_count"),
			textColumn("WINDOW", "window"), numberColumn("ABOVE", "above"), numberColumn("BELOW", "below"),
			spare(textColumn("GROUP BY", "group_by")), textColumn("REASON", "reason")),
		resourceCommand("show", "Print an alert and its firings as JSON", (*client.Client).Alert),
		resourceCommand("delete", "Delete an alert, and print how it stood", (*client.Client).DeleteAlert))
}

func createAlertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create NAME --window DURATION (--above N | --below N)",
		Short: "Make an alert, and print its id",
		Long:  "Make an alert, and print its id. It fires when more, or fewer, than so many events of the scope fall in one window.",
		Example: `  auditapi alerts create "Failed logins" --activity-type LOGIN --outcome failure --group-by actor_id --window 10m --above 4 --email oncall@example.com
  auditapi alerts create "Billing is silent" --activity-group billing --window 1h --below 1 --webhook "$SLACK_URL"`,
		Args: cobra.ExactArgs(1),
	}
	var a client.NewAlert
	flags := cmd.Flags()
	once(flags, "window", "the `DURATION` of the sliding window, such as 10m", setDuration(func(d time.Duration) { a.Window = d }))
	once(flags, "above", "fire at more than `N` events", setSeq(func(n int64) { a.Above = &n }))
	once(flags, "below", "fire at fewer than `N` events; 1 is a source gone silent", setSeq(func(n int64) { a.Below = &n }))
	once(flags, "group-by", "let each value of this `PATH` fire by itself", setText(&a.GroupBy))
	to, scope := addressFlags(cmd), storedScopeFlags(cmd, "timezone", "retained-only")
	_ = cmd.MarkFlagRequired("window")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := connect()
		if err != nil {
			return err
		}
		a.Name, a.Scope, a.To = args[0], *scope, *to
		made, err := c.CreateAlert(cmd.Context(), a)
		if err != nil {
			return err
		}
		return printMade(cmd, made.ID, made.To)
	}
	return cmd
}
