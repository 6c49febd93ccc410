package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

// replicaFlag adds --replica-url, and returns what gives a database those replicas.
func replicaFlag(cmd *cobra.Command) func(context.Context, *database) error {
	urls := cmd.Flags().StringArray("replica-url", nil, "a streaming replica of DATABASE_URL that may answer reads; repeat it for more (default $AUDITAPI_REPLICA_URL)")
	return func(ctx context.Context, db *database) error {
		if *urls == nil {
			*urls = strings.Fields(os.Getenv("AUDITAPI_REPLICA_URL"))
		}
		for _, url := range *urls {
			if !strings.HasPrefix(url, "postgres") || db.store.AddReplica(ctx, url) != nil {
				return errors.New("a replica's URL must have the form postgres://user@host/database")
			}
		}
		return nil
	}
}
