package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/revoke"
)

func keysCommand() *cobra.Command {
	return parentCommand("keys", "Create, list and revoke API keys", settingUp(createKeyCommand()), listKeysCommand(), revokeKeyCommand())
}

func createKeyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "create (--tenant T --can PERMISSIONS | --operator)",
		Short:   "Make a key, and its tenant if that is new, and print it",
		Long:    "Make a key, and its tenant if that is new, and print it. Only its hash is stored, so it cannot be shown again.",
		Example: "  auditapi keys create --tenant acme --can read,write --pin metadata.partner_id=p-2",
		Args:    cobra.NoArgs,
	}
	tenant := cmd.Flags().String("tenant", "", "the tenant that the key belongs to")
	names := cmd.Flags().StringSlice("can", nil, "any of write, read, restricted, export and admin")
	pins := cmd.Flags().StringArray("pin", nil, "FILTER=VALUE that its reads and writes must stay inside; repeat a filter for \"any of\"")
	var request auth.KeyRequest
	cmd.Flags().StringVar(&request.Name, "name", "", "what it is for")
	cmd.Flags().Func("expires", "`when` it stops working: a time from now such as 90d or 12h, or an RFC 3339 time", func(text string) (err error) {
		request.Expires, err = parseExpiry(text, time.Now())
		return err
	})
	operator := cmd.Flags().Bool("operator", false, "make a key of no tenant, which makes and lists tenants and reads no event")
	cmd.MarkFlagsOneRequired("tenant", "operator")
	cmd.MarkFlagsRequiredTogether("tenant", "can")
	cmd.MarkFlagsMutuallyExclusive("operator", "tenant")
	cmd.MarkFlagsMutuallyExclusive("operator", "pin")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *operator {
			return printNewKey(cmd, func(ctx context.Context, keys *auth.Service) (string, error) {
				return keys.MakeOperatorKey(ctx, request.Name, request.Expires)
			})
		}
		can, err := auth.ParsePermissions(*names)
		if err != nil {
			return err
		}
		request.Can, request.Pin = can, url.Values{}
		for _, text := range *pins {
			filter, value, ok := strings.Cut(text, "=")
			if !ok {
				return fmt.Errorf("--pin %q must be FILTER=VALUE, such as actor_id=u-7", text)
			}
			request.Pin.Add(filter, value)
		}
		return printNewKey(cmd, func(ctx context.Context, keys *auth.Service) (string, error) {
			return keys.Provision(ctx, *tenant, request)
		})
	}
	return cmd
}

func printNewKey(cmd *cobra.Command, makeKey func(context.Context, *auth.Service) (string, error)) error {
	return withKeys(cmd, func(ctx context.Context, _ *database, keys *auth.Service) error {
		token, err := makeKey(ctx, keys)
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), token)
		}
		return err
	})
}

func parseExpiry(text string, now time.Time) (time.Time, error) {
	at, err := time.Parse(time.RFC3339, text)
	if days, bad := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); bad == nil && strings.HasSuffix(text, "d") {
		at, err = now.UTC().AddDate(0, 0, int(days)), nil
	} else if life, bad := time.ParseDuration(text); bad == nil {
		at, err = now.Add(life), nil
	}
	if err != nil || !at.After(now) {
		return at, errors.New("it must be in the future, such as 90d, 12h or 2030-01-01T00:00:00Z")
	}
	return at, nil
}

func listKeysCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "Show the keys, revoked ones too", Args: cobra.NoArgs}
	tenant := cmd.Flags().String("tenant", "", "only this tenant's")
	asJSON := cmd.Flags().Bool("json", false, "print them as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withKeys(cmd, func(ctx context.Context, _ *database, service *auth.Service) error {
			keys, err := service.Keys(ctx, *tenant)
			if err == nil && *tenant == "" {
				var more []auth.Key
				more, err = service.OperatorKeys(ctx)
				keys = append(keys, more...)
			}
			if err != nil {
				return err
			}
			if *asJSON {
				return printJSONLine(cmd.OutOrStdout(), keys)
			}
			table := newTable(cmd, "ID\tTENANT\tCAN\tPIN\tCREATED\tBY\tEXPIRES\tREVOKED\tNAME")
			stamp := func(t *time.Time) string {
				if t == nil {
					return ""
				}
				return t.UTC().Format(time.RFC3339)
			}
			for _, key := range keys {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", key.ID, key.Tenant, strings.Trim(fmt.Sprint(key.Can), "[]"),
					key.Pin.Encode(), stamp(&key.CreatedAt), cmp.Or(key.CreatedBy, "operator"), stamp(key.ExpiresAt), stamp(key.RevokedAt), key.Name)
			}
			return table.Flush()
		})
	}
	return cmd
}

func revokeKeyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "revoke ID", Short: "End a key, on every server within five seconds", Args: cobra.ExactArgs(1)}
	heirs := cmd.Flags().Bool("heirs", false, "as after a leak, also end the keys that it made, and theirs, with their webhooks, alerts and reports")
	asJSON := cmd.Flags().Bool("json", false, "print the key, what has ended and what remains as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withKeys(cmd, func(ctx context.Context, db *database, keys *auth.Service) error {
			if key, found, err := keys.RevokeOperatorKey(ctx, args[0]); err != nil {
				return err
			} else if found {
				return reportOperatorKey(cmd, key, *asJSON)
			}
			operator, err := keys.OperatorOfKey(ctx, args[0])
			if err != nil {
				return err
			}
			r, err := newServices(db, keys, &serviceSettings{}).Revoker.Revoke(ctx, operator, args[0], *heirs)
			switch {
			case err != nil:
				return err
			case *asJSON:
				return printJSONLine(cmd.OutOrStdout(), r)
			case !*heirs && len(r.Remaining) > 0:
				defer cmd.PrintErrln("If the key has leaked, run this again with --heirs, which ends those keys, webhooks, alerts and reports.")
			}
			return errors.Join(printResources(cmd, "Also ended:", r.Ended), printResources(cmd, "Still in force:", r.Remaining))
		})
	}
	return cmd
}

func reportOperatorKey(cmd *cobra.Command, key auth.Key, asJSON bool) error {
	if asJSON {
		return printJSONLine(cmd.OutOrStdout(), key)
	}
	cmd.PrintErrln("The tenants that this operator key made stay, with their keys, even with --heirs. `auditapi tenants list` shows when each was made.")
	return nil
}

func printResources(cmd *cobra.Command, title string, resources []revoke.Resource) error {
	if len(resources) == 0 {
		return nil
	}
	cmd.Println(title)
	table := newTable(cmd, "  WHAT\tID\tMADE BY")
	for _, resource := range resources {
		if resource.ID == "" {
			resource.ID = "of the tenant"
		} else if resource.Type == "policy" {
			resource.ID = fmt.Sprintf("of the activity group %q", resource.ID)
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\n", resource.Type, resource.ID, resource.CreatedBy)
	}
	return table.Flush()
}
