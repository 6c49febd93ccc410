package scope

import (
	"maps"
	"net/url"

	"github.com/auditapi/auditapi/internal/event"
)

// Shown returns the parameters that r was parsed from, with its times resolved, and with what hide gives
// for each restricted value.
func (r *Request) Shown(given url.Values, hide func(value string) string) url.Values {
	params := url.Values{}
	maps.Copy(params, given)
	for name, at := range map[string]event.Micros{"from": r.From, "to": r.To, "idle_since": r.FlowFilter.IdleSince} {
		if params.Has(name) {
			params.Set(name, at.String())
		}
	}
	for _, f := range r.Filters {
		if f.Fields&event.Restricted != 0 {
			params.Del(f.Name)
			for _, value := range given[f.Name] {
				params.Add(f.Name, hide(value))
			}
		}
	}
	return params
}
