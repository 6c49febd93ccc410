// Lint finds Go code that can take a part of a set for the whole.
//
// Usage:
//
//	lint [-fix | -json] [-test=false] PACKAGE...
//	go vet -vettool=$(which lint) PACKAGE...
//
// It exits with 3 if it finds something, and with 1 if the packages do not
// load. See [completeness] for the rules.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/analysis/singlechecker"
	"golang.org/x/tools/go/packages"

	"github.com/auditapi/auditapi/tools/lint/completeness"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("lint: ")
	if !wantsJSON(os.Args[1:]) {
		singlechecker.Main(completeness.Analyzer) // does not return
	}

	// The standard driver exits with 0 under -json whatever it finds, which
	// would let a finding through CI.
	flag.Bool("json", true, "print the findings as JSON")
	tests := flag.Bool("test", true, "check tests too")
	flag.Parse()
	found, err := printJSON(flag.Args(), *tests)
	if err != nil {
		log.Fatal(err)
	}
	if found {
		os.Exit(3)
	}
}

// wantsJSON reports whether a user asked for JSON. So does go vet, but with a
// .cfg file, and it sets the exit code itself.
func wantsJSON(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, value, _ := strings.Cut(arg, "=")
		on, _ := strconv.ParseBool(cmp.Or(value, "true"))
		return on && (name == "-json" || name == "--json")
	}) && !strings.HasSuffix(args[len(args)-1], ".cfg")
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
