package main

import (
	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/retention"
)

func retentionCommand() *cobra.Command { return &cobra.Command{Use: "retention"} }

func retentionFlags(*cobra.Command, *retention.Config) {}
