package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
)

// For the help of --sort.
const (
	eventOrders  = "-timestamp,-seq, timestamp,seq, -timestamp, timestamp or seq; without seq, ties break by id. The default is "
	signedOrders = "; with a - the greatest comes first, and without it the least"
)

func eventsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "events",
		Short: "List the events in a scope",
		Long: `List the events in a scope, newest first: a table of the first ones on a terminal, and all of them
as NDJSON in a pipe. --fields chooses the table's columns.`,
		Example: `  auditapi events --filter 'activity_type = "Delete*" AND actor.id != "ci"'
  auditapi events --entity-id V-1042 --sort timestamp,seq --fields activity_type,entity.after_value`,
		Args: cobra.NoArgs,
	}
	fields := fieldsFlag(cmd)
	l := listFlags(cmd, client.ResourceEvents, eventOrders+string(client.NewestBySeq))
	cmd.RunE = func(*cobra.Command, []string) error {
		columns, err := eventColumns(*fields, l.zone())
		if err != nil {
			return fmt.Errorf("--fields: %w", err)
		}
		l.add(client.WithFields(*fields...))
		if !cmd.Flags().Changed("sort") && !cmd.Flags().Changed("after-seq") {
			l.add(client.WithSort(client.NewestBySeq)) // ids are often random, and would shuffle a history
		}
		return printList(l, (*client.Client).RawEvents, columns...)
	}
	return cmd
}

// eventColumns returns the time and the fields that some names stand for. Of "standard" it has those that say
// who did what to what.
func eventColumns(names []string, zone *time.Location) ([]column, error) {
	columns := []column{timeColumn("TIME", "timestamp", zone)}
	add := func(more ...column) {
		for _, c := range more {
			if !slices.ContainsFunc(columns, func(other column) bool { return other.path == c.path }) {
				columns = append(columns, c)
			}
		}
	}
	for _, name := range names {
		p, err := event.ParseProjection([]string{name})
		switch {
		case err != nil:
			return nil, err
		case name == "standard":
			add(textColumn("ACTIVITY", "activity_type"), textColumn("OUTCOME", "outcome"), spare(textColumn("ERROR", "error_code")),
				textColumn("ACTOR", "actor.id"), spare(textColumn("TYPE", "entity.type")), textColumn("ENTITY", "entity.id"),
				spare(textColumn("FLOW", "parent_flow.correlation_id")), spare(numberColumn("SEQ", "seq")))
		case p.LabelKeys() != nil:
			add(asked(textColumn(name, "metadata."+gjson.Escape(strings.TrimPrefix(name, "metadata.")))))
		default:
			for f := range p.Fields.Fields() {
				if c := fieldColumn(f, zone); f.String() == name || f.Group() == name {
					add(asked(c))
				} else if !event.Keys.Has(f) {
					add(c)
				}
			}
		}
	}
	return append(columns, listColumn("ERASED", event.ErasedKey)), nil
}

func fieldColumn(f event.Field, zone *time.Location) column {
	switch header := strings.ToUpper(f.String()); f.Type() {
	case event.Time:
		return timeColumn(header, f.String(), zone)
	case event.Integer:
		return numberColumn(header, f.String())
	case event.JSON:
		c := textColumn(header, f.String())
		c.show = func(value gjson.Result) string { return value.Raw }
		return c
	default:
		return textColumn(header, f.String())
	}
}
