package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/revoke"
	"github.com/auditapi/auditapi/migrations"
)

func migrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Prepare the database, or bring it up to date",
		Long: "Prepare the database, or bring it up to date. It is safe to run again, and several times at once.\n\n" +
			"It converts the events that the first release stored. No server can run meanwhile, and there is no way back but a backup.\n\n" +
			"With --serve-role and --purge-role it also sets up a role for DATABASE_URL that cannot change an event, and one for\n" +
			"AUDITAPI_PURGE_DATABASE_URL. It makes them if need be, without passwords, and later runs keep their privileges up to date.\n\n" +
			"To change the secret, run it with the new one in AUDITAPI_SECRET and the old one in AUDITAPI_OLD_SECRET. " +
			"Both then work, until you run it with --retire-old-secrets.",
		Args: cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print the result as JSON")
	citus := cmd.Flags().Bool("citus", false, "spread the tenants over the workers of Citus, whose coordinator DATABASE_URL names")
	dryRun := cmd.Flags().Bool("dry-run", false, "say whether events have to be converted, and how much disk that may take; change nothing")
	retire := cmd.Flags().Bool("retire-old-secrets", false, "leave AUDITAPI_SECRET the only secret that opens the database")
	var roles migrations.Roles
	once(cmd.Flags(), "serve-role", "the `ROLE` that servers connect as", setText(&roles.Serve))
	once(cmd.Flags(), "purge-role", "the `ROLE` that purges and erases", setText(&roles.Purge))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withDatabase(cmd, func(ctx context.Context, db *database) error {
			if *dryRun {
				return db.rehearse(ctx)
			}
			result, err := db.upgrade(ctx, *citus)
			if err != nil {
				return err
			}
			if roles, err = migrations.Grant(ctx, db.store.Pool(), roles); err != nil {
				return err
			}
			changed, others, err := db.adoptSecret(ctx, *retire)
			if err != nil {
				return err
			}
			ring, _, err := db.openKeyring(ctx)
			if err == nil {
				err = revoke.FindMakers(ctx, db.store, auth.New(db.store, ring))
			}
			if err != nil {
				return err
			}
			if *asJSON {
				return printJSONLine(cmd.OutOrStdout(), map[string]any{
					"schema": migrations.Latest(), "applied": result.applied, "distributed": result.distributed, "tampered": result.tampered,
					"secret_changed": changed, "other_secrets": others, "roles": roles,
				})
			}
			cmd.Printf("The schema is at version %d; migrations applied: %d.\n", migrations.Latest(), result.applied)
			if result.distributed > 0 {
				cmd.Printf("Tables distributed: %d.\n", result.distributed)
			}
			if roles.Serve != "" {
				cmd.Printf("The role %s serves, and %s purges.\n", roles.Serve, roles.Purge)
			}
			if changed {
				cmd.Println("The secret has been changed.")
			}
			if others > 0 {
				cmd.Println("An old secret still opens the database. Once every server has the new one, run `auditapi migrate --retire-old-secrets`.")
			}
			return nil
		})
	}
	return cmd
}
