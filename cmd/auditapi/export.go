package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/export"
	"github.com/auditapi/auditapi/internal/manifest"
)

// An exporter writes an extract, tells progress how many rows are done, and returns the manifest.
type exporter func(ctx context.Context, e client.Extract, w io.Writer, progress func(done, total int64)) (client.Manifest, error)

//completeness:required
func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write every event in a scope as CSV, NDJSON or Parquet",
		Long: `Write every event in a scope, or fail. A file appears only when it is whole, and its signed
manifest goes beside it as FILE` + manifest.Suffix + `, for auditapi verify FILE.

An export has the standard fields. For the restricted ones too, pass --fields standard,restricted:
that needs a key that may read them, and is recorded in the system log.`,
		Example: "  auditapi export --from 2026-01-01 --to 2026-04-01 -o q1.csv",
		Args:    cobra.NoArgs,
	}
	path := cmd.Flags().StringP("output", "o", "-", "the `FILE` to write, named .csv, .ndjson or .parquet; - is standard output")
	var format export.Format
	once(cmd.Flags(), "format", "the `FORMAT`, whatever the file's name: csv, parquet or ndjson (the default for standard output)", setText(&format))
	fields, scope := fieldsFlag(cmd), scopeFlags(cmd)
	asOfFlag(cmd, scope)
	var sort client.Sort
	once(cmd.Flags(), "sort", "the `ORDER`: "+eventOrders+string(client.Newest), setText(&sort))
	source := exportSourceFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		projection, err := event.ParseProjection(*fields)
		if err != nil {
			return fmt.Errorf("--fields: %w", err)
		}
		if format, err = formatFor(*path, format); err != nil {
			return err
		}
		from, err := source()
		if err != nil {
			return err
		}
		extract := client.Extract{Scope: *scope, Format: client.Format(format), Options: []client.ReadOption{client.WithFields(*fields...), client.WithSort(sort)}}
		m, err := exportTo(cmd, *path, from, extract, projection.Fields&event.Restricted != 0 || scope.SessionID != nil)
		if err != nil {
			return err
		}
		cmd.PrintErrf("Exported %s, as of seq %d (fingerprint %s).\n", plural(m.Count, "event"), m.AsOf, m.Fingerprint)
		noteGaps(cmd, m.Purged, m.Unjudged)
		if !cmd.Flags().Changed("fields") {
			cmd.PrintErrf("These are the standard fields; --fields standard,restricted adds %s.\n", strings.Join(event.Restricted.Paths(), ", "))
		}
		return nil
	}
	return cmd
}

// formatFor returns the format that --format gives, or else the one that the output's name asks for.
func formatFor(path string, given export.Format) (export.Format, error) {
	switch {
	case path == "":
		return "", errors.New("--output is empty; give a file's name, or - for standard output")
	case given != "" && given.MediaType() == "":
		return "", errors.New("--format must be csv, ndjson or parquet")
	case given != "" || path == "-":
		return cmp.Or(given, export.NDJSON), nil
	}
	format, err := export.FormatOf(path)
	if err != nil {
		err = fmt.Errorf("--output %w; name it so, or give --format", err)
	}
	return format, err
}

func notWhole(err error) error { return fmt.Errorf("the output is not whole, so discard it: %w", err) }

func exportTo(cmd *cobra.Command, path string, from exporter, e client.Extract, private bool) (m client.Manifest, err error) {
	write := func(w io.Writer) (err error) {
		bar := newProgress(cmd.ErrOrStderr(), w, "Exporting", "events")
		defer bar.clear()
		m, err = from(cmd.Context(), e, w, bar.set)
		return err
	}
	if path == "-" {
		if err = write(cmd.OutOrStdout()); err != nil {
			err = notWhole(err)
		}
		return m, err
	}
	// The manifest is in place first, so that whoever sees the file can check it.
	err = export.File(path, private, func(w io.Writer) error {
		if err := write(w); err != nil {
			return err
		}
		return export.File(path+manifest.Suffix, private, func(w io.Writer) error {
			_, err := w.Write(m.Signed)
			return err
		})
	})
	if err != nil {
		err = fmt.Errorf("%s was not written: %w", path, err)
	}
	return m, err
}
