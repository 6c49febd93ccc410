package main

import (
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
)

// newLog returns a logger that writes to standard error, in the format that AUDITAPI_LOG_FORMAT names.
func newLog(cmd *cobra.Command) (*slog.Logger, error) {
	switch format := os.Getenv("AUDITAPI_LOG_FORMAT"); format {
	case "", "text":
		return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil)), nil
	default:
		return nil, fmt.Errorf("AUDITAPI_LOG_FORMAT is %q; it must be text or json", format)
	}
}
