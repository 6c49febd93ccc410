package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestTheManualNamesEveryCommand(t *testing.T) {
	manual := readFile(t, "../../docs/commands.md")
	var check func([]*cobra.Command)
	check = func(all []*cobra.Command) {
		for _, cmd := range all {
			if !cmd.HasSubCommands() && !strings.Contains(manual, "`"+cmd.CommandPath()+"`") {
				t.Errorf("docs/commands.md does not name %s", cmd.CommandPath())
			}
			check(cmd.Commands())
		}
	}
	check(commands())
}
