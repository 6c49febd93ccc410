package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/export"
)

//completeness:required
func tailCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tail",
		Short: "Print events as they are stored",
		Long: `Print events as NDJSON as they are stored, until interrupted. It follows the order of the log,
so it misses no event, however late its timestamp. It starts from now, unless --from or
--after-seq asks for earlier events first.`,
		Example: "  auditapi tail --outcome failure --from -1h",
		Args:    cobra.NoArgs,
	}
	scope, fields := scopeFlags(cmd), fieldsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		c, err := connect(client.WithRetryBudget(time.Minute)) // Long enough for the server to restart.
		if err != nil {
			return err
		}
		if err := fixTimes(scope, time.Now()); err != nil {
			return err
		}
		if !cmd.Flags().Changed("after-seq") && scope.FromText == "" && scope.Fingerprint == "" {
			past := *scope
			past.RetainedOnly = true // only its head matters
			head, err := c.Events(past).Snapshot(ctx)
			if err != nil {
				return err
			}
			scope.AfterSeq, scope.Fingerprint = head.AsOf, head.Fingerprint
			cmd.PrintErrf("Following the log after seq %d.\n", head.AsOf)
		}
		lines, last := export.NewLines(cmd.OutOrStdout()), scope.AfterSeq
		err = c.FollowRaw(ctx, *scope, client.Position{}, func(events []client.RawEvent, _ client.Position) error {
			if err := lines.Write(events); err != nil || len(events) == 0 {
				return err
			}
			last = events[len(events)-1].Seq
			return nil
		}, client.WithFields(*fields...))
		resume := fmt.Sprintf("To go on from here, pass --after-seq %d.", last)
		if errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx)) {
			cmd.PrintErrln(resume)
			return nil
		}
		if errors.Is(err, client.ErrUnavailable) {
			return fmt.Errorf("%w\n%s", err, resume)
		}
		return err
	}
	return cmd
}
