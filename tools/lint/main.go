// Lint finds Go code that can take a part of a set for the whole.
//
// Usage:
//
//	lint [-fix] [-json] [-test=false] PACKAGE...
//	go vet -vettool=$(which lint) PACKAGE...
//
// It exits with 3 if it finds something, and with 1 if the packages do not
// load. See [completeness] for the rules.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/analysis/singlechecker"
	"golang.org/x/tools/go/packages"

	"github.com/auditapi/auditapi/tools/lint/completeness"
)

func main() {
	// The standard driver does all but one thing: with -json it exits with 0
	// whatever it finds. So that case is run here, unless the caller is go vet,
	// which passes -json and a .cfg file and sets the exit code itself.
	flags := flag.NewFlagSet("lint", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	asJSON, tests := flags.Bool("json", false, ""), flags.Bool("test", true, "")
	err := flags.Parse(os.Args[1:])
	if vet := strings.HasSuffix(os.Args[len(os.Args)-1], ".cfg"); vet || !slices.ContainsFunc(os.Args[1:], isJSONFlag) || err == nil && !*asJSON {
		singlechecker.Main(completeness.Analyzer)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "lint: -json goes with no flag but -test:", err)
		os.Exit(2)
	}
	found, err := printJSON(flags.Args(), *tests)
	if err != nil {
		fmt.Fprintln(os.Stderr, "lint:", err)
		os.Exit(1)
	}
	if found {
		os.Exit(3)
	}
}

func isJSONFlag(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return name == "-json" || name == "--json"
}

// printJSON analyzes the packages, and reports whether it found anything.
func printJSON(patterns []string, tests bool) (found bool, err error) {
	pkgs, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax | packages.NeedModule, Tests: tests}, patterns...)
	if err != nil {
		return false, err
	}
	if len(pkgs) == 0 {
		return false, fmt.Errorf("%s matched no packages", strings.Join(patterns, " "))
	}
	if packages.PrintErrors(pkgs) > 0 {
		return false, errors.New("the packages have errors")
	}
	graph, err := checker.Analyze([]*analysis.Analyzer{completeness.Analyzer}, pkgs, nil)
	if err != nil {
		return false, err
	}
	for _, root := range graph.Roots {
		found, err = found || len(root.Diagnostics) > 0, errors.Join(err, root.Err)
	}
	return found, errors.Join(err, graph.PrintJSON(os.Stdout))
}
