package scope

import (
	"fmt"
	"net/url"

	"github.com/auditapi/auditapi/internal/event"
)

// ParseClear is [ParseFilters] for filters that come in a body and are to be stored and shown in clear, so
// that none may be on a restricted field.
func ParseClear(params url.Values) (Filters, error) {
	filters, err := ParseFilters(params)
	for _, f := range filters {
		if f.Fields&event.Restricted != 0 {
			return nil, fmt.Errorf("%s has restricted values, so it cannot be in a filter that is stored", f.Name)
		} else if len(f.Values) == 0 {
			return nil, fmt.Errorf("%s has no value; give it one or leave it out", f.Name)
		}
	}
	return filters, err
}
