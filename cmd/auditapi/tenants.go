package main

import (
	"github.com/spf13/cobra"
)

func tenantsCommand() *cobra.Command { return &cobra.Command{Use: "tenants"} }
