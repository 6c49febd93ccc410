package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/auth"
	"github.com/auditapi/auditapi/internal/retention"
	"github.com/auditapi/auditapi/internal/server"
)

// tenantResult is what `retention run` says of a tenant.
type tenantResult struct {
	Tenant string `json:"tenant"`
	retention.Result
}

func purgeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Purge what the policies no longer keep, of one tenant or all",
		Long: "Purge what the policies no longer keep, of one tenant or all. It is safe to interrupt, and to run beside a server.\n\n" +
			"It waits for a tenant's unfinished report runs, which only a server can finish.",
		Args: cobra.NoArgs,
	}
	dry := cmd.Flags().Bool("dry-run", false, "only count the events")
	wait := cmd.Flags().Duration("wait", 10*time.Minute, "how long to wait for report runs")
	asJSON := cmd.Flags().Bool("json", false, "print the results as JSON")
	var settings serviceSettings
	archiveFlags(cmd, &settings.archive)
	forTenants(cmd, &settings, func(ctx context.Context, s server.Services, operators []*auth.Principal) (err error) {
		tuneCollector(defaultMemoryMiB << 20)
		results := make([]tenantResult, len(operators))
		for i, p := range operators {
			results[i].Tenant = p.Tenant
		}
		if *dry {
			for i := 0; err == nil && i < len(operators); i++ {
				results[i].Result, err = s.Retention.DryRun(ctx, operators[i])
			}
		} else if err = s.Archive.Adopt(ctx, operators); err == nil {
			err = errors.Join(purgeAll(ctx, cmd, s.Retention, operators, results, *wait), s.Retention.Reclaim(ctx))
		}
		if *asJSON {
			return errors.Join(err, printJSONLine(cmd.OutOrStdout(), results))
		}
		for _, r := range results {
			if verb := map[bool]string{false: "purged", true: "would purge"}[*dry]; r.Finished || r.Events > 0 {
				cmd.Printf("%s: %s %d events; holds keep %d more that have come due.\n", r.Tenant, verb, r.Events, r.Held)
			}
		}
		return err
	})
	return cmd
}

// purgeAll goes round the tenants until each has finished or failed, so that one's reports hold up no other.
func purgeAll(ctx context.Context, cmd *cobra.Command, s *retention.Service, operators []*auth.Principal, results []tenantResult, wait time.Duration) error {
	failures, giveUp := make([]error, len(operators)), time.Now().Add(wait)
	for pending := true; pending && ctx.Err() == nil; {
		pending = false
		for i, p := range operators {
			total := &results[i].Result
			if total.Finished || failures[i] != nil {
				continue
			}
			r, err := s.Run(ctx, p, time.Time{})
			if r.Waiting && !total.Waiting {
				cmd.PrintErrf("%s: waiting for its report runs.\n", p.Tenant)
			}
			if err == nil && !r.Finished && time.Now().After(giveUp) {
				err = errors.New("the purge is still waiting for report runs or the archive; run it again later")
			}
			if err != nil {
				failures[i] = fmt.Errorf("%s: %w", p.Tenant, err)
			}
			r.Events, r.Held = r.Events+total.Events, r.Held+total.Held
			*total, pending = r, pending || err == nil && !r.Finished
		}
		if pending {
			time.Sleep(time.Second / 2)
		}
	}
	return cmp.Or(errors.Join(failures...), ctx.Err())
}
