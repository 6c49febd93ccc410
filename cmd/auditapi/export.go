package main

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/export"
)

//completeness:required
func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write every event in a scope as NDJSON",
		Long: `Write every event in a scope as NDJSON, or fail. A file appears only when it is whole.

An export has the standard fields. For the restricted ones too, pass --fields standard,restricted:
that needs a key that may read them, and is recorded in the system log.`,
		Example: "  auditapi export --from 2026-01-01 --to 2026-04-01 -o q1.ndjson",
		Args:    cobra.NoArgs,
	}
	path := cmd.Flags().StringP("output", "o", "-", "the `FILE` to write; - is standard output")
	fields, scope := fieldsFlag(cmd), scopeFlags(cmd)
	asOfFlag(cmd, scope)
	var sort client.Sort
	once(cmd.Flags(), "sort", "the `ORDER`: -timestamp (the default), timestamp or seq", setText(&sort))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		projection, err := event.ParseProjection(*fields)
		if err != nil {
			return fmt.Errorf("--fields: %w", err)
		}
		if *path == "" || slices.Contains([]string{".csv", ".tsv", ".xlsx", ".parquet", ".gz", ".zip"}, strings.ToLower(filepath.Ext(*path))) {
			return fmt.Errorf("--output %q is not a name for plain NDJSON, which is what export writes", *path)
		}
		c, err := connect()
		if err != nil {
			return err
		}
		read := c.RawEvents(*scope, client.WithFields(*fields...), client.WithSort(sort))
		receipt, err := exportTo(cmd, *path, read, projection.Fields&event.Restricted != 0)
		if err != nil {
			return err
		}
		cmd.PrintErrf("Exported %s, as of seq %d (fingerprint %s).\n", plural(receipt.Count, "event"), receipt.AsOf, receipt.Fingerprint)
		if receipt.Purged {
			cmd.PrintErrln("A purge has removed other events from this scope.")
		}
		if !cmd.Flags().Changed("fields") {
			cmd.PrintErrf("These are the standard fields; --fields standard,restricted adds %s.\n", strings.Join(event.Restricted.Paths(), ", "))
		}
		return nil
	}
	return cmd
}

func exportTo(cmd *cobra.Command, path string, read client.CompletenessRead[client.RawEvent], private bool) (receipt client.Receipt, err error) {
	write := func(w io.Writer) (err error) {
		bar := newProgress(cmd.ErrOrStderr(), w, "Exporting", "events")
		defer bar.clear()
		receipt, err = export.Walk(cmd.Context(), w, read, bar.set)
		return err
	}
	if path != "-" {
		if err = export.File(path, private, write); err != nil {
			err = fmt.Errorf("%s was not written: %w", path, err)
		}
	} else if err = write(cmd.OutOrStdout()); err != nil {
		err = fmt.Errorf("the output is not whole, so discard it: %w", err)
	}
	return receipt, err
}
