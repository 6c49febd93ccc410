package main

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
)

// A suspect is the value of an exact flag that looks as if it were meant for --filter.
type suspect struct {
	typed  string // the flag with its value
	filter string // what was probably meant, if a filter can say it
	value  string
	set    func(s *client.Scope, values []string) // nil values take the flag out
}

// advise says that the flag is an exact match, what follows from that, and what to write.
func (x suspect) advise(cmd *cobra.Command, consequence string) {
	fault := visible(x.typed + " is an exact match, " + consequence)
	if x.filter == "" {
		cmd.PrintErrln(fault + ". Repeat the flag for each value that you want.")
		return
	}
	cmd.PrintErrln(fault + ". Did you mean this?")
	cmd.PrintErrln(visible("  --filter " + shellWord(x.filter)))
}

// hintAtFilters advises on each suspect that matches nothing, of a scope or besides it. A true 0 would otherwise look the same.
func hintAtFilters(cmd *cobra.Command, s client.Scope, besides ...suspect) {
	suspects := append(suspectsIn(s), besides...)
	s.Filter, s.RetainedOnly, s.Metadata = client.Filter{}, true, maps.Clone(s.Metadata)
	for _, x := range suspects {
		x.set(&s, nil)
	}
	for _, x := range suspects {
		if x.set(&s, []string{x.value}); matchesNothing(cmd.Context(), s) {
			x.advise(cmd, "and no event in scope has that value")
		}
		x.set(&s, nil)
	}
}

// matchesNothing leaves a failure for the command to meet and report. The server refuses an outcome that no event can have.
func matchesNothing(ctx context.Context, s client.Scope) bool {
	c, err := connect(client.WithRetryBudget(0))
	if err != nil {
		return false
	}
	n, err := c.Events(s).Count(ctx)
	noOutcome := len(s.Outcome) == 1 && !slices.Contains(event.Outcomes[:], s.Outcome[0])
	return err == nil && n == 0 || noOutcome && errors.Is(err, client.ErrInvalid)
}

func suspectsIn(s client.Scope) (found []suspect) {
	for _, name := range filter.ParamNames() {
		set := func(s *client.Scope, values []string) { *valuesIn(s, name) = values }
		for _, value := range *valuesIn(&s, name) {
			found = append(found, suspect{"--" + flagOf(name) + " " + shellWord(value), meant(pathsOf(name), value), value, set})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.Metadata)) {
		set := func(s *client.Scope, values []string) {
			if s.Metadata[key] = values; values == nil {
				delete(s.Metadata, key)
			}
		}
		for _, value := range s.Metadata[key] {
			pair := key + "=" + value
			found = append(found, suspect{"--metadata " + shellWord(pair), meantForMetadata(pair), value, set})
		}
	}
	return slices.DeleteFunc(found, func(x suspect) bool { return x.filter == "" })
}

// flowSuspects returns those among the values of --type and --last-step.
func flowSuspects(types, lastSteps []string) (found []suspect) {
	for _, value := range types {
		if filter := meant([]string{"parent_flow.type"}, value); filter != "" {
			found = append(found, suspect{"--type " + shellWord(value), filter, value, func(s *client.Scope, values []string) { s.FlowType = values }})
		}
	}
	for _, x := range suspectsIn(client.Scope{ActivityType: lastSteps}) {
		x.typed, x.filter = "--last-step "+shellWord(x.value), "" // a filter would find the step anywhere in a flow
		found = append(found, x)
	}
	return found
}
