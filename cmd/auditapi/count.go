package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

//completeness:required
func countCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "count",
		Short:   "Print the exact number of events in a scope",
		Long:    "Print the exact number of events in a scope.",
		Example: "  auditapi count --from -7d --outcome failure",
		Args:    cobra.NoArgs,
	}
	scope := scopeFlags(cmd)
	asOfFlag(cmd, scope)
	asJSON := cmd.Flags().Bool("json", false, "print the count with its snapshot, for --as-of and --fingerprint")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := connect()
		if err != nil {
			return err
		}
		receipt, err := c.Events(*scope).Snapshot(cmd.Context())
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSONLine(cmd.OutOrStdout(), receipt)
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), receipt.Count)
		noteGaps(cmd, receipt.Purged, receipt.Unjudged)
		return err
	}
	return cmd
}
