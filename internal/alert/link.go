package alert

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/filter"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/window"
)

// count makes the query of a change's window, and counts the group's events in what that very query lists. If no query
// can select the group, as when its value is too long for a filter, the query has every group.
func (r *round) count(ctx context.Context, m *member, c window.Change, f *Firing) error {
	f.From, f.To, f.AsOf = c.Window.From.Time(), c.Window.To.Time(), r.to.asOf
	params := url.Values{"from": {c.Window.From.String()}, "to": {c.Window.To.String()}}
	if maps.Copy(params, m.Scope); m.Log != scope.EventsLog {
		params.Set("log", m.Log)
	}
	req, err := scope.ParseList(params.Encode(), f.To)
	if err != nil {
		return err
	}
	onlyGroup := !m.rule.Grouped
	if m.rule.Grouped {
		f.Group = new(fmt.Sprintf("%.*s", event.MaxFilterable, textOf(c.Group)))
		narrower, plain := m.narrow(params, c.Group)
		if ofGroup, err := scope.ParseList(narrower.Encode(), f.To); err == nil {
			params, req, onlyGroup = narrower, ofGroup, plain
		}
	}
	req.RetainedOnly = true
	page, err := r.log.Ask(ctx, &req.Scope, store.Snapshot{AsOf: f.AsOf}, func(log *query.Log, sel query.Selection) (err error) {
		if onlyGroup {
			f.Count, err = log.Count(ctx, sel)
			return err
		}
		timelines, err := log.Timelines(ctx, sel, m.own.grouping, window.Whole, func(group []byte) bool { return string(group) == c.Group })
		f.Count = timelines[c.Group].Total()
		return err
	})
	if page.Purged {
		params.Set("retained_only", "true")
	}
	params.Set("as_of", fmt.Sprint(f.AsOf))
	params.Set("fingerprint", page.Fingerprint.String())
	f.Query = params.Encode()
	return err
}

// narrow returns the parameters of a list with only one group's events, and whether a plain one selects those.
func (c *condition) narrow(params url.Values, group string) (narrower url.Values, plain bool) {
	narrower = maps.Clone(params)
	path, value := c.GroupBy, `"`+strings.ReplaceAll(group, "*", `\*`)+`"`
	var fields event.Set // that a plain parameter of that name has
	if named, err := filter.ParseParams(url.Values{path: {event.Outcomes[0]}}); err == nil {
		if fields = named[0].Fields; named[0].Key != nil {
			path = filter.LabelPrefix + `"` + string(named[0].Key) + `"`
		}
	}
	term := path + " = " + value
	switch paths := fields.Paths(); {
	case group == "":
		term = "NOT " + path + ":*"
	case len(paths) == 1:
		narrower.Set(c.GroupBy, textOf(group))
		return narrower, true
	case len(paths) == 2: // the first with a value names the group
		term = fmt.Sprintf("(%s = %s OR (NOT %[1]s:* AND %[3]s = %[2]s))", paths[0], value, paths[1])
	}
	if given := params.Get(filter.Parameter); given != "" {
		term = "(" + given + ") AND " + term
	}
	narrower.Set(filter.Parameter, term)
	return narrower, false
}

// textOf decodes the name of a group, which is escaped as in a JSON string.
func textOf(group string) string { return gjson.Parse(`"` + group + `"`).Str }
