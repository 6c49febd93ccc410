// Package completeness defines an analyzer that finds code which can take a
// part of a set for the whole.
//
// The types of the auditapi client stop what a compiler can stop. The analyzer
// reports the rest:
//
//   - the error of All, Each, Batches or Count, or of a function that passes it
//     on, that is not heeded;
//   - a page read that code marked //completeness:required can reach;
//   - a hand-written walk, which feeds a page's cursor back in a loop;
//   - a zero Complete or CompletenessRead that is used as a real one;
//   - a get of one event for each id in a collection;
//   - SQL in required code that pages by OFFSET, or has a LIMIT and no key.
//
// A comment //completeness:page marks a function of another client as a page
// read, and //completeness:ignore REASON silences one finding. The file
// docs/linter.md in this module has the rules in full, and what they cannot see.
package completeness

import (
	"golang.org/x/tools/go/analysis"

	"github.com/auditapi/auditapi/tools/lint/internal/directive"
	"github.com/auditapi/auditapi/tools/lint/internal/forgery"
	"github.com/auditapi/auditapi/tools/lint/internal/required"
	"github.com/auditapi/auditapi/tools/lint/internal/singleget"
	"github.com/auditapi/auditapi/tools/lint/internal/tripwire"
	"github.com/auditapi/auditapi/tools/lint/internal/walk"
)

// Each rule is an analyzer with facts of its own, which returns its findings
// instead of reporting them: only with all of them in hand can it be said that
// an ignore directive silences nothing.
var rules = []*analysis.Analyzer{tripwire.Analyzer, required.Analyzer, walk.Analyzer, forgery.Analyzer, singleget.Analyzer}

// Analyzer runs all of the rules. The category of a diagnostic is the anchor of
// its rule in the page at URL.
var Analyzer = &analysis.Analyzer{
	Name: "completeness",
	Doc: `find code that can take a part of a set for the whole

It reports a read whose error is not heeded, a page read or OFFSET in code that
is marked //completeness:required, a hand-written walk, a forged Complete, and
single gets that could be one batch. //completeness:ignore REASON silences one
finding.`,
	URL:      "https://github.com/auditapi/auditapi/blob/main/docs/linter.md",
	Requires: append([]*analysis.Analyzer{directive.Analyzer}, rules...),
	Run:      run,
}

func run(pass *analysis.Pass) (any, error) {
	var findings []analysis.Diagnostic
	for _, rule := range rules {
		findings = append(findings, pass.ResultOf[rule].([]analysis.Diagnostic)...)
	}
	for _, d := range directive.Of(pass).Apply(findings) {
		pass.Report(d)
	}
	return nil, nil
}
