package main

import (
	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/archive"
)

func archiveFlags(cmd *cobra.Command, config *archive.Config) {
	once(cmd.Flags(), "archive", "write events to Parquet files in `DIR` before they are purged", setText(&config.Dir))
	cmd.Flags().BoolVar(&config.Forgo, "no-archive", false, "purge without a copy even the tenants that have been archived")
	cmd.MarkFlagsMutuallyExclusive("archive", "no-archive")
}
