package main

import (
	"errors"
	"strings"

	"github.com/rivo/uniseg"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/auditapi/auditapi/client"
)

// A filterValue holds the values of --filter, each of which must match.
type filterValue struct {
	given []client.Filter
	all   *client.Filter
}

func filterFlag(flags *pflag.FlagSet, into *client.Filter) {
	flags.Var(&filterValue{all: into}, "filter", "only events that match this `FILTER`; if it is repeated, all of them")
}

func (v *filterValue) Set(text string) error {
	v.given = append(v.given, client.RawFilter(text))
	*v.all = client.And(v.given...)
	_, err := v.all.MarshalText()
	return err
}

func (v *filterValue) String() string { return v.all.String() }

func (*filterValue) Type() string { return "filter" }

// pointAtFault marks the place in --filter that the server has refused, if an error names one.
func pointAtFault(cmd *cobra.Command, err error) {
	const reach = 36 // characters on each side, so that the line does not wrap
	refusal, ok := errors.AsType[*client.Error](err)
	if !ok || refusal.Position < 1 || cmd.Flag("filter") == nil {
		return
	}
	filter := []rune(cmd.Flag("filter").Value.String())
	at := min(refusal.Position-1, len(filter))
	before, after := visible(string(filter[max(at-reach, 0):at])), visible(string(filter[at:min(at+reach, len(filter))]))
	cmd.PrintErrf("  %s%s\n  %s^\n", before, after, strings.Repeat(" ", uniseg.StringWidth(before)))
}
