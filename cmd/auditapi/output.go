package main

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"
)

func printJSONLine(w io.Writer, value any) error {
	line, err := json.Marshal(value, json.Deterministic(true))
	if err == nil {
		_, err = fmt.Fprintf(w, "%s\n", line)
	}
	return err
}

// newTable returns a writer that aligns tab-separated lines under a header.
func newTable(cmd *cobra.Command, header string) *tabwriter.Writer {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, header)
	return table
}

// printSection prints a table of n lines after a blank one, unless n is zero.
func printSection(cmd *cobra.Command, header string, n int, line func(int) string) error {
	if n == 0 {
		return nil
	}
	table := newTable(cmd, "\n"+header)
	for i := range n {
		fmt.Fprintln(table, line(i))
	}
	return table.Flush()
}

func timeOrDash(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.UTC().Format(time.RFC3339)
}

// plural returns such as "1 event" and "20 events".
func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
