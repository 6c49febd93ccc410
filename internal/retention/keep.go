package retention

import (
	"fmt"
	"strings"
	"time"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/scope"
)

// A Keep is how long events are kept, in seconds.
type Keep int64

// Forever exempts an activity group from its tenant's policy.
const Forever Keep = 0

const (
	minute Keep = 60
	hour        = 60 * minute
	day         = 24 * hour
	year   Keep = scope.LongYear

	shortest, longest = 2, 1000 * year
)

var keepUnits = map[string]Keep{"s": 1, "m": minute, "h": hour, "d": day, "w": 7 * day, "y": year}

// ParseKeep reads a time such as 90d or 1h30m, or "forever".
func ParseKeep(text string) (keep Keep, err error) {
	if text == "forever" {
		return Forever, nil
	}
	seconds, _ := scope.ParseSeconds(text)
	if keep = Keep(seconds); keep < shortest || keep > longest {
		return 0, fmt.Errorf("%.40q must be from 2s to 1000y, in whole seconds (s), minutes (m), hours (h), days (d), weeks (w) "+
			"or years (y), such as 90d or 1h30m; or forever", text)
	}
	return keep, nil
}

// largestUnit returns k in the largest unit of which it is a whole number.
func (k Keep) largestUnit() (n Keep, unit string) {
	for _, unit = range [...]string{"year", "day", "hour", "minute", "second"} {
		if n = k / keepUnits[unit[:1]]; k%keepUnits[unit[:1]] == 0 {
			break
		}
	}
	return n, unit
}

// text is the inverse of [ParseKeep].
func (k Keep) text() string {
	if k == Forever {
		return "forever"
	}
	n, unit := k.largestUnit()
	return fmt.Sprintf("%d%.1s", n, unit)
}

// MarshalText writes what [ParseKeep] reads.
func (k Keep) MarshalText() ([]byte, error) { return []byte(k.text()), nil }

// String spells k out, so that nobody takes minutes for months.
func (k Keep) String() string {
	n, unit := k.largestUnit()
	if k == Forever {
		return "forever"
	}
	return fmt.Sprintf("%d %s%s", n, unit, strings.Repeat("s", int(min(n-1, 1))))
}

// duration returns k, or as much of it as a duration can hold.
func (k Keep) duration() time.Duration { return time.Duration(min(k, 200*year)) * time.Second }

// before returns the cutoff: an event received then is exactly k old at now.
func (k Keep) before(now event.Micros) event.Micros { return now - event.Micros(k)*1e6 }

// interval is the time between two automatic purges: a twentieth of k, from a second to an hour. Each purge ends the
// walks over the log's oldest events and adds to the system log, so long policies purge less often.
func (k Keep) interval() time.Duration { return time.Duration(min(max(k/20, 1), hour)) * time.Second }
