package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/auditapi/auditapi/internal/source"
	"github.com/auditapi/auditapi/internal/source/files"
)

// An importRun is the flags of one import.
type importRun struct {
	options        files.Options
	rejects        string
	dryRun, asJSON bool

	link string // to the web page, once events are stored
}

func importCommand() *cobra.Command {
	var r importRun
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Store the records of files as events",
		Long: `Store the records of files, folders or standard input (-) as events. The format, gzip and UTF-16
are recognised. Importing the same records again stores nothing, so an import that was stopped
can simply be run again.`,
		Example: `  auditapi import AWSLogs/
  auditapi import --timezone Europe/Berlin --map actor.id=Clerk cases.csv`,
		RunE: r.run,
	}
	flags, o := cmd.Flags(), &r.options
	flags.SortFlags = false
	mappingFlags(flags, &o.Options, files.Formats())
	once(flags, "default-time", "the `TIME`, or now, of records that may have none, such as CloudEvents", func(text string) (err error) {
		o.DefaultTime, err = source.ParseDefaultTime(text)
		return err
	})
	flags.StringSliceVar(&o.Columns, "columns", nil, "the comma-separated `NAMES` of the columns of tables that have no header")
	once(flags, "quotes", "what a quote at the start of a cell is, where that is in doubt: `csv` or literal", setText(&o.Quotes))
	once(flags, "encoding", "the `ENCODING` of files that are not Unicode, such as windows-1252", setText(&o.Encoding))
	once(flags, "rejects", "set bad records aside in `FILE` and go on, where the first would stop the import", setText(&r.rejects))
	flags.BoolVar(&r.dryRun, "dry-run", false, "print the events and name every bad record, but store nothing")
	flags.IntVar(&o.Parallel, "parallel", 3, "how many requests to keep open; with 1, seq follows the order of the input exactly")
	flags.BoolVar(&r.asJSON, "json", false, "print the summary as JSON")
	return cmd
}

// mappingFlags defines the flags that say how records become events.
func mappingFlags(flags *pflag.FlagSet, o *source.Options, formats []string) {
	once(flags, "format", "the `FORMAT`, if it is not to be recognised: "+strings.Join(formats, ", "), setText(&o.Format))
	flags.StringArrayVar(&o.Map, "map", nil, "take a field, metadata.KEY or context.KEY from a column or a dotted path, as `FIELD=PATH`; repeatable")
	once(flags, "mapping", "a YAML `FILE` that declares formats of your own", func(path string) (err error) {
		o.Mapping, err = os.ReadFile(path)
		return err
	})
	once(flags, "timezone", "the `ZONE` of times that name none: an IANA name or an offset", func(name string) (err error) {
		o.Zone, err = source.ParseZone(name)
		return err
	})
	once(flags, "date-order", "the `ORDER` of dates such as 01/02/2026: dmy or mdy", setText(&o.DateOrder))
}

func (r *importRun) run(cmd *cobra.Command, paths []string) (err error) {
	if len(paths) == 0 {
		if isTerminal(cmd.InOrStdin()) {
			return errors.New("name a file or a folder to import, or - for standard input")
		}
		paths = []string{"-"}
	}
	if r.options.Parallel < 1 || r.options.Parallel > 64 {
		return errors.New("--parallel must be from 1 to 64")
	}
	inputs, hidden, err := files.Find(paths, cmd.InOrStdin())
	if err != nil {
		return err
	}
	for _, path := range hidden {
		cmd.PrintErrf("%s is hidden, so it is left out.\n", path)
	}
	if len(inputs) == 0 {
		return fmt.Errorf("there is no file in %s", strings.Join(paths, ", "))
	}
	if r.rejects != "" {
		rejects, createErr := createRejects(r.rejects, inputs)
		if createErr != nil {
			return createErr
		}
		defer func() { err = errors.Join(err, rejects.Close()) }()
		r.options.Rejects = rejects
	}
	summary, err := r.load(cmd, inputs)
	if summary.Files == 0 {
		return err
	}
	return errors.Join(r.print(cmd, summary), err, r.verdict(summary))
}

func (r *importRun) load(cmd *cobra.Command, inputs []files.Input) (files.Summary, error) {
	var events io.Writer
	if r.dryRun {
		events = cmd.OutOrStdout()
	}
	bar := newProgress(cmd.ErrOrStderr(), events, "Importing", inBytes)
	defer bar.clear()
	done, total := int64(0), files.Size(inputs)
	o := r.options
	o.Report = func(err error) { bar.println(err) }
	o.Progress = func(n int) {
		done += int64(n)
		bar.set(done, total)
	}
	if r.dryRun {
		if o.Rejects == nil {
			o.Rejects = io.Discard
		}
		return files.Preview(cmd.Context(), events, inputs, o)
	}
	c, err := connect()
	if err != nil {
		return files.Summary{}, err
	}
	var loaded timeRange
	o.Sending = loaded.see
	summary, err := files.Import(cmd.Context(), c, inputs, o)
	if err == nil && loaded.any && summary.Stored+summary.Duplicates > 0 && !r.asJSON {
		r.link = loaded.link(cmd.Context(), c, isTerminal(cmd.ErrOrStderr()))
	}
	return summary, err
}

// createRejects makes a file that is closed to other users, as records hold restricted values.
func createRejects(path string, inputs []files.Input) (*os.File, error) {
	if old, err := os.Stat(path); err == nil && old.Mode().IsRegular() {
		if slices.ContainsFunc(inputs, func(in files.Input) bool { return os.SameFile(in.Info, old) }) {
			return nil, fmt.Errorf("--rejects %s is also an input; choose another file", path)
		}
		if err := os.Chmod(path, 0o600); err != nil {
			return nil, err
		}
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
}

func (r *importRun) print(cmd *cobra.Command, s files.Summary) error {
	w := cmd.OutOrStdout()
	fates := []string{fmt.Sprint(s.Stored, " stored"), plural(s.Duplicates, "duplicate")}
	if r.dryRun {
		w, fates = cmd.ErrOrStderr(), []string{fmt.Sprint(s.Stored, " valid (dry run, none sent)")}
	}
	if r.asJSON {
		return printJSONLine(w, s)
	}
	fates = append(fates, fmt.Sprint(s.Rejected, " rejected"))
	for _, what := range slices.Sorted(maps.Keys(s.Skipped)) {
		fates = append(fates, plural(s.Skipped[what], what)+" skipped")
	}
	if s.Unconfirmed > 0 {
		fates = append(fates, fmt.Sprint(s.Unconfirmed, " unconfirmed"))
	}
	_, err := fmt.Fprintf(w, "%s in %s: %s\n", plural(s.Records, "record"), plural(int64(s.Files), "file"), strings.Join(fates, ", "))
	if s.Respelled > 0 {
		cmd.PrintErrf("Of the duplicates, %d had been stored with another spelling or mapping, and stay as they were.\n", s.Respelled)
	}
	if s.NotCompared > 0 {
		cmd.PrintErrf("Of the duplicates, %d may differ from the stored events in restricted values; a key that can read those is told.\n", s.NotCompared)
	}
	if len(s.Extras) > 0 {
		var extras []string
		for _, name := range slices.Sorted(maps.Keys(s.Extras)) {
			extras = append(extras, fmt.Sprintf("%.60q (%d)", name, s.Extras[name]))
		}
		cmd.PrintErrf("The envelopes around the records also had %s, of which only what you map is stored.\n", strings.Join(extras, ", "))
	}
	for _, rule := range s.UnusedRules {
		cmd.PrintErrf("--map %s found a value in no record.\n", rule)
	}
	if r.link != "" {
		cmd.PrintErrf("See them at %s\n", r.link)
	}
	return err
}

// verdict returns an error unless all of the input was good.
func (r *importRun) verdict(s files.Summary) error {
	var faults []string
	if s.Rejected > 0 {
		faults = append(faults, plural(s.Rejected, "bad record"))
	}
	if s.BadFiles > 0 {
		faults = append(faults, plural(int64(s.BadFiles), "file")+" that could not be read whole")
	}
	found := strings.Join(faults, " and ")
	switch {
	case faults == nil && (s.Stopped || s.Unconfirmed > 0) && !r.dryRun:
		return errors.New("the import is not complete; once the cause is put right, run it again, which stores nothing twice")
	case faults == nil:
		return nil
	case r.rejects != "" && s.Rejected > 0:
		return fmt.Errorf("found %s; the records are in %s", found, r.rejects)
	case s.Stopped && r.options.Rejects == nil:
		return fmt.Errorf("stopped at %s, with the rest unread; mend the input and run again, or pass --rejects FILE to go on", found)
	}
	return fmt.Errorf("found %s", found)
}
