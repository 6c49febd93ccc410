package scope

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/auditapi/auditapi/internal/filter"
)

// ParseResources reads the query of a list of resources that change. filters gives the values that each of its
// filters can have, or nil for any text.
func ParseResources(rawQuery string, filters map[string][]string) (*Request, error) {
	q := newQuery(rawQuery)
	r := &Request{}
	q.paging(r)
	var params filter.Params
	for _, name := range slices.Sorted(maps.Keys(filters)) {
		values, choices := q.params[name], filters[name]
		delete(q.params, name)
		if len(values) > filter.MaxValues {
			q.fail(fmt.Errorf("%s has more than %d values; split the read", name, filter.MaxValues))
		}
		for _, value := range values {
			if value == "" {
				q.fail(emptyError(name))
			} else if choices != nil && !slices.Contains(choices, value) {
				q.fail(fmt.Errorf("%s=%.80q must be one of %s; repeat the parameter for several", name, value, strings.Join(choices, ", ")))
			}
		}
		if values != nil {
			params = append(params, filter.Param{Name: name, Values: slices.Compact(slices.Sorted(slices.Values(values)))})
		}
	}
	r.Filter = params.Filter()
	return r, q.finish()
}
