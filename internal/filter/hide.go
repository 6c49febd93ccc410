package filter

import (
	"net/url"
	"slices"
	"strings"

	"github.com/auditapi/auditapi/internal/event"
)

// An expression is the text of the filter parameter, and where it has restricted values.
type expression struct {
	text       string
	blinded    string
	secrets    []secret // in order
	restricted []string // the paths that they are compared with
}

type secret struct {
	from, to int
	value    string
}

// hide returns the text with something else in place of each restricted value.
func (x *expression) hide(instead func(value string) string) string {
	var text strings.Builder
	done := 0
	for _, s := range x.secrets {
		text.WriteString(x.text[done:s.from] + `"` + string(event.Escape(instead(s.value))) + `"`)
		done = s.to
	}
	return text.String() + x.text[done:]
}

// Hide puts something else in place of each restricted value in the parameters that f was parsed from. It changes the
// map, but none of its lists.
func (f Filter) Hide(params url.Values, instead func(value string) string) {
	for _, p := range f.params {
		if p.Fields&event.Restricted != 0 {
			hidden := slices.Clone(params[p.Name])
			for i, value := range hidden {
				hidden[i] = instead(value)
			}
			params[p.Name] = hidden
		}
	}
	if f.expression.secrets != nil {
		params.Set(Parameter, f.expression.hide(instead))
	}
}

// Restricted returns the parameters and paths by which f looks at restricted values.
func (f Filter) Restricted() (names []string) {
	for _, p := range f.params {
		if p.Fields&event.Restricted != 0 {
			names = append(names, p.Name)
		}
	}
	names = append(names, f.expression.restricted...)
	slices.Sort(names)
	return slices.Compact(names)
}
