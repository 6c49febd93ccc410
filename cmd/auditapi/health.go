package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/api"
	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/health"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/site"
)

func healthCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "health",
		Short:   "Show the history of backlogs, and of ingest and delivery rates",
		Long:    "Show the history of backlogs, and of ingest and delivery rates: of the whole server, a tenant, or a remote site.",
		Example: "  auditapi health\n  auditapi health --from -30d --tenant acme --site plant-7",
		Args:    cobra.NoArgs,
	}
	var tenant, siteName string
	query := url.Values{"from": {"-1h"}}
	parameter := func(name, usage string) {
		once(cmd.Flags(), name, usage, func(value string) error {
			query.Set(name, value)
			return nil
		})
	}
	parameter("from", "the start: a `TIME`, a date, or a time before now (default -1h)")
	parameter("to", "the end: a `TIME` like that of --from (default now)")
	parameter("interval", "a line for each `minute` or hour (default minute for up to a day)")
	once(cmd.Flags(), "tenant", "only this `TENANT`", setText(&tenant))
	once(cmd.Flags(), "site", "only the tenant's remote site with this `NAME` or id", setText(&siteName))
	asJSON := cmd.Flags().Bool("json", false, "print the history as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		now := time.Now()
		asked, err := scope.ParseHealth(query.Encode(), now)
		if err != nil {
			return err
		}
		return withKeys(cmd, func(ctx context.Context, db *database, keys *auth.Service) error {
			services := newServices(db, keys, &serviceSettings{})
			subject, err := healthSubject(ctx, services.Sites, tenant, siteName)
			if err != nil {
				return err
			}
			history, err := services.Health.History(ctx, subject, asked, now)
			if err != nil {
				return err
			} else if *asJSON {
				return printJSONLine(cmd.OutOrStdout(), history)
			}
			return printHealth(cmd, history.Points)
		})
	}
	return cmd
}

func healthSubject(ctx context.Context, s *site.Service, tenant, siteName string) (health.Subject, error) {
	if tenant == "" && siteName != "" {
		return health.Server, errors.New("--site needs --tenant")
	} else if tenant == "" {
		return health.Server, nil
	}
	p, err := s.Auth.Operator(ctx, tenant)
	if err != nil {
		return health.Server, err
	} else if siteName == "" {
		return health.Subject{Log: p.EventsLog()}, nil
	}
	sites, err := s.Of(ctx, p)
	if err != nil {
		return health.Server, err
	}
	sites = slices.DeleteFunc(sites, func(one api.Site) bool { return one.Name != siteName && one.ID != siteName })
	if len(sites) != 1 {
		return health.Server, fmt.Errorf("tenant %s has %s called %q; `auditapi status --json` gives each one's name and id",
			tenant, plural(int64(len(sites)), "site"), siteName)
	}
	return health.Subject{Log: p.EventsLog(), Site: sites[0].ID}, nil
}

func printHealth(cmd *cobra.Command, points []api.HealthPoint) error {
	if len(points) == 0 {
		cmd.PrintErrln("Nothing was measured in that time.")
		return nil
	}
	names := slices.Sorted(maps.Keys(points[0].Backlogs))
	table := newTable(cmd, "START\tINGESTED/S\tDELIVERED/S\tSTUCK\tPARKED\t"+strings.ToUpper(strings.Join(names, "\t")))
	for _, p := range points {
		fmt.Fprintf(table, "%s\t%.2f\t%.2f\t%d\t%d", timeOrDash(p.Start), p.IngestedPerSecond, p.DeliveredPerSecond, p.Stuck, p.Parked)
		for _, name := range names {
			b := p.Backlogs[name]
			if fmt.Fprintf(table, "\t%d", b.Waiting); b.OldestAgeSeconds != nil {
				fmt.Fprintf(table, " (%ds old)", *b.OldestAgeSeconds)
			}
		}
		fmt.Fprintln(table)
	}
	return table.Flush()
}
