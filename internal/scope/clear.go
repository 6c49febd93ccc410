package scope

import (
	"cmp"
	"fmt"
	"net/url"

	"github.com/auditapi/auditapi/internal/filter"
)

// ParseClear reads a filter that comes in a body and is to be stored and shown in clear, so that it may not look at a
// restricted field.
func ParseClear(params url.Values) (filter.Filter, error) {
	f, err := filter.Parse(params)
	return f, cmp.Or(err, checkClear(f))
}

// ParsePin is [ParseClear] for the pin of a key or a token, which has only plain parameters.
func ParsePin(params url.Values) (filter.Params, error) {
	pin, err := filter.ParseParams(params)
	return pin, cmp.Or(err, checkClear(pin.Filter()))
}

func checkClear(f filter.Filter) error {
	if names := f.Restricted(); names != nil {
		return fmt.Errorf("%.80s has restricted values, so it cannot be in a filter that is stored", names[0])
	}
	return nil
}
