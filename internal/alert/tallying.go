package alert

import (
	"fmt"
	"net/url"
	"time"

	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/scope"
)

// A tallying is a way to count events by group.
type tallying struct {
	key      string // the same for two only if they count alike
	filters  filter.Filter
	grouping []filter.Path // one, or none

	// If the tallying is shared, these are the groups that make up one alert's scope.
	groups []string
}

// tallyingsOf returns an alert's own tallying, and those that it can share. Each of them leaves out one condition,
// and groups by its field instead.
func tallyingsOf(params url.Values, groupBy string) (own tallying, shared []tallying, err error) {
	own.key = params.Encode() + " by " + groupBy
	if own.filters, err = scope.ParseClear(params); err != nil {
		return own, nil, fmt.Errorf("scope: %w", err)
	}
	if groupBy != "" {
		req, b, err := scope.ParseEventStats(url.Values{"group_by": {groupBy}}.Encode(), time.Time{})
		if own.grouping = b.GroupBy; err == nil && req.Restricted() != 0 {
			err = fmt.Errorf("group_by cannot be %.80s, whose values are restricted", groupBy)
		}
		return own, nil, err
	}
	for _, s := range own.filters.Splits() {
		shared = append(shared, tallying{key: s.Key, filters: s.Rest, grouping: []filter.Path{{Places: []filter.Place{{Source: s.Source}}}}, groups: s.Values})
	}
	return own, shared, nil
}

// only narrows a shared tallying to some sorted groups.
func (t tallying) only(groups []string) tallying {
	t.filters = t.filters.And(t.grouping[0].Places[0].In(groups...))
	t.key, t.groups = fmt.Sprintf("%s in %q", t.key, groups), groups
	return t
}
