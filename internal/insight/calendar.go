package insight

import (
	"time"

	"github.com/auditapi/auditapi/internal/event"
)

// An Interval is a unit of the calendar.
type Interval string

// The intervals.
const (
	NoInterval Interval = "none"
	Minute     Interval = "minute"
	Hour       Interval = "hour"
	Day        Interval = "day"
	Week       Interval = "week" // from Monday
	Month      Interval = "month"
	HourOfDay  Interval = "hour_of_day"
	DayOfWeek  Interval = "day_of_week"
)

// Intervals lists them, with the default first.
var Intervals = []Interval{NoInterval, Minute, Hour, Day, Week, Month, HourOfDay, DayOfWeek}

// A Calendar cuts all of time into buckets. They meet on whole seconds, and never overlap.
type Calendar struct {
	Interval Interval
	Zone     *time.Location
}

// Bucket returns the start and the exclusive end of the bucket that holds at.
func (c Calendar) Bucket(at event.Micros) (start, end event.Micros) {
	switch c.Interval {
	case Minute:
		start, end = c.byClock(at, time.Minute)
	case Hour, HourOfDay:
		start, end = c.byClock(at, time.Hour)
	case Day, DayOfWeek:
		start, end = c.byDate(at, 0, 1)
	case Week:
		start, end = c.byDate(at, 0, 7)
	case Month:
		start, end = c.byDate(at, 1, 0)
	default:
		return event.MinTime, event.MaxTime
	}
	return max(start, event.MinTime), min(end, event.MaxTime)
}

// HasSlots reports whether the buckets that have one [Calendar.Slot] are counted as one.
func (c Calendar) HasSlots() bool { return c.Interval == HourOfDay || c.Interval == DayOfWeek }

// Slot returns the hour of the day, or the day of the week with 1 for Monday, of the bucket that holds at.
func (c Calendar) Slot(at event.Micros) int {
	start, _ := c.Bucket(at)
	t := start.Time().In(c.Zone)
	if c.Interval == HourOfDay {
		return t.Hour()
	}
	return daysSinceMonday(t) + 1
}

func daysSinceMonday(t time.Time) int { return (int(t.Weekday()) + 6) % 7 }

// byClock also ends a bucket where the zone's offset changes, so an hour that comes twice is two buckets.
func (c Calendar) byClock(at event.Micros, length time.Duration) (start, end event.Micros) {
	t := at.Time().In(c.Zone)
	offset := offsetOf(t)
	from := t.Add(offset).Truncate(length).Add(-offset)
	to := from.Add(length)
	since, until := t.ZoneBounds()
	if offsetOf(from.In(c.Zone)) != offset {
		from = since
	}
	if offsetOf(to.Add(-time.Second).In(c.Zone)) != offset {
		to = until
	}
	return event.MicrosOf(from), event.MicrosOf(to)
}

func offsetOf(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

func (c Calendar) byDate(at event.Micros, months, days int) (start, end event.Micros) {
	t := at.Time().In(c.Zone)
	year, month, day := t.Date()
	if months > 0 {
		day = 1
	} else if days > 1 {
		day -= daysSinceMonday(t)
	}
	date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	// A clock that is set back across midnight shows a date whose bucket has already ended.
	for end = StartOfDay(date, c.Zone); end <= at; {
		date = date.AddDate(0, months, days)
		start, end = end, StartOfDay(date, c.Zone)
	}
	return start, end
}

// StartOfDay returns the first instant in zone that has the calendar date of date, or a later one.
func StartOfDay(date time.Time, zone *time.Location) event.Micros {
	year, month, day := date.Date()
	t := time.Date(year, month, day, 0, 0, 0, 0, zone)
	// Where a change of offset skips midnight or repeats it, time.Date may choose either side.
	start, end := t.ZoneBounds()
	if t.Add(offsetOf(t)).Before(time.Date(year, month, day, 0, 0, 0, 0, time.UTC)) {
		return event.MicrosOf(end)
	}
	if before := start.Add(-time.Second); !start.IsZero() && before.Format(time.DateOnly) == t.Format(time.DateOnly) {
		_, offset := before.Zone()
		return event.MicrosOf(time.Date(year, month, day, 0, 0, 0, 0, time.FixedZone("", offset)))
	}
	return event.MicrosOf(t)
}
