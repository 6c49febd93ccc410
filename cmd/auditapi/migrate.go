package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/keyring"
	"github.com/auditapi/auditapi/migrations"
)

func migrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Prepare the database, or bring it up to date",
		Long: "Prepare the database, or bring it up to date. It is safe to run again, and several times at once.\n\n" +
			"To change the secret, run it with the new one in AUDITAPI_SECRET and the old one in AUDITAPI_OLD_SECRET.",
		Args: cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print the result as JSON")
	citus := cmd.Flags().Bool("citus", false, "spread the tenants over the workers of Citus, whose coordinator DATABASE_URL names")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withDatabase(cmd, func(ctx context.Context, db *database) error {
			applied, err := migrations.Apply(ctx, db.store.Pool())
			if err != nil {
				return err
			}
			distributed, err := migrations.Distribute(ctx, db.store.Pool(), *citus)
			if err != nil {
				return err
			}
			changed, err := db.adoptSecret(ctx, strings.TrimSpace(os.Getenv("AUDITAPI_OLD_SECRET")))
			if err != nil {
				return err
			}
			if err := db.store.PreparePartitions(ctx, time.Now()); err != nil {
				return err
			}
			if *asJSON {
				return printJSONLine(cmd.OutOrStdout(), map[string]any{"schema": migrations.Latest(), "applied": applied, "distributed": distributed, "secret_changed": changed})
			}
			cmd.Printf("The schema is at version %d; migrations applied: %d.\n", migrations.Latest(), applied)
			if distributed > 0 {
				cmd.Printf("Tables distributed: %d.\n", distributed)
			}
			if changed {
				cmd.Println("The secret has been changed.")
			}
			return nil
		})
	}
	return cmd
}

// adoptSecret makes sure that the database opens with its secret, and reports whether it had to replace old.
func (db *database) adoptSecret(ctx context.Context, old string) (changed bool, err error) {
	_, err = keyring.Open(ctx, db.store.Pool(), db.secret)
	if old == "" || !errors.Is(err, keyring.ErrWrongSecret) {
		return false, err
	}
	ring, err := keyring.Open(ctx, db.store.Pool(), old)
	if errors.Is(err, keyring.ErrWrongSecret) {
		return false, fmt.Errorf("%w, and nor is AUDITAPI_OLD_SECRET", err)
	} else if err != nil {
		return false, err
	}
	return true, ring.ChangeSecret(ctx, db.store.Pool(), db.secret)
}
