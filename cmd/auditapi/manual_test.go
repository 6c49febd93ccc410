package main

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func readManual(t *testing.T) (text string) {
	t.Helper()
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range pages {
		text += readFile(t, page)
	}
	return text
}

// Subcommands and flags are left to --help.
func TestTheManualNamesEveryCommand(t *testing.T) {
	manual := readManual(t)
	for _, cmd := range commands() {
		if !strings.Contains(manual, "auditapi "+cmd.Name()) {
			t.Errorf("no page of docs/ names auditapi %s", cmd.Name())
		}
	}
}

func TestTheManualsCommandsHaveTheirFlags(t *testing.T) {
	root := &cobra.Command{Use: "auditapi"}
	root.AddCommand(commands()...)
	lines := regexp.MustCompile("(?m)(?:^|`|[|$] |  )auditapi ([a-z](?:\\\\\n|[^\n`|#])*)").FindAllStringSubmatch(readManual(t), -1)
	if len(lines) < 40 {
		t.Fatalf("found only %d command lines", len(lines))
	}
	for _, line := range lines {
		words := strings.Fields(line[1])
		if !strings.Contains(line[1], " --") || slices.Contains(words, "--help") {
			continue
		}
		cmd, _, err := root.Find(words)
		if err != nil {
			t.Errorf("%s: %v", line[0], err)
			continue
		}
		for _, word := range words {
			if name, isFlag := strings.CutPrefix(word, "--"); isFlag && cmd.Flag(name) == nil {
				t.Errorf("%s: %s has no %s", line[0], cmd.CommandPath(), word)
			}
		}
	}
}
