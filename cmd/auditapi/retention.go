package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/retention"
	"github.com/auditapi/auditapi/internal/server"
)

func retentionCommand() *cobra.Command {
	return parentCommand("retention", "Say how long events are kept, hold some, and purge the rest",
		setPolicyCommand(), unsetPolicyCommand(), showRetentionCommand(), purgeCommand(), holdCommand(), releaseCommand())
}

func retentionFlags(cmd *cobra.Command, config *retention.Config) {
	cmd.Flags().BoolVar(&config.OnlyWhenAsked, "no-purge", false, "leave retention to another server, or to \"auditapi retention run\"")
}

// forTenants gives cmd a --tenant flag, and makes it call do with that tenant's operator or, without it, all.
func forTenants(cmd *cobra.Command, settings *serviceSettings, do func(context.Context, server.Services, []*auth.Principal) error) {
	var tenant string
	once(cmd.Flags(), "tenant", "the `TENANT`", setText(&tenant))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withKeys(cmd, func(ctx context.Context, db *database, keys *auth.Service) (err error) {
			operators := make([]*auth.Principal, 1)
			if tenant == "" {
				operators, err = keys.Operators(ctx)
			} else {
				operators[0], err = keys.Operator(ctx, tenant)
			}
			if err != nil {
				return err
			}
			return do(ctx, newServices(db, keys, settings), operators)
		})
	}
}

// forTenant is forTenants for a command that needs one.
func forTenant(cmd *cobra.Command, do func(context.Context, *retention.Service, *auth.Principal) error) {
	forTenants(cmd, &serviceSettings{}, func(ctx context.Context, s server.Services, operators []*auth.Principal) error {
		return do(ctx, s.Retention, operators[0])
	})
	_ = cmd.MarkFlagRequired("tenant")
}

func setPolicyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set --tenant T --keep TIME",
		Short: "Purge a tenant's events when they have been kept for some time",
		Long: "Purge a tenant's events when they have been kept for some time, counted from received_at.\n\n" +
			"The policy of an activity group replaces the tenant's for that group, whether it is longer or shorter.",
		Example: "  auditapi retention set --tenant acme --keep 90d\n  auditapi retention set --tenant acme --keep 7y --activity-group Billing",
		Args:    cobra.NoArgs,
	}
	var keep retention.Keep
	var group string
	once(cmd.Flags(), "keep", "a `TIME` in s, m (minutes), h, d, w or y, such as 90d; or forever", func(text string) (err error) {
		keep, err = retention.ParseKeep(text)
		return err
	})
	once(cmd.Flags(), "activity-group", "only for the events of this `GROUP`", setText(&group))
	_ = cmd.MarkFlagRequired("keep")
	forTenant(cmd, func(ctx context.Context, s *retention.Service, p *auth.Principal) error {
		policy, err := s.Set(ctx, p, group, keep)
		if err != nil {
			return err
		}
		cmd.Printf("Tenant %s keeps %s: %v.\n", p.Tenant, subjectOf(group), keep)
		if keep != retention.Forever {
			cmd.Printf("A server purges older ones from %s on. `auditapi retention run --dry-run` counts them.\n", policy.NextPurge.Format(time.RFC3339))
		}
		return nil
	})
	return cmd
}

func subjectOf(group string) string {
	if group == "" {
		return "the events that have no other policy"
	}
	return "the events of activity group " + strconv.Quote(group)
}

func unsetPolicyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "unset --tenant T", Short: "Remove a policy", Args: cobra.NoArgs}
	var group string
	once(cmd.Flags(), "activity-group", "remove the policy of this `GROUP`, which then comes under the tenant's", setText(&group))
	forTenant(cmd, func(ctx context.Context, s *retention.Service, p *auth.Principal) error {
		return s.Unset(ctx, p, group)
	})
	return cmd
}

// tenantRetention is all that `retention show` says of a tenant.
type tenantRetention struct {
	Tenant string `json:"tenant"`
	retention.State
	Holds retention.Holds `json:"holds"`
}

func showRetentionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show", Short: "Show the policies and the holds in force, of one tenant or all", Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print them as JSON")
	forTenants(cmd, &serviceSettings{}, func(ctx context.Context, s server.Services, operators []*auth.Principal) (err error) {
		tenants := make([]tenantRetention, len(operators))
		for i, p := range operators {
			t := &tenants[i]
			if t.State, err = s.Retention.Show(ctx, p); err == nil {
				t.Holds, err = s.Retention.InForce(ctx, p)
			}
			if t.Tenant = p.Tenant; err != nil {
				return err
			}
		}
		if *asJSON {
			return printJSONLine(cmd.OutOrStdout(), tenants)
		}
		return printRetention(cmd, tenants)
	})
	return cmd
}

func printRetention(cmd *cobra.Command, tenants []tenantRetention) error {
	table, held := newTable(cmd, "TENANT\tACTIVITY GROUP\tKEEP\tSET BY\tNEXT PURGE\tPURGED SO FAR"), false
	for _, t := range tenants {
		if len(t.Policies) == 0 || t.Policies[0].Group != "" {
			t.Policies = append([]retention.Policy{{Keep: retention.Forever}}, t.Policies...)
		}
		fmt.Fprintf(table, "%s\t(any other)\t%s\t%d\n", t.Tenant, policyCells(t.Policies[0]), t.PurgedEvents)
		for _, p := range t.Policies[1:] {
			fmt.Fprintf(table, "%s\t%q\t%s\t\n", t.Tenant, p.Group, policyCells(p))
		}
		held = held || len(t.Holds) > 0
	}
	if err := table.Flush(); err != nil || !held {
		return err
	}
	cmd.Println()
	table = newTable(cmd, "TENANT\tHOLD\tPLACED\tBY\tSCOPE\tREASON")
	for _, t := range tenants {
		for _, h := range t.Holds {
			fmt.Fprintf(table, "%s\t%v\t%s\t%s\t%s\t%q\n", t.Tenant, h.ID, timeOrDash(h.PlacedAt), h.CreatedBy, cmp.Or(h.Scope.Encode(), "(all)"), h.Reason)
		}
	}
	return table.Flush()
}

func policyCells(p retention.Policy) string {
	text, _ := p.Keep.MarshalText()
	return fmt.Sprintf("%s\t%s\t%s", text, cmp.Or(p.CreatedBy, "-"), timeOrDash(p.NextPurge))
}
