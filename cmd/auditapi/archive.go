package main

import (
	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/archive"
)

func archiveFlags(*cobra.Command, *archive.Config) {}
