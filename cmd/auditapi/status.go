package main

import (
	"context"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/migrations"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Check the database and the secret, and show each log",
		Args:  cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print the status as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withKeys(cmd, func(ctx context.Context, db *database, _ *auth.Service) error {
			logs, err := db.store.Logs(ctx)
			if err != nil {
				return err
			}
			size, err := db.store.Size(ctx)
			if err != nil {
				return err
			}
			if *asJSON {
				return printJSONLine(cmd.OutOrStdout(), map[string]any{"schema": migrations.Latest(), "database_bytes": size, "logs": logs})
			}
			cmd.Printf("Schema version %d, %.1f MiB on disk.\n\n", migrations.Latest(), float64(size)/(1<<20))
			table := newTable(cmd, "TENANT\tLOG\tHEAD\tTALLIED")
			for _, log := range logs {
				fmt.Fprintf(table, "%s\t%s\t%d\t%d\n", log.Tenant, log.Log, log.Head, log.Tallied)
			}
			return table.Flush()
		})
	}
	return cmd
}

// newTable returns a writer that aligns tab-separated lines under a header.
func newTable(cmd *cobra.Command, header string) *tabwriter.Writer {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, header)
	return table
}
