package main

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/datadir"
	"github.com/auditapi/auditapi/internal/source/feed"
)

func consumeCommand() *cobra.Command {
	return parentCommand("consume", "Store the records of Kafka topics, or the changes of PostgreSQL tables, as they come",
		kafkaCommand(), changesCommand())
}

// consumes makes cmd run, until it is interrupted, the sessions of the source that open returns. The source's
// name keeps its file of rejects apart from that of any other.
func consumes(cmd *cobra.Command, open func() (session feed.Session, name string, err error)) {
	var o feed.Options
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&o.Batch.BatchEvents, "batch", 5000, "the most events in a request")
	flags.DurationVar(&o.Batch.Linger, "linger", 100*time.Millisecond, "how long an event may wait for its request to fill")
	flags.IntVar(&o.Batch.InFlight, "parallel", 2, "how many requests to keep open; with 1, seq follows the order of the source")
	once(flags, "rejects", "the `FILE` for events that the key may not store (default: in the data folder)", setText(&o.Rejects))
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if o.Batch.InFlight < 1 || o.Batch.InFlight > 64 || o.Batch.BatchEvents < 1 || o.Batch.Linger <= 0 {
			return errors.New("--parallel must be from 1 to 64, and --batch and --linger above 0")
		}
		session, name, err := open()
		if err != nil {
			return err
		}
		if o.Client, err = connect(client.WithRetryBudget(feed.RetryBudget)); err != nil {
			return err
		}
		if o.Rejects == "" {
			dir, err := datadir.Locate()
			if err != nil {
				return fmt.Errorf("%w; or give --rejects", err)
			}
			o.Rejects = filepath.Join(string(dir), "rejects", cmd.Name()+"-"+url.PathEscape(name)+".ndjson")
		}
		if o.Log, err = newLog(cmd); err != nil {
			return err
		}
		tuneCollector(256 << 20)
		t, err := feed.Run(cmd.Context(), o, session)
		if err == nil || t != (feed.Totals{}) {
			fmt.Fprintf(cmd.OutOrStdout(), "%d stored, %s, %d rejected, %d set aside, %d skipped\n",
				t.Stored, plural(t.Duplicates, "duplicate"), t.Rejected, t.SetAside, t.Skipped)
		}
		return err
	}
}

// fromEnvironment returns a variable's value, or the line in the file that NAME_FILE names.
func fromEnvironment(name string) (string, error) {
	value, file := os.Getenv(name), os.Getenv(name+"_FILE")
	if file == "" {
		return value, nil
	} else if value != "" {
		return "", fmt.Errorf("both %s and %[1]s_FILE are set: unset one", name)
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return "", fmt.Errorf("%s_FILE: %w", name, err)
	}
	return strings.TrimRight(string(text), "\r\n"), nil
}
