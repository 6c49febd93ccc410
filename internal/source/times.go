package source

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A DateOrder says how to read a date such as 01/02/2026.
type DateOrder string

// The orders. With neither, a date that could be read both ways is refused.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

func (o DateOrder) valid() bool { return o == "" || o == DayFirst || o == MonthFirst }

// A calendar reads times as people and programs write them. It never guesses a zone or the order of a date.
type calendar struct {
	zone  *time.Location // of times that name none; nil refuses them
	order DateOrder

	daysLater int // than the date that is written
}

var (
	epochPattern  = regexp.MustCompile(`^(\d{9,19})(?:\.(\d+))?$`)
	serialPattern = regexp.MustCompile(`^\d{5}(?:[.,]\d+)?(?: |$)`)
	// A date, then perhaps a time of day and a zone. Go's and JavaScript's own spellings add the zone's name.
	timePattern = regexp.MustCompile(`(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(.+?)` +
		`(?:(?:T|,? |:| at )(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?|\d{6}(?:\.\d+)?)` +
		` ?(?:(?:UTC|GMT)?([+-]\d\d?(?::?\d\d)?)(?: ?[\[(]?[a-z][^\])]*[\])]?)?|([a-z]{1,5}))?)?$`)
	// ISO 8601 lets a time of day go without colons, and end at its hour or its minute.
	basicPattern = regexp.MustCompile(`(?i)^(\d{8}|\d{4}-\d\d-\d\d)T(\d\d)(?:(\d\d)(\d\d(?:[.,]\d+)?)?)?(Z|[+-][\d:]+)?$`)
	// date(1) and Java put the year last, after the time and the zone.
	yearLastPattern = regexp.MustCompile(`^(.* \d\d?) (\d\d?:\d\d.*) (\d{4})$`)
	offsetPattern   = regexp.MustCompile(`^([+-])(\d\d?):?(\d\d)?$`)
	numericPattern  = regexp.MustCompile(`^(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)$`)

	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06",
		"2/Jan/2006", "Jan 2, 2006", "Jan 2 2006", "January 2, 2006", "January 2 2006",
	}
	clockLayouts = []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM", "150405"}

	errNotTime = errors.New("is not a time that can be read: write it as 2026-03-04T09:15:02Z")
)

func (c calendar) parse(text string) (time.Time, error) {
	t, err := c.parseUsual(text)
	if err != nil {
		if t, err = c.parseLoose(strings.Join(strings.Fields(text), " ")); err != nil {
			return t, fmt.Errorf("%.60q %w", text, err)
		}
	}
	return t, nil
}

// parseUsual reads, many times faster than parseLoose, RFC 3339 with or without its T and its zone.
func (c calendar) parseUsual(text string) (time.Time, error) {
	if len(text) < len(time.DateTime) || text[4] != '-' || text[10] != 'T' && text[10] != ' ' || c.daysLater != 0 {
		return time.Time{}, errNotTime
	}
	if text[10] == ' ' {
		text = text[:10] + "T" + text[11:]
	}
	if strings.ContainsAny(text[11:], "Z+-") {
		return time.Parse(time.RFC3339Nano, text)
	}
	wall, err := time.Parse(time.RFC3339Nano, text+"Z")
	if err != nil {
		return wall, err
	}
	return c.place(wall, "")
}

func (c calendar) parseLoose(text string) (time.Time, error) {
	if m := epochPattern.FindStringSubmatch(text); m != nil {
		var punctuated bool
		if text, punctuated = runTogether(m[1], m[2]); !punctuated {
			return epoch(m[1], m[2])
		}
	}
	if serialPattern.MatchString(text) {
		return time.Time{}, errors.New("may be a spreadsheet's serial number, which counts from 1900 or from 1904: format the column as a date and save it again")
	}
	if m := basicPattern.FindStringSubmatch(text); m != nil {
		text = m[1] + "T" + m[2] + ":" + cmp.Or(m[3], "00") + ":" + cmp.Or(m[4], "00") + m[5]
	}
	m := timePattern.FindStringSubmatch(yearLastPattern.ReplaceAllString(text, "$1 $3 $2"))
	if m == nil {
		return time.Time{}, errNotTime
	}
	wall, err := c.date(m[1])
	if err != nil {
		return wall, err
	}
	if m[2] != "" {
		clock, err := parseClock(m[2])
		if err != nil {
			return wall, err
		}
		wall = wall.AddDate(0, 0, c.daysLater).Add(clock)
	}
	if m[3] == "" {
		return c.place(wall, strings.ToUpper(m[4]))
	}
	zone, err := ParseZone(m[3])
	if err != nil {
		return wall, errNotTime
	}
	return calendar{zone: zone}.place(wall, "")
}

// parseClock returns how long after midnight a time of day is.
func parseClock(text string) (time.Duration, error) {
	clock, err := parseAny(clockLayouts, strings.ToUpper(strings.ReplaceAll(text, " ", "")))
	return clock.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)), err
}

// runTogether punctuates digits that are a date and a time of day, to the minute, the second or the millisecond.
// As a count since 1970, 14 or 17 digits would be past the year 2286, and 12 that begin with 19 or 20 in 1976.
func runTogether(digits, fraction string) (text string, ok bool) {
	switch n := len(digits); {
	case n == 12 && fraction == "" && (digits[:2] == "19" || digits[:2] == "20"):
		digits += "00"
	case n != 14 && n != 17:
		return "", false
	}
	return digits[:8] + "T" + digits[8:14] + "." + digits[14:] + fraction + "0", true
}

// epoch reads seconds, milliseconds, microseconds or nanoseconds since 1970. Between 1973 and 2286 the
// number of digits tells which.
func epoch(whole, fraction string) (time.Time, error) {
	split := len(whole) - (len(whole)-9)/3*3
	seconds, err1 := strconv.ParseInt(whole[:split], 10, 64)
	nanoseconds, err2 := strconv.ParseInt((whole[split:] + fraction + "000000000")[:9], 10, 64)
	return time.Unix(seconds, nanoseconds), errors.Join(err1, err2)
}

func (c calendar) date(text string) (time.Time, error) {
	m := numericPattern.FindStringSubmatch(text)
	if m == nil {
		return parseAny(dateLayouts, text)
	}
	text = m[1] + "/" + m[3] + "/" + m[4]
	dayFirst, dayErr := parseAny([]string{"2/1/2006", "2/1/06"}, text)
	monthFirst, monthErr := parseAny([]string{"1/2/2006", "1/2/06"}, text)
	switch {
	case c.order == DayFirst && dayErr == nil:
		return dayFirst, nil
	case c.order == MonthFirst && monthErr == nil:
		return monthFirst, nil
	case c.order != "":
		return time.Time{}, fmt.Errorf("is no date under --date-order %s, the order that was given or that the table's first rows show", c.order)
	case len(m[4]) == 2: // The year might even come first.
	case dayErr != nil && monthErr != nil:
		return time.Time{}, errNotTime
	case dayFirst.IsZero():
		return monthFirst, monthErr
	case monthFirst.IsZero() || dayFirst.Equal(monthFirst):
		return dayFirst, dayErr
	}
	return time.Time{}, errors.New("may have the day or the month first: pass --date-order dmy or --date-order mdy")
}

// place returns the one instant at which clocks in the zone, under the abbreviation if there is one, showed wall.
func (c calendar) place(wall time.Time, abbreviation string) (time.Time, error) {
	switch {
	case abbreviation == "Z" || abbreviation == "UTC" || abbreviation == "GMT":
		return wall, nil
	case c.zone == nil && abbreviation == "":
		return wall, errors.New("has no time zone: pass one, as in --timezone UTC or --timezone Europe/Berlin")
	case c.zone == nil:
		return wall, fmt.Errorf("has the zone %s, and such abbreviations mean different things in different places: "+
			"pass the zone, as in --timezone America/Chicago", abbreviation)
	}
	var found []time.Time
	for _, near := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(near).In(c.zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second).In(c.zone)
		name, actual := t.Zone()
		if actual == offset && (abbreviation == "" || abbreviation == name) && (found == nil || !found[0].Equal(t)) {
			found = append(found, t)
		}
	}
	switch len(found) {
	case 0:
		return wall, fmt.Errorf("was never the time in %s: check --timezone", c.zone)
	case 1:
		return found[0], nil
	}
	return wall, fmt.Errorf("came twice in %s, as the clocks went back: import it with --timezone %s or --timezone %s",
		c.zone, found[0].Format("-07:00"), found[1].Format("-07:00"))
}

// ParseZone returns the zone that an IANA name or an offset such as +05:30 stands for.
func ParseZone(name string) (*time.Location, error) {
	if m := offsetPattern.FindStringSubmatch(name); m != nil {
		if offset, err := time.ParseDuration(m[1] + m[2] + "h0" + m[3] + "m"); err == nil && offset.Abs() < 24*time.Hour {
			return time.FixedZone(name, int(offset.Seconds())), nil
		}
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("%q is neither an IANA zone, such as Europe/Berlin, nor an offset, such as +05:30", name)
	}
	return zone, nil
}

// ParseDefaultTime reads "now" or a time with a zone.
func ParseDefaultTime(text string) (time.Time, error) {
	if text == "now" {
		return time.Now(), nil
	}
	t, err := calendar{}.parse(text)
	if err != nil {
		return t, fmt.Errorf("%.60q is neither now nor a time with a zone, such as 2026-03-04T09:15:02Z", text)
	}
	return t, nil
}

func parseAny(layouts []string, text string) (time.Time, error) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errNotTime
}
