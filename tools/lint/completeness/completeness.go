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
	URL:      "https://github.com/auditapi/auditapi/blob/main/docs/clients.md",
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
