package scope

import (
	"fmt"
	"time"

	"github.com/auditapi/auditapi/internal/event"
)

// A HealthRange asks for a part of the history of health.
type HealthRange struct {
	From, To time.Time
	Interval string // "minute", "hour", or empty for the one that suits the range
	Site     string // an id, or empty
}

// ParseHealth reads the query of a history of health. Its range ends now by default, and is a day long.
func ParseHealth(rawQuery string, now time.Time) (HealthRange, error) {
	q, r := newQuery(rawQuery), &Request{Scope: Scope{From: event.MinTime, To: event.MaxTime}, Zone: time.UTC}
	if q.timeRange(r, now); r.To == event.MaxTime {
		r.To = max(event.MicrosOf(now), r.From)
	}
	h := HealthRange{From: r.From.Time(), To: r.To.Time(), Interval: q.take("interval"), Site: q.take("site")}
	if !r.HasStart {
		h.From = h.To.Add(-24 * time.Hour)
	}
	if h.Interval != "" && h.Interval != "minute" && h.Interval != "hour" {
		q.fail(fmt.Errorf("interval=%.80q must be minute or hour", h.Interval))
	}
	return h, q.finish()
}
