package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/internal/datadir"
	"github.com/auditapi/auditapi/internal/folder"
	"github.com/auditapi/auditapi/internal/source/agent"
)

// spoolCommand returns a command that looks into the spool, whether or not its agent is running.
func (r *agentRun) spoolCommand(name, short string, use func(cmd *cobra.Command, spool *agent.Folder, asJSON bool) error) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		dir, err := r.folder()
		if err != nil {
			return err
		}
		spool, err := agent.Look(cmd.Context(), dir)
		if err != nil {
			return err
		}
		return errors.Join(use(cmd, spool, *asJSON), spool.Close())
	}
	return cmd
}

func unlockSpool(ctx context.Context, spool *agent.Folder) error {
	secret, err := datadir.EnvSecret()
	if err != nil {
		return err
	}
	return spool.Unlock(ctx, secret)
}

func agentStatusCommand(r *agentRun) *cobra.Command {
	return r.spoolCommand("status", "Show the backlog and the last contact, and fail if the agent needs attention",
		func(cmd *cobra.Command, spool *agent.Folder, asJSON bool) error {
			s, err := spool.Status(cmd.Context())
			if err != nil {
				return err
			}
			if asJSON {
				err = printJSONLine(cmd.OutOrStdout(), s)
			} else {
				err = printAgentStatus(cmd, s)
			}
			if len(s.Problems) > 0 {
				err = errors.Join(err, errors.New(strings.Join(s.Problems, "\n")))
			}
			return err
		})
}

func printAgentStatus(cmd *cobra.Command, s agent.Status) error {
	backlog, contact := plural(s.Backlog, "event"), "none yet"
	if s.OldestWaitingAt != nil {
		backlog += ", the oldest since " + s.OldestWaitingAt.Format(time.RFC3339)
	}
	if s.LastContactAt != nil {
		contact = s.LastContactAt.Format(time.RFC3339) + " with " + s.Server
	}
	table := newTable(cmd, "Site\t"+s.Name)
	fmt.Fprintf(table, "Backlog\t%s\nLast contact\t%s\n", backlog, contact)
	fmt.Fprintf(table, "Events\t%d received, %d kept after delivery, %d refused, %d lost\n", s.Received, s.Kept, s.Refused, s.Lost)
	fmt.Fprintf(table, "Spool\t%.1f of %d MiB\n", float64(s.Bytes)/(1<<20), s.MaxBytes>>20)
	return table.Flush()
}

func agentVerifyCommand(r *agentRun) *cobra.Command {
	return r.spoolCommand("verify", "Check that no event in the spool is missing or changed",
		func(cmd *cobra.Command, spool *agent.Folder, asJSON bool) error {
			if err := unlockSpool(cmd.Context(), spool); err != nil {
				return err
			}
			v, err := spool.Verify(cmd.Context())
			if err != nil {
				return err
			}
			if asJSON {
				err = printJSONLine(cmd.OutOrStdout(), v)
			} else {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s checked, %s.\n", plural(v.Events, "event"), plural(v.Faults, "fault"))
			}
			if v.Faults > 0 {
				err = errors.Join(err, errors.New(strings.Join(v.First, "\n")))
			}
			return err
		})
}

func agentRefusedCommand(r *agentRun) *cobra.Command {
	var path string
	cmd := r.spoolCommand("refused", "List the events that cannot be stored, or move them to a file",
		func(cmd *cobra.Command, spool *agent.Folder, asJSON bool) error {
			show := func(e agent.Refused) error {
				if asJSON {
					return printJSONLine(cmd.OutOrStdout(), e)
				}
				_, err := fmt.Fprintf(cmd.OutOrStdout(), "%v  %s\n", e.ID, e.Detail)
				return err
			}
			if path == "" {
				return spool.EachRefused(cmd.Context(), show)
			}
			return moveRefused(cmd.Context(), spool, path, show)
		})
	once(cmd.Flags(), "move", "write the events to a new `FILE` that import reads, in clear, and let the spool forget them", setText(&path))
	return cmd
}

// moveRefused releases the refused events only once the file that has them is on disk.
func moveRefused(ctx context.Context, spool *agent.Folder, path string, show func(agent.Refused) error) error {
	if err := unlockSpool(ctx, spool); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	var moved []int64
	lines := bufio.NewWriter(file)
	err = spool.EachRefused(ctx, func(e agent.Refused) error {
		if moved = append(moved, e.Number); e.Text != nil {
			fmt.Fprintf(lines, "%s\n", e.Text)
		}
		return show(e)
	})
	if err := errors.Join(err, lines.Flush(), file.Sync(), file.Close(), folder.Sync(filepath.Dir(path))); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return spool.Release(ctx, moved)
}
