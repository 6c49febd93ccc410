package completeness_test

import (
	"path/filepath"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/auditapi/auditapi/tools/lint/completeness"
)

// The cases are loaded as packages of this module, so that they type-check
// against the real client, pgx and errgroup. Each rule has a faulty.go, in which
// every function has a finding, and a correct.go, which has none.
func TestCases(t *testing.T) {
	t.Parallel()
	analysistest.Run(t, moduleRoot(t), completeness.Analyzer,
		cases("tripwire", "command", "pages", "wholepkg", "walks", "forged", "gets", "sql", "directives", "lib", "deeper")...)
}

func TestFixes(t *testing.T) {
	t.Parallel()
	analysistest.RunWithSuggestedFixes(t, moduleRoot(t), completeness.Analyzer, cases("fixes")...)
}

func moduleRoot(t *testing.T) string {
	root, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func cases(names ...string) (patterns []string) {
	for _, name := range names {
		patterns = append(patterns, "./tools/lint/completeness/testdata/"+name)
	}
	return patterns
}
