package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/auth"
)

func tenantsCommand() *cobra.Command {
	return parentCommand("tenants", "Create, list and delete tenants", settingUp(createTenantCommand()), listTenantsCommand(), deleteTenantCommand())
}

func createTenantCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "create TENANT --can PERMISSIONS", Short: "Make a new tenant, and print its first key", Args: cobra.ExactArgs(1)}
	names := cmd.Flags().StringSlice("can", nil, "what that key may do: any of write, read, restricted, export and admin")
	_ = cmd.MarkFlagRequired("can")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		can, err := auth.ParsePermissions(*names)
		if err != nil {
			return err
		}
		return printNewKey(cmd, func(ctx context.Context, keys *auth.Service) (string, error) {
			tenant, err := keys.MakeTenant(ctx, nil, args[0], can)
			return tenant.Key, err
		})
	}
	return cmd
}

func listTenantsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "Show the tenants, oldest first", Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print them as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withKeys(cmd, func(ctx context.Context, _ *database, keys *auth.Service) error {
			tenants, err := keys.Tenants(ctx)
			if err != nil {
				return err
			} else if *asJSON {
				return printJSONLine(cmd.OutOrStdout(), tenants)
			}
			table := newTable(cmd, "TENANT\tCREATED")
			for _, tenant := range tenants {
				fmt.Fprintf(table, "%s\t%s\n", tenant.Name, tenant.CreatedAt.Format(time.RFC3339))
			}
			return table.Flush()
		})
	}
	return cmd
}

func deleteTenantCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete TENANT",
		Short: "Delete a tenant and all that it has, as after a mistaken import",
		Long: "Delete a tenant with its events, system log, keys, reports and webhooks. It asks first, and refuses while a legal\n" +
			"hold is in force. Files in an archive stay, but their restricted values can no longer be read.",
		Args: cobra.ExactArgs(1),
	}
	yes := cmd.Flags().Bool("yes", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withKeys(cmd, func(ctx context.Context, db *database, keys *auth.Service) error {
			p, err := keys.Operator(ctx, args[0])
			if err != nil {
				return err
			}
			s := newServices(db, keys, &serviceSettings{}).Retention
			holds, err := s.InForce(ctx, p)
			if err = errors.Join(err, holds.Refusal()); err != nil {
				return err
			}
			events, err := s.Retained(ctx, p)
			if err == nil && !*yes {
				cmd.PrintErrf("This deletes tenant %s for good, with its %d events, its system log and its keys.\nType its name to go on: ", p.Tenant, events)
				err = confirm(ctx, cmd.InOrStdin(), p.Tenant)
			}
			if err == nil {
				err = s.DeleteTenant(ctx, p)
			}
			if err == nil {
				cmd.Printf("Tenant %s has been deleted.\n", p.Tenant)
			}
			return err
		})
	}
	return cmd
}

// confirm fails unless the next line is the expected one.
func confirm(ctx context.Context, in io.Reader, expected string) error {
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n') // a failure leaves it short
		typed <- strings.TrimSpace(line)
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case line := <-typed:
		if line != expected {
			return errors.New("nothing has been deleted; type the tenant's name, or pass --yes")
		}
		return nil
	}
}
