package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/insight"
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/report"
	"github.com/auditapi/auditapi/internal/scope"
)

// A Definition says which runs a schedule makes. It never changes.
type Definition struct {
	Name     string `json:"name,omitempty"`
	Every    string `json:"every"`
	Timezone string `json:"timezone"`
	Grace    string `json:"grace"`
	report.Request
	ExpiresIn int64 `json:"expires_in"` // seconds
}

// A Period is the time from one instant, included, to another.
type Period struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// A plan is a parsed Definition.
type plan struct {
	Definition
	zone  *time.Location
	grace time.Duration
}

func invalid(format string, args ...any) error {
	return problem.New(problem.InvalidBody, format, args...)
}

func (d Definition) parse() (*plan, error) {
	d.Timezone, d.Grace = cmp.Or(d.Timezone, "UTC"), cmp.Or(d.Grace, "1h")
	zoned, err := scope.ParseList(url.Values{"timezone": {d.Timezone}}.Encode(), time.Time{})
	grace, ok := scope.ParseDuration(d.Grace)
	switch {
	case len(d.Name) > maxName:
		return nil, invalid("name is longer than %d bytes", maxName)
	case !slices.Contains([]string{"day", "week", "month"}, d.Every):
		return nil, invalid("every must be day, week or month")
	case err != nil:
		return nil, invalid("%v", err)
	case !ok || grace > maxGrace:
		return nil, invalid("grace must be from 0s to %dd, such as 15m or 2h", maxGrace/(24*time.Hour))
	}
	for _, name := range [...]string{"from", "to", "timezone", "as_of", "after_seq", "fingerprint"} {
		if d.Scope.Has(name) {
			return nil, invalid("scope cannot have %s: every and timezone say which events each run has", name)
		}
	}
	return &plan{Definition: d, zone: zoned.Zone, grace: grace}, nil
}

// periodOf returns the period that contains an instant.
func (p *plan) periodOf(at time.Time) Period {
	from, to := insight.Calendar{Interval: insight.Interval(p.Every), Zone: p.zone}.Bucket(event.MicrosOf(at))
	return Period{from.Time(), to.Time()}
}

// first returns the period that has a date or, without one, the present.
func (p *plan) first(date string, now time.Time) (Period, error) {
	if date == "" {
		return p.periodOf(now), nil
	}
	day, err := time.Parse(time.DateOnly, date)
	if err != nil {
		return Period{}, invalid("start must be a date, such as 2026-01-01")
	}
	first := p.periodOf(insight.StartOfDay(day, p.zone).Time())
	for next, ended := first, 0; !next.To.After(now); next = p.periodOf(next.To) {
		if ended++; ended > maxBackfill {
			return first, invalid("start is more than %d periods ago; choose a later one", maxBackfill)
		}
	}
	return first, nil
}

// requestFor returns the request for a period's run.
func (p *plan) requestFor(period Period) report.Request {
	r := p.Request
	r.Scope = url.Values{"from": {period.From.Format(time.RFC3339)}, "to": {period.To.Format(time.RFC3339)}, "timezone": {p.Timezone}}
	maps.Copy(r.Scope, p.Scope)
	return r
}

// title names the schedule for people.
func (p *plan) title() string {
	return cmp.Or(p.Name, fmt.Sprintf("%s of each %s", p.Resource, p.Every))
}

// label names a period for people.
func (p *plan) label(period Period) string {
	from := period.From.In(p.zone)
	switch p.Every {
	case "month":
		return from.Format("January 2006")
	case "week":
		return "the week of " + from.Format(time.DateOnly)
	}
	return from.Format(time.DateOnly)
}
