package main

import (
	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/outbox"
)

func webhookFlags(*cobra.Command, *outbox.Config) {}
