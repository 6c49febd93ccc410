package source

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/auditapi/auditapi/internal/event"
)

// Spreadsheets keep the date and the time of day in separate columns. This file puts them together.

var (
	clockAlone = regexp.MustCompile(`(?i)^(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?) ?(?:[a-z]{1,5}|[+-]\d\d(?::?\d\d)?)?$`)
	midnight   = regexp.MustCompile(`(?i)[T ](?:0?0:00(?::00(?:\.0+)?)?|12:00(?::00)? ?AM)$`)   // as a spreadsheet adds it to a date
	dayZero    = regexp.MustCompile(`^(?:1899-12-3[01]|12/3[01]/1899|3[01][./]12[./]1899)[T ]`) // as one adds it to a time of day
	basicClock = regexp.MustCompile(`^([01]\d|2[0-3])[0-5]\d[0-5]\d$`)
)

func withoutDayZero(text string) string {
	if !strings.Contains(text, "1899") {
		return text
	}
	return dayZero.ReplaceAllString(text, "")
}

func isClock(text string) bool {
	text = withoutDayZero(text)
	return (strings.IndexByte(text, ':') == 1 || strings.IndexByte(text, ':') == 2) && clockAlone.MatchString(text)
}

// isDate reports whether text, if it is a time at all, has no time of day.
func isDate(text string) bool {
	switch {
	case text == "":
		return false
	case strings.Contains(text, ":"):
		return text[len(text)-1] != 'Z' && (strings.Contains(text, "0:00") || strings.Contains(text, "12:00")) && midnight.MatchString(text)
	}
	return !epochPattern.MatchString(text) && !basicPattern.MatchString(text)
}

// takeTime gives the event the time in a member, with its other half if that is in another.
func (d *draft) takeTime(member value) {
	if d.time == "" {
		d.time = member.text()
	}
	switch {
	case !member.present():
	case isClock(d.time):
		d.joinDate(member)
	case isDate(d.time):
		d.joinClock(member)
	}
}

// joinClock looks for the time of day of a date, and refuses to take midnight if the record may say otherwise.
func (d *draft) joinClock(date value) {
	names := d.record.names
	var best, doubt value
	for member := range d.record.children() {
		m, text := names.ofMember(member), member.text()
		switch {
		case member == date:
		case m.synonym != event.Timestamp || !strings.Contains(m.folded, "time"):
			if mayBeClock(m.folded, text) {
				doubt = member
			}
		case !strings.Contains(text, ":"):
			doubt = member
		case !best.exists() || m.rank > names.of(best.name()).rank:
			best = member
		}
	}
	namedDate := strings.HasSuffix(names.of(date.name()).folded, "date")
	switch hasClock := strings.Contains(d.time, ":"); {
	case isClock(best.text()) && (namedDate || !hasClock):
		d.join(date, best)
	case hasClock:
	case best.exists() && namedDate:
		d.time = best.text()
	case doubt.exists():
		d.timeFault = fmt.Errorf("%.60q has only a date, and %.60q may be its time of day: "+
			"pass --map 'timestamp=%.60[1]s+%.60[2]s', or --map 'timestamp=%.60[1]s' for midnight", date.name(), doubt.name())
	}
}

// mayBeClock reports whether a member whose folded name is none of the usual ones may hold a time of day.
func mayBeClock(name, text string) bool {
	return isClock(text) && !strings.Contains(name, "duration") ||
		strings.Contains(name, "time") && basicClock.MatchString(text) || name == "hour" && text != ""
}

// joinDate looks for the date of a time of day: End Date for End Time, or else the best of the others.
func (d *draft) joinDate(clock value) {
	names := d.record.names
	twin := strings.Replace(names.of(clock.name()).folded, "time", "date", 1)
	var best value
	for member := range d.record.children() {
		switch m := names.ofMember(member); {
		case member == clock || m.synonym != event.Timestamp || !isDate(member.text()):
		case m.folded == twin:
			d.join(member, clock)
			return
		case !best.exists() || m.rank > names.of(best.name()).rank:
			best = member
		}
	}
	if best.exists() {
		d.join(best, clock)
	} else {
		d.timeFault = fmt.Errorf("%.60q has only a time of day: say where the date is, as in --map 'timestamp=DATE+%.60[1]s'", clock.name())
	}
}

func (d *draft) join(date, clock value) {
	d.time, d.keepRaw = joinTime(date.text(), clock.text()), true
	names := d.record.names
	// A step that ends earlier in the day than it began has ended on the next day.
	if names.of(clock.name()).folded == "endtime" && names.of(date.name()).folded != "enddate" {
		start, hasStart := timeOfDay(names.find(d.record.value, "starttime").text())
		if end, hasEnd := timeOfDay(clock.text()); hasStart && hasEnd && end < start {
			d.calendar.daysLater = 1
		}
	}
}

func joinTime(date, clock string) string {
	return midnight.ReplaceAllString(strings.TrimSpace(date), "") + " " + withoutDayZero(clock)
}

func timeOfDay(text string) (time.Duration, bool) {
	m := clockAlone.FindStringSubmatch(withoutDayZero(text))
	if m == nil {
		return 0, false
	}
	since, err := parseClock(m[1])
	return since, err == nil
}
