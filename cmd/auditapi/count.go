package main

import (
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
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
		return err
	}
	return cmd
}

func printJSONLine(w io.Writer, value any) error {
	line, err := json.Marshal(value, json.Deterministic(true))
	if err == nil {
		_, err = fmt.Fprintf(w, "%s\n", line)
	}
	return err
}
