package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
)

// completeFlags lets shells complete the flags of cmd and of every command below it. It goes by what each
// flag's help says, so the two cannot differ.
func completeFlags(cmd *cobra.Command) {
	register := func(flag *pflag.Flag) {
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, completionOf(flag)) // a command may have given its own
	}
	cmd.Flags().VisitAll(register)
	cmd.PersistentFlags().VisitAll(register)
	for _, below := range cmd.Commands() {
		completeFlags(below)
	}
}

func completionOf(flag *pflag.Flag) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		values, directive := valuesOf(flag)
		if flag.Value.Type() == "stringSlice" {
			values = around(typed[:strings.LastIndexByte(typed, ',')+1], values, "")
		}
		return slices.DeleteFunc(values, func(value string) bool { return !strings.HasPrefix(value, typed) }), directive
	}
}

func valuesOf(flag *pflag.Flag) ([]string, cobra.ShellCompDirective) {
	const word, start = cobra.ShellCompDirectiveNoFileComp, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	switch placeholder, _ := pflag.UnquoteUsage(flag); {
	case placeholder == "FILE":
		return nil, cobra.ShellCompDirectiveDefault
	case placeholder == "DIR", placeholder == "FOLDER":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case placeholder == "TIME":
		return []string{"today", "yesterday", "-1h", "-24h", "-7d", "-30d"}, word
	case flag.Name == "outcome":
		return slices.Clone(event.Outcomes[:]), word
	case flag.Name == "fields":
		return append([]string{"standard", "restricted"}, event.All.Paths()...), word
	case flag.Name == "map":
		return around("", event.Sent.Paths(), "="), start
	case flag.Name == "pin":
		return around("", filter.ParamNames(), "="), start
	}
	return choicesIn(flag.Usage), word
}

var (
	aside     = regexp.MustCompile(` \(.*?\)`)
	separator = regexp.MustCompile(`, | or | and `)
	choices   = regexp.MustCompile(`(?:: |^any of )([\w-]+(?:(?:,|` + separator.String() + `)[\w-]+)+)(?:;|$)`)
)

// choicesIn returns the words of a list with which some help ends, as in "the order: dmy or mdy".
func choicesIn(usage string) []string {
	if match := choices.FindStringSubmatch(aside.ReplaceAllString(usage, "")); match != nil {
		return separator.Split(match[1], -1)
	}
	return nil
}

func around(before string, values []string, after string) (joined []string) {
	for _, value := range values {
		joined = append(joined, before+value+after)
	}
	return joined
}
