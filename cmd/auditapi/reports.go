package main

import (
	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/report"
)

func reportFlags(*cobra.Command, *report.Config) {}
