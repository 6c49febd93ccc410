package auth

import (
	"slices"

	"github.com/auditapi/auditapi/internal/scope"
)

// Pin returns the filters that p must stay inside. The caller must not change them.
func (p *Principal) Pin() scope.Filters { return p.pin }

// Permissions returns what p may do.
func (p *Principal) Permissions() []Permission { return slices.Clone(p.can) }
