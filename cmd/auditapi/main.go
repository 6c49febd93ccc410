// Command auditapi stores audit events in PostgreSQL and reads them back provably whole.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // The first signal asks for a clean stop; a second one kills.
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// inCommandWords rewords the parts of an error that were written for programs.
var inCommandWords = strings.NewReplacer(context.Canceled.Error(), "interrupted",
	"say retained_only=true", "pass --retained-only", "ask for what is retained only", "pass --retained-only to read what is left")

// run carries out one command line and returns its exit status. Only results go to stdout.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use: "auditapi",
		Long: `An audit-event store on which a read is provably whole or fails loudly.

Commands that speak HTTP use AUDITAPI_URL and AUDITAPI_KEY. Those that open the database use DATABASE_URL
and AUDITAPI_SECRET. Without those, both kinds use the data folder (AUDITAPI_DATA_DIR).

Results go to standard output, and all else to standard error. A failure exits with 1. On a terminal,
control characters are shown by their codes, so that an event cannot move the cursor.`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(commands()...)
	completeFlags(root)
	root.SetArgs(append([]string{}, args...)) // Cobra takes nil to mean os.Args.
	root.SetIn(stdin)
	root.SetOut(guarded(stdout))
	root.SetErr(stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return errors.Join(err, fmt.Errorf("see %s --help", cmd.CommandPath()))
	})
	if cmd, err := root.ExecuteContextC(ctx); err != nil {
		fmt.Fprintln(stderr, "auditapi:", visibleLines(inCommandWords.Replace(err.Error())))
		pointAtFault(cmd, err)
		return 1
	}
	return 0
}

func commands() []*cobra.Command {
	return []*cobra.Command{
		settingUp(serveCommand()),
		settingUp(migrateCommand()),
		statusCommand(),
		healthCommand(),
		verifyCommand(),
		checkpointCommand(),
		keysCommand(),
		linkCommand(),
		tenantsCommand(),
		retentionCommand(),
		archiveCommand(),
		eraseCommand(),
		importCommand(),
		consumeCommand(),
		agentCommand(),
		eventsCommand(),
		entitiesCommand(),
		flowsCommand(),
		statsCommand(),
		exportCommand(),
		countCommand(),
		alertsCommand(),
		schedulesCommand(),
		webhooksCommand(),
		destinationsCommand(),
		tailCommand(),
	}
}

// parentCommand returns one that only holds others. It can be run, so that a misspelt one of those is an error.
func parentCommand(name, short string, below ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(below...)
	return cmd
}
