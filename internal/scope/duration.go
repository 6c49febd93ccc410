package scope

import (
	"math"
	"regexp"
	"strconv"
	"time"
)

// LongYear is the seconds of a year, so that none is ever short.
const LongYear = 366 * 24 * 60 * 60

var (
	durationPart    = regexp.MustCompile(`(\d{1,11})([smhdwy])`)
	durationPattern = regexp.MustCompile(`^(` + durationPart.String() + `){1,6}$`)
)

// ParseSeconds reads a length of time such as 90d or 1h30m, in whole seconds, minutes, hours, days, weeks and years.
func ParseSeconds(text string) (seconds int64, ok bool) {
	if !durationPattern.MatchString(text) {
		return 0, false
	}
	for _, part := range durationPart.FindAllStringSubmatch(text, -1) {
		n, _ := strconv.ParseInt(part[1], 10, 64)
		unit := int64(units[part[2][0]] / time.Second)
		if part[2] == "y" {
			unit = LongYear
		}
		seconds += min(n*unit, math.MaxInt64/6)
	}
	return seconds, true
}

// ParseDuration is [ParseSeconds] for a time that a Duration can hold.
func ParseDuration(text string) (d time.Duration, ok bool) {
	seconds, ok := ParseSeconds(text)
	return time.Duration(seconds) * time.Second, ok && seconds <= int64(math.MaxInt64/time.Second)
}
