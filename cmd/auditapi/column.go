package main

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/event"
)

// A column shows one member of JSON objects.
type column struct {
	header  string
	path    string // as gjson takes it
	show    func(gjson.Result) string
	inCSV   event.Type
	right   bool // aligned as numbers are
	shrinks bool // to fit the terminal
	always  bool // even if no row has a value
	spare   bool // left out if the terminal is narrow
}

// asked returns c for a member that the user has named.
func asked(c column) column {
	c.always = true
	return c
}

func spare(c column) column {
	c.spare = true
	return c
}

func textColumn(header, path string) column {
	return column{header: header, path: path, show: gjson.Result.String, shrinks: true}
}

// listColumn shows an array of strings.
func listColumn(header, path string) column {
	return column{header: header, path: path, inCSV: event.JSON, shrinks: true, show: func(list gjson.Result) string {
		var items []string
		for _, item := range list.Array() {
			items = append(items, item.String())
		}
		return strings.Join(items, ", ")
	}}
}

// numberColumn shows whole numbers with all their digits, and fractions to six significant ones or two places.
func numberColumn(header, path string) column {
	return column{header: header, path: path, right: true, show: func(n gjson.Result) string {
		if n.Type != gjson.Number {
			return n.String()
		}
		switch size := math.Abs(n.Num); {
		case !strings.Contains(n.Raw, ".") || size >= 1e13: // beyond which a float would change its digits
			return n.Raw
		case size >= 1e4:
			return fmt.Sprintf("%.2f", n.Num)
		}
		return fmt.Sprintf("%.6g", n.Num)
	}}
}

// orZero returns c for a number that the client's JSON leaves out when it is 0.
func orZero(c column) column {
	show := c.show
	c.show = func(n gjson.Result) string { return show(gjson.Parse(cmp.Or(n.Raw, "0"))) }
	return c
}

// rateColumn shows a share as a percentage, which is 0 or 100 only if that is exact.
func rateColumn(header, path string) column {
	return column{header: header, path: path, right: true, show: func(share gjson.Result) string {
		if !share.Exists() {
			return ""
		}
		return percent(share.Num)
	}}
}

func percent(share float64) string {
	switch {
	case share > 0 && share < 0.001:
		return "<0.1%"
	case share > 0.999 && share < 1:
		return ">99.9%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

// timeColumn shows times by the clock of a zone, which its header names.
func timeColumn(header, path string, zone *time.Location) column {
	return column{header: header + " (" + zone.String() + ")", path: path, show: func(at gjson.Result) string {
		if !at.Exists() {
			return ""
		}
		return at.Time().In(zone).Format(time.DateTime)
	}}
}

// durationColumn shows microseconds, to two units or three digits.
func durationColumn(header, path string) column {
	return column{header: header, path: path, right: true, show: func(us gjson.Result) string {
		if !us.Exists() {
			return ""
		}
		switch seconds := int64(math.Round(us.Num / 1e6)); {
		case us.Num == 0:
			return "0s"
		case us.Num < 999_500:
			return fmt.Sprintf("%.3gms", us.Num/1e3)
		case seconds < 60:
			return fmt.Sprintf("%.3gs", us.Num/1e6)
		case seconds < 3600:
			return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
		case seconds < 86400:
			return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
		default:
			return fmt.Sprintf("%dd%02dh", seconds/86400, seconds/3600%24)
		}
	}}
}
