package scope

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // for machines that have no zone files

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
)

var units = map[byte]time.Duration{
	's': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': 24 * time.Hour, 'w': 7 * 24 * time.Hour,
}

// parseBound resolves the value of from or to; now carries the request's zone. It also returns a
// spelling that is the same for every page of a walk, however long that takes.
func parseBound(name, text string, now time.Time) (at event.Micros, spelling string, err error) {
	switch {
	case text == "today":
		return insight.StartOfDay(now, now.Location()), text + now.Location().String(), nil
	case text == "yesterday":
		year, month, day := now.Date()
		return insight.StartOfDay(time.Date(year, month, day-1, 0, 0, 0, 0, time.UTC), now.Location()), text + now.Location().String(), nil
	case text[0] == '-' && units[text[len(text)-1]] != 0:
		unit := event.Micros(units[text[len(text)-1]].Microseconds())
		n, err := strconv.ParseUint(text[1:len(text)-1], 10, 63)
		if err == nil && event.Micros(n) <= (event.MicrosOf(now)-event.MinTime)/unit {
			return event.MicrosOf(now) - event.Micros(n)*unit, text, nil
		}
	case len(text) == len(time.DateOnly):
		if date, err := time.Parse(time.DateOnly, text); err == nil {
			at = insight.StartOfDay(date, now.Location())
			return at, strconv.FormatInt(int64(at), 10), nil
		}
	default:
		if at, err = event.ParseTime([]byte(text)); err == nil {
			return at, strconv.FormatInt(int64(at), 10), nil
		}
	}
	hint := ""
	if strings.Contains(text, " ") {
		hint = "; in a URL, write + as %2B"
	}
	return 0, "", fmt.Errorf("%s=%.80q must be an RFC 3339 time with a zone, a date, today, yesterday, "+
		"or a time before now such as -30d or -12h%s", name, text, hint)
}
