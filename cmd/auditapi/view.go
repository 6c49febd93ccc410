package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/export"
)

// The formats for people. Those for programs are the formats of an export.
const (
	asTable client.Format = "table"
	asWide  client.Format = "wide"
)

// A view is how a command shows its answer: as a table on a terminal and as NDJSON elsewhere, unless --format says otherwise.
type view struct {
	cmd   *cobra.Command
	scope *client.Scope // nil if the command has none
	given client.Format
}

func viewFlags(cmd *cobra.Command, scope *client.Scope) *view {
	v := &view{cmd: cmd, scope: scope}
	once(cmd.Flags(), "format", "the `FORMAT`: table (the default on a terminal), wide (a table that cuts no value), ndjson (the default elsewhere) or csv",
		func(name string) error {
			if v.given = client.Format(name); !slices.Contains([]client.Format{asTable, asWide, client.NDJSON, client.CSV}, v.given) {
				return errors.New("it must be table, wide, ndjson or csv")
			}
			return nil
		})
	return v
}

func (v *view) format() client.Format {
	switch {
	case v.given != "":
		return v.given
	case isTerminal(v.cmd.OutOrStdout()):
		return asTable
	}
	return client.NDJSON
}

func (v *view) isTable() bool { return v.format() == asTable || v.format() == asWide }

// zone returns that of --timezone. The server refuses an unknown one before anything is shown.
func (v *view) zone() *time.Location {
	if zone, err := time.LoadLocation(v.scope.Timezone); err == nil {
		return zone
	}
	return time.UTC
}

// notef says something beside the answer.
func (v *view) notef(format string, args ...any) {
	v.cmd.PrintErrln(visible(fmt.Sprintf(format, args...)))
}

// noteGaps says what a purge or an erasure has taken from an answer.
func noteGaps(cmd *cobra.Command, purged bool, unjudged int64) {
	if purged {
		cmd.PrintErrln("A purge has removed other events from this scope.")
	}
	if unjudged > 0 {
		cmd.PrintErrf("The answer is in doubt for %s, whose restricted values have been erased.\n", plural(unjudged, "event"))
	}
}

// noteTotal says what the rows of a summary add up to.
func (v *view) noteTotal(total int64, noun string, of client.Snapshot) {
	if v.isTable() {
		v.notef("%s in all, as of seq %d.", plural(total, noun), of.AsOf)
	}
	noteGaps(v.cmd, of.Purged, of.Unjudged)
}

// table prints what fill adds to a table of some columns.
func (v *view) table(columns []column, fill func(add func(row any) error) error) error {
	t := &table{out: v.cmd.OutOrStdout(), columns: columns}
	if v.format() == asTable {
		t.width = widthOf(t.out)
	}
	err := fill(func(row any) error {
		object, err := json.Marshal(row)
		if err != nil {
			return err
		}
		return t.add(object)
	})
	if err == nil {
		err = t.flush()
	}
	if err == nil && t.cut {
		v.notef("The table is cut to fit the terminal; --format wide shows all of it.")
	}
	return err
}

// printRows shows an answer that came whole. NDJSON has all of each row, and CSV the members that the columns name.
func printRows[T any](v *view, rows []T, columns ...column) error {
	each := func(add func(any) error) (err error) {
		for i := 0; err == nil && i < len(rows); i++ {
			err = add(rows[i])
		}
		return err
	}
	if v.isTable() {
		return v.table(columns, each)
	}
	members := make([]export.Column, len(columns))
	for i, c := range columns {
		members[i] = export.Column{Name: c.path, Type: c.inCSV, Rounded: true}
	}
	enc := export.ForItems(export.Format(v.format()), members)
	err := each(func(row any) error {
		object, err := json.Marshal(row, json.Deterministic(true))
		enc.Item(string(object))
		return err
	})
	if err != nil {
		return err
	}
	piece, err := enc.Cut(0)
	if err == nil {
		_, err = v.cmd.OutOrStdout().Write(append(enc.Head(), piece.Data...))
	}
	return err
}
