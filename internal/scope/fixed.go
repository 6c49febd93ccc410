package scope

import (
	"maps"
	"net/url"
	"time"

	"github.com/auditapi/auditapi/internal/event"
)

// ParseFixed reads a scope of the events log that is to be stored in clear: times and filters, none on a
// restricted field. It also returns parameters that give the same scope at any later time.
func ParseFixed(params url.Values, now time.Time) (Scope, url.Values, error) {
	q := newQuery(params.Encode())
	for name, values := range params {
		if len(values) == 0 {
			q.fail(emptyError(name))
		}
	}
	r := &Request{Scope: Scope{Log: EventsLog, From: event.MinTime, To: event.MaxTime}, Zone: time.UTC}
	q.timeRange(r, now)
	fixed := maps.Clone(q.params)
	if r.From > event.MinTime {
		fixed.Set("from", r.From.String())
	}
	if r.To < event.MaxTime {
		fixed.Set("to", r.To.String())
	}
	if err := q.finishWithFilters(r); err != nil {
		return Scope{}, nil, err
	}
	q.fail(checkClear(r.Filter))
	return r.Scope, fixed, q.finish()
}
