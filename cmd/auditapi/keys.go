package main

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/auth"
)

func keysCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "keys",
		Short: "Create, list and revoke API keys",
		Args:  cobra.NoArgs, // with RunE, this makes a misspelt subcommand an error
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(createKeyCommand(), listKeysCommand(), revokeKeyCommand())
	return cmd
}

func createKeyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "create --tenant T --can PERMISSIONS",
		Short:   "Make a key, and its tenant if that is new, and print it",
		Long:    "Make a key, and its tenant if that is new, and print it. Only its hash is stored, so it cannot be shown again.",
		Example: "  auditapi keys create --tenant acme --can read,write --pin metadata.partner_id=p-2",
		Args:    cobra.NoArgs,
	}
	tenant := cmd.Flags().String("tenant", "", "the tenant that the key belongs to")
	names := cmd.Flags().StringSlice("can", nil, "any of write, read, restricted, export and admin")
	pins := cmd.Flags().StringArray("pin", nil, "FILTER=VALUE that its reads and writes must stay inside; repeat a filter for \"any of\"")
	_, _ = cmd.MarkFlagRequired("tenant"), cmd.MarkFlagRequired("can")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var can []auth.Permission
		for _, name := range *names {
			can = append(can, auth.Permission(strings.TrimSpace(name)))
		}
		pin := url.Values{}
		for _, text := range *pins {
			filter, value, ok := strings.Cut(text, "=")
			if !ok {
				return fmt.Errorf("--pin %q must be FILTER=VALUE, such as actor_id=u-7", text)
			}
			pin.Add(filter, value)
		}
		return withKeys(cmd, func(ctx context.Context, _ *database, keys *auth.Service) error {
			token, err := keys.CreateKey(ctx, *tenant, can, pin)
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), token)
			}
			return err
		})
	}
	return cmd
}

func listKeysCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "Show the keys, revoked ones too", Args: cobra.NoArgs}
	tenant := cmd.Flags().String("tenant", "", "only this tenant's")
	asJSON := cmd.Flags().Bool("json", false, "print them as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withKeys(cmd, func(ctx context.Context, _ *database, service *auth.Service) error {
			keys, err := service.Keys(ctx, *tenant)
			if err != nil {
				return err
			}
			if *asJSON {
				return printJSONLine(cmd.OutOrStdout(), keys)
			}
			table := newTable(cmd, "ID\tTENANT\tCAN\tPIN\tCREATED\tREVOKED")
			for _, key := range keys {
				revoked := ""
				if key.RevokedAt != nil {
					revoked = key.RevokedAt.UTC().Format(time.RFC3339)
				}
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", key.ID, key.Tenant, strings.Trim(fmt.Sprint(key.Can), "[]"),
					key.Pin.Encode(), key.CreatedAt.UTC().Format(time.RFC3339), revoked)
			}
			return table.Flush()
		})
	}
	return cmd
}

func revokeKeyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke ID",
		Short: "End a key, on every server within five seconds",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withKeys(cmd, func(ctx context.Context, _ *database, keys *auth.Service) error {
				return keys.RevokeKey(ctx, args[0])
			})
		},
	}
}
