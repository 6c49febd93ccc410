package main

import (
	"github.com/spf13/cobra"
)

func consumeCommand() *cobra.Command { return &cobra.Command{Use: "consume"} }
