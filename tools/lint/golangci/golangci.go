// Package golangci registers the completeness analyzer as a module plugin of
// golangci-lint, under the name "completeness". It is imported for that effect,
// by the program that `golangci-lint custom` builds.
package golangci

import (
	"fmt"

	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	"github.com/auditapi/auditapi/tools/lint/completeness"
)

func init() {
	register.Plugin(completeness.Analyzer.Name, func(settings any) (register.LinterPlugin, error) {
		if _, err := register.DecodeSettings[struct{}](settings); err != nil {
			return nil, fmt.Errorf("completeness takes no settings: %w", err)
		}
		return plugin{}, nil
	})
}

type plugin struct{}

func (plugin) BuildAnalyzers() ([]*analysis.Analyzer, error) {
	return []*analysis.Analyzer{completeness.Analyzer}, nil
}

func (plugin) GetLoadMode() string { return register.LoadModeTypesInfo }
