package alert

import (
	"fmt"
	"maps"
	"net/url"
	"time"

	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/scope"
)

// A tallying is a way to count events by group.
type tallying struct {
	key      string // the same for two only if they count alike
	filters  filter.Filter
	grouping insight.Grouping

	// If the tallying is shared, these are the groups that make up one alert's scope.
	groups []string
}

// tallyingsOf returns an alert's own tallying, and those that it can share. Each of them leaves out one filter, and
// groups by that filter's field instead.
func tallyingsOf(params url.Values, groupBy string) (own tallying, shared []tallying, err error) {
	own.key = params.Encode() + " by " + groupBy
	if own.filters, err = scope.ParseClear(params); err != nil {
		return own, nil, fmt.Errorf("scope: %w", err)
	}
	if groupBy != "" {
		_, b, err := scope.ParseEventStats(url.Values{"group_by": {groupBy}}.Encode(), time.Time{})
		own.grouping = b.Grouping
		return own, nil, err
	}
	for _, f := range own.filters.Params() {
		if f.Fields.Len() == 1 {
			rest := maps.Clone(params)
			rest.Del(f.Name)
			others, _ := scope.ParseClear(rest) // a part of what has been parsed
			shared = append(shared, tallying{
				key: rest.Encode() + " for " + f.Name, filters: others,
				grouping: insight.Grouping{Fields: f.Fields, Key: f.Key}, groups: f.Values,
			})
		}
	}
	return own, shared, nil
}

// only narrows a shared tallying to some sorted groups.
func (t tallying) only(groups []string) tallying {
	t.filters = t.filters.And(filter.Source(t.grouping).In(groups...))
	t.key, t.groups = fmt.Sprintf("%s in %q", t.key, groups), groups
	return t
}
