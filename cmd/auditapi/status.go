package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/auth"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show sizes, logs, backlogs and background jobs, and fail if something is wrong",
		Args:  cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print the status as JSON")
	addReplicas := replicaFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var c *condition
		err := withKeys(cmd, func(ctx context.Context, db *database, keys *auth.Service) (err error) {
			if err := addReplicas(ctx, db); err != nil {
				return err
			}
			services := newServices(db, keys, &serviceSettings{})
			if c, err = examine(ctx, db.store, services); err == nil {
				c.Sites, err = allSites(ctx, services.Sites)
			}
			return err
		})
		switch {
		case err != nil && *asJSON:
			return errors.Join(err, printJSONLine(cmd.OutOrStdout(), map[string]any{"problems": []string{strings.ToValidUTF8(err.Error(), "?")}}))
		case err != nil:
			return err
		case *asJSON:
			err = printJSONLine(cmd.OutOrStdout(), c)
		default:
			err = c.print(cmd)
		}
		for _, problem := range c.Problems {
			err = errors.Join(err, errors.New(problem))
		}
		return err
	}
	return cmd
}

func (c *condition) print(cmd *cobra.Command) error {
	cmd.Printf("Schema version %d, %.1f MiB on disk, of which events take %.1f MiB.\n", c.Schema, float64(c.DatabaseBytes)/(1<<20), float64(c.EventsBytes)/(1<<20))
	if c.PurgedEvents > 0 {
		cmd.Printf("%d events have been purged, the last at %s.\n", c.PurgedEvents, timeOrDash(c.LastPurgeAt))
	}
	return errors.Join(
		printSection(cmd, "TENANT\tLOG\tHEAD\tMERGED", len(c.Logs), func(i int) string {
			return fmt.Sprintf("%s\t%s\t%d\t%d", c.Logs[i].Tenant, c.Logs[i].Log, c.Logs[i].Head, c.Logs[i].Merged)
		}),
		printSection(cmd, "BACKLOG\tWAITING\tOLDEST", len(c.Backlogs), func(i int) string {
			return fmt.Sprintf("%s\t%d\t%s", c.Backlogs[i].Name, c.Backlogs[i].Waiting, timeOrDash(c.Backlogs[i].Oldest))
		}),
		printSites(cmd, c.Sites),
		printSection(cmd, "REPLICA\tBYTES BEHIND", len(c.Replicas), func(i int) string {
			return fmt.Sprintf("%s\t%d", c.Replicas[i].Address, c.Replicas[i].LagBytes)
		}),
		printSection(cmd, "JOB\tFAILING\tLAST FAILURE", len(c.Jobs), func(i int) string {
			job := c.Jobs[i]
			if job.FailedAt == nil {
				return job.Name + "\tfalse\t-"
			}
			return fmt.Sprintf("%s\t%t\t%s %.200q", job.Name, job.Failing, timeOrDash(*job.FailedAt), job.Failure)
		}))
}
