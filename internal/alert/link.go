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
	"github.com/auditapi/auditapi/internal/problem"
	"github.com/auditapi/auditapi/internal/query"
	"github.com/auditapi/auditapi/internal/scope"
	"github.com/auditapi/auditapi/internal/store"
	"github.com/auditapi/auditapi/internal/window"
)

// count gives a firing the count of a change's window, and the query that lists those events. If no query selects just
// the group, as when its value is an array, the query has every group.
func (r *round) count(ctx context.Context, m *member, c window.Change, f *Firing) (err error) {
	f.From, f.To, f.AsOf = c.Window.From.Time(), c.Window.To.Time(), r.to.asOf
	params := url.Values{"from": {c.Window.From.String()}, "to": {c.Window.To.String()}}
	if maps.Copy(params, m.Scope); m.Log != scope.EventsLog {
		params.Set("log", m.Log)
	}
	if !m.rule.Grouped {
		f.Query, f.Count, err = r.list(ctx, params)
		return err
	}
	f.Group = new(fmt.Sprintf("%.*s", event.MaxFilterable, textOf(c.Group)))
	candidates, sure := m.narrow(params, c.Group)
	if !sure {
		read := (&source{round: r, tallying: m.own}).between(ctx, 0, f.AsOf)
		timelines, err := read(c.Window, window.Whole, func(group []byte) bool { return string(group) == c.Group })
		if f.Count = timelines[c.Group].Total(); err != nil {
			return err
		}
	}
	for _, narrower := range candidates {
		query, count, err := r.list(ctx, narrower)
		if problem.CodeOf(err) == problem.InvalidParameter { // its value is too long for a filter
			continue
		} else if err != nil || sure || count == f.Count {
			f.Query, f.Count = query, count
			return err
		}
	}
	f.Query, _, err = r.list(ctx, params)
	return err
}

// list counts the events of some parameters, and returns a query that lists the same at any later time.
func (r *round) list(ctx context.Context, params url.Values) (fixed string, count int64, err error) {
	req, err := scope.ParseList(params.Encode(), r.to.clock.Time())
	if err != nil {
		return "", 0, err
	}
	req.RetainedOnly = true
	page, err := r.log.Ask(ctx, &req.Scope, store.Snapshot{AsOf: r.to.asOf}, func(log *query.Log, sel query.Selection) (err error) {
		count, err = log.Count(ctx, sel)
		return err
	})
	if params = maps.Clone(params); page.Purged {
		params.Set("retained_only", "true")
	}
	params.Set("as_of", fmt.Sprint(r.to.asOf))
	params.Set("fingerprint", page.Fingerprint.String())
	return params.Encode(), count, err
}

// narrow returns parameters that may select just one group's events. Each selects all of those or only those, so a
// count tells. sure says that the first needs none.
func (c *condition) narrow(params url.Values, group string) (candidates []url.Values, sure bool) {
	with := func(name, value string) url.Values {
		narrower := maps.Clone(params)
		if given := params.Get(name); name == filter.Parameter && given != "" {
			value = "(" + given + ") AND " + value
		}
		narrower.Set(name, value)
		return narrower
	}
	path, value := c.GroupBy, `"`+strings.ReplaceAll(group, "*", `\*`)+`"`
	var paths []string // of the plain parameter with that name
	if named, err := filter.ParseParams(url.Values{path: {event.Outcomes[0]}}); err == nil {
		paths = named[0].Fields.Paths()
	}
	if places := c.own.grouping[0].Places; len(places) == 1 && places[0].Key != nil && places[0].IsText() { // whose key may need quotes
		path = filter.LabelPrefix + `"` + string(places[0].Key) + `"`
	}
	switch {
	case group == "":
		return []url.Values{with(filter.Parameter, "NOT "+path+":*")}, false
	case len(paths) == 2: // a flow, which is the parent unless the scope asks for the target
		parent := fmt.Sprintf("(%s = %s OR (NOT %[1]s:* AND %[3]s = %[2]s))", paths[0], value, paths[1])
		return []url.Values{with(c.GroupBy, textOf(group)), with(filter.Parameter, parent)}, false
	case len(paths) == 1:
		plain := with(c.GroupBy, textOf(group))
		return []url.Values{plain, with(filter.Parameter, path+" = "+value)}, paths[0] != event.Metadata.String() && len(plain) <= filter.MaxParams
	}
	return []url.Values{with(filter.Parameter, path+" = "+value)}, false
}

// textOf decodes the name of a group, which is escaped as in a JSON string.
func textOf(group string) string { return gjson.Parse(`"` + group + `"`).Str }
