package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/client"
)

func schedulesCommand() *cobra.Command {
	return parentCommand("schedules", "Have a report made for each day, week or month",
		createScheduleCommand(),
		listResourcesCommand("List the report schedules, with their last runs and their next", (*client.Client).Schedules,
			idColumn, textColumn("NAME", "name"), textColumn("EVERY", "every"), textColumn("STATE", "state"),
			timeColumn("NEXT RUN", "next.due_at", time.UTC), textColumn("LAST RUN", "last.status"), spare(numberColumn("ROWS", "last.count")),
			textColumn("REASON", "reason")),
		resourceCommand("show", "Print a report schedule as JSON", (*client.Client).Schedule),
		resourceCommand("delete", "Delete a report schedule, and print how it stood; its runs stay", (*client.Client).DeleteSchedule))
}

func createScheduleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "create NAME --every day|week|month",
		Short:   "Make a report schedule, and print its id",
		Long:    "Make a report schedule, and print its id. Each whole period gets one report run, with the rights of the key that you use now.",
		Example: `  auditapi schedules create "Failures" --every month --timezone Europe/Berlin --outcome failure --email audit@example.com`,
		Args:    cobra.ExactArgs(1),
	}
	var s client.NewSchedule
	flags := cmd.Flags()
	once(flags, "every", "the `PERIOD`: day, week (from Monday) or month", setText(&s.Every))
	once(flags, "start", "a `DATE` in the first period (default today)", setText(&s.Start))
	once(flags, "grace", "the `DURATION` that a run waits for late events (default 1h)", setDuration(func(d time.Duration) { s.Grace = &d }))
	once(flags, "keep", "the `DURATION` for which each result is kept (default 30d)", func(text string) error {
		err := setDuration(func(d time.Duration) { s.Keep = d })(text)
		if err == nil && s.Keep == 0 { // which the client would take for the default
			return errors.New("it must be above zero")
		}
		return err
	})
	once(flags, "resource", "what the `ROWS` are: events (the default), entities, flows, stats or changes", setText(&s.Extract.Resource))
	once(flags, "format", "the `FORMAT`: csv (the default), ndjson or parquet", setText(&s.Extract.Format))
	fields, to, scope := fieldsFlag(cmd), addressFlags(cmd), storedScopeFlags(cmd)
	flags.Lookup("timezone").Usage = "the IANA `ZONE` of the periods (default UTC)"
	_ = cmd.MarkFlagRequired("every")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := connect()
		if err != nil {
			return err
		}
		s.Name, s.To, s.Extract.Scope = args[0], *to, *scope
		if s.Timezone, s.Extract.Scope.Timezone = scope.Timezone, ""; flags.Changed("fields") {
			s.Extract.Options = []client.ReadOption{client.WithFields(*fields...)}
		}
		made, err := c.CreateSchedule(cmd.Context(), s)
		if err != nil {
			return err
		}
		cmd.PrintErrf("The first run is due at %s.\n", timeOrDash(made.Next.DueAt))
		return printMade(cmd, made.ID, made.To)
	}
	return cmd
}
