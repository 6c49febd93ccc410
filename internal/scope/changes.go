package scope

import (
	"cmp"
	"fmt"
	"time"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
)

// ParseChangeStats reads the query of the figures of changed paths.
func ParseChangeStats(rawQuery string, now time.Time) (*Request, error) {
	q := newQuery(rawQuery)
	r := q.summary(now)
	text := cmp.Or(q.take("window"), "1h")
	window, ok := ParseDuration(text)
	if !ok || window == 0 {
		q.fail(fmt.Errorf("window=%.80q must be a whole number of s, m, h, d or w, from 1 up, such as 10m", text))
	}
	r.Window, r.Beyond, r.Reads = event.Micros(window.Microseconds()), NearbyEvents, insight.ChangeFields
	return r, q.finishWithFilters(r)
}
