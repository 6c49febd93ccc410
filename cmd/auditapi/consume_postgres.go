package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/source/changes"
	"github.com/auditapi/auditapi/internal/source/feed"
)

func changesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "postgres",
		Short: "Store the changes of PostgreSQL tables as events",
		Long: `Store each insert, update, delete and truncate of the tables that setup has chosen, until interrupted.
The database is at AUDITAPI_SOURCE_URL, or in the file that AUDITAPI_SOURCE_URL_FILE names.
Its slot moves on only once the events are stored, and a replay stores nothing twice.`,
		Example: "  auditapi consume postgres setup orders billing.invoices\n  auditapi consume postgres",
	}
	var url, slot string
	cmd.PersistentFlags().StringVar(&url, "source", "", "the database's `URL`, whose password may be in PGPASSWORD or ~/.pgpass")
	cmd.PersistentFlags().StringVar(&slot, "slot", changes.DefaultSlot, "the `NAME` of the replication slot and of the publication")
	open := func() (*changes.Source, error) {
		inEnvironment, err := fromEnvironment("AUDITAPI_SOURCE_URL")
		if err != nil || url+inEnvironment == "" {
			return nil, cmp.Or(err, errors.New("set AUDITAPI_SOURCE_URL, or give --source, to say which database to follow"))
		}
		return changes.New(cmp.Or(url, inEnvironment), slot)
	}
	consumes(cmd, func() (feed.Session, string, error) {
		source, err := open()
		if err != nil {
			return nil, "", err
		}
		return source.Consume(), slot, nil
	})
	cmd.AddCommand(changesSetupCommand(open))
	return cmd
}

func changesSetupCommand(open func() (*changes.Source, error)) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "setup TABLE...",
		Short: "Add tables to those that are followed",
		Long: `Add tables to those that are followed, and list them all. The first run makes the publication and the
replication slot. From then on PostgreSQL keeps its WAL until the consumer has read it.`,
	}
	acceptGap := cmd.Flags().Bool("accept-gap", false, "go on after the slot was lost, made again or moved, and put on record that changes may be missing")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		source, err := open()
		if err != nil {
			return err
		}
		report, err := source.Setup(cmd.Context(), names, *acceptGap)
		if err != nil {
			return err
		}
		for _, t := range report.Tables {
			if fmt.Fprintln(cmd.OutOrStdout(), t.Name); t.Virtual {
				cmd.PrintErrln("  Of its old rows only the key can be sent, as it has a virtual generated column.")
			} else if !t.Whole {
				cmd.PrintErrf("  Of its old rows only the key is sent. For all of them: ALTER TABLE %s REPLICA IDENTITY FULL\n", t.Name)
			}
		}
		for _, warning := range report.Warnings {
			cmd.PrintErrln("Warning:", warning)
		}
		return nil
	}
	return cmd
}
